# One panel for each word of `families`, from the block of $growth with the same index.
# figures.py defines both, and format_growth_row lists the columns.
set terminal svg size 880, 400 dynamic font 'Helvetica,13' background '#FFFFFF'
set border 3 linewidth 0.8
set tics nomirror out scale 0.5, 0
set logscale xy
set key Left reverse samplen 2.5
set xrange [0.8:1300]
set yrange [1e-4:1e6]
set ytics 100
set grid ytics linetype 1 linecolor rgb '#E4E4E4'
set xlabel 'dimension d' offset 0, 0.4
# The first panel draws the key for all of them.
label(panel, text) = panel == 1 ? text : ''
set multiplot layout 1, words(families) margins 0.075, 0.985, 0.21, 0.92 spacing 0.025
do for [i = 1:words(families)] {
  set title word(families, i) offset 0, -0.6
  set ylabel (i == 1 ? 'stability' : '')
  set format y (i == 1 ? '10^{%T}' : '')
  plot $growth index i - 1 using 1:8 with lines lw 3 lc rgb '#BBBBBB' \
      title label(i, 'trivial bound') at screen 0.88, 0.04, \
    '' index i - 1 using 1:5 with lines lw 1.6 dt (8, 4) lc rgb '#D55E00' \
      title label(i, 'Lemma 3') at screen 0.27, 0.04, \
    '' index i - 1 using 1:6 with lines lw 1.6 dt (2, 3) lc rgb '#009E73' \
      title label(i, 'Suggala-Netrapalli') at screen 0.43, 0.04, \
    '' index i - 1 using 1:7 with lines lw 1.6 dt (8, 3, 2, 3) lc rgb '#CC79A7' \
      title label(i, 'sharp (unpublished)') at screen 0.65, 0.04, \
    '' index i - 1 using 1:2:3:4 with yerrorlines lw 1.6 pt 7 ps 0.5 lc rgb '#0072B2' \
      title label(i, 'measured') at screen 0.11, 0.04
}
unset multiplot
