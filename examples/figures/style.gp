# What the figures share. The colours are Okabe and Ito's, which colour-blind readers tell apart.
set encoding utf8
set terminal pngcairo size 860,340 font 'sans,10' noenhanced
set border 3 linecolor '#555555'
set tics nomirror
set grid linecolor '#dddddd' dashtype solid linetype 1
set key at screen 0.5, 0.01 center bottom vertical maxrows 1 Left reverse samplen 3
set bmargin at screen 0.23
two_row_key = "set key maxrows 2 samplen 3 width 0; set bmargin at screen 0.28"
set linetype 1 linecolor '#0072b2' linewidth 2
set linetype 2 linecolor '#d55e00' linewidth 2
set linetype 3 linecolor '#56b4e9' linewidth 3 dashtype (8, 8)
set linetype 4 linecolor '#e69f00' linewidth 3 dashtype (8, 8)
set linetype 5 linecolor '#000000' linewidth 1
set linetype 6 linecolor '#009e73' linewidth 2
set linetype 7 linecolor '#cc79a7' linewidth 2
