set output 'kernel-student.png'
set logscale xy
set autoscale xfix
set format y '%.0e'
set yrange [1e-6:0.1]
set xlabel 'step'
set ylabel 'MMD²'
eval two_row_key
# MMD is solid, and DrMMD dashed in the same colour.
set for [k = 1:6] linetype k linecolor rgb word('#0072b2 #d55e00 #009e73', (k + 1) / 2) linewidth 2
set for [k = 1:5:2] linetype k dashtype solid
set for [k = 2:6:2] linetype k dashtype (8, 8)
array titles[2] = ['training inputs', 'fresh inputs']
set multiplot layout 1,2
do for [panel = 1:2] {
    set title titles[panel]
    plot for [k = 1:6] 'kernel_student.txt' index k - 1 using 1:panel + 1 with lines title columnhead(2)
    unset key
}
unset multiplot
