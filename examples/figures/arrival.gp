set output 'arrival.png'
set multiplot layout 1,2
set xlabel 'time, ηk'
set ylabel '√f'
plot for [c = 2:5] 'arrival.txt' using 1:(sqrt(column(c))) with lines title columnhead(c), \
    '' every 200 using 1:(sqrt($6)) with points pointtype 6 title columnhead(6)
set logscale y
set format y '%.0e'
set yrange [1e-5:10]
set ylabel 'f'
unset key
plot for [c = 2:5] 'arrival.txt' using 1:c with lines title columnhead(c)
unset multiplot
