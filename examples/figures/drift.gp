set output 'drift.png'
set autoscale xfix
set xlabel 'x'
set ylabel 'density'
set ytics 0.2
eval two_row_key
array titles[2] = ['a bowl, T = 1', 'two wells, T = 0.5']
set multiplot layout 1,2
do for [panel = 1:2] {
    set title titles[panel]
    plot for [c = 2:6] 'drift.txt' index 2 * panel - 2 using 1:c with lines title columnhead(c)
    unset key
}
unset multiplot
