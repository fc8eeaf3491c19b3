flows = 5
set output 'rings-distance.png'
set logscale xy
set autoscale xfix
set xlabel 'step'
set ylabel 'W₂ to the target'
set for [k = 1:flows] linetype k dashtype solid linewidth 2
set key samplen 1.5 width -1
plot for [k = 1:flows] 'rings.txt' index 2 * k - 1 using 1:2 with lines title columnhead

set output 'rings-adaptive.png'
array compared[6] = [6, 4, 7, 8, 9, 10]
array colours[6] = [1, 4, 3, 2, 6, 5]
unset logscale
stats 'rings.txt' index 1 every ::1 using 1 nooutput
set logscale xy
set xrange [STATS_max / 200 : STATS_max]
eval two_row_key
set multiplot layout 1,2
plot for [k = 1:6] 'rings.txt' index 2 * compared[k] - 1 using 1:2 with lines linetype colours[k] \
    title (k == 2 ? 'floor 0.1' : columnhead(2))
unset key
set ylabel 'λ'
plot [][1e-4:2e-2] for [k = 1:6] 'rings.txt' index 2 * compared[k] - 1 every ::1 using 1:3 \
    with lines linetype colours[k]
unset multiplot

set output 'rings-clouds.png'
unset logscale
unset tics
unset border
unset grid
unset ylabel
set key inside top center samplen -1 width 0
set margins 0, 0, 2, 0
set size ratio -1
is_hidden(x, y) = abs(x) > 0.65 || y < -1.95 || y > 0.5
set multiplot layout 1,flows
do for [k = 1:flows] {
    stats [*:*][*:*] 'rings.txt' index 2 * k every ::1 using (is_hidden($1, $2)) nooutput
    set xlabel sprintf('%d out of view', int(STATS_sum))
    plot [-0.65:0.65][-1.95:0.65] \
        'rings.txt' index 0 using 1:2 with points pointtype 7 linecolor '#dddddd' notitle, \
        '' index 2 * k using 1:(is_hidden($1, $2) ? NaN : $2) \
        with points pointtype 7 pointsize 0.2 linecolor k title columnhead(2)
}
unset multiplot
