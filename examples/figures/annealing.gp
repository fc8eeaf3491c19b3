set output 'annealing.png'
set logscale x
set autoscale xfix
set xlabel 'time, ηk'
eval two_row_key
array colours[5] = [2, 1, 6, 7, 3]
set multiplot layout 1,2
set ylabel 'share in the deep well'
plot [][0:1] for [k = 1:5] 'annealing.txt' index k - 1 using 1:2 \
    with lines linetype colours[k] title columnhead, \
    '' index 3 using 1:4 with lines linetype 5 title 'Gibbs law, annealed'
unset key
set ylabel 'mean V'
plot for [k = 1:5] 'annealing.txt' index k - 1 every ::1 using 1:3 with lines linetype colours[k]
unset multiplot
