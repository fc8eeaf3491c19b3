array problems[4] = ['d = 2', 'd = 100', 'N = 100', 'N = 3, uneven start']
array step_sizes[8] = ['0.0001', '0.01', '0.0001', '0.01', '0.01', '1', '0.01', '1']
set xlabel 'step'
set ylabel 'mean squared error'
do for [figure = 1:4] {
    set output sprintf('teacher-student-%d.png', figure)
    set multiplot layout 1,2
    do for [panel = 2 * figure - 1 : 2 * figure] {
        set title sprintf('%s, η = %s', problems[figure], step_sizes[panel])
        # Where the loss falls tenfold, only a logarithmic axis shows how the runs end.
        if (panel % 2 == 0 && figure != 2) {
            set logscale y
            set yrange [0.015:0.7]
            set ytics (0.02, 0.05, 0.1, 0.2, 0.5)
        } else {
            unset logscale y
            set autoscale y
            set ytics autofreq
        }
        if (panel % 2 == 0) { unset key } else { set key }
        plot for [c = 2:5] 'teacher_student.txt' index panel - 1 using 1:c with lines title columnhead
    }
    unset multiplot
}
