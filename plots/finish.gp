set terminal svg size width, height dynamic font 'Helvetica,13' background '#FFFFFF'
set output name.'.svg'
replot
if (!exists('with_pdf') || with_pdf) {
  set terminal pdfcairo size width / 120, height / 120 font 'Helvetica,13' fontscale 0.45 \
    linewidth 1.15
  set output name.'.pdf'
  replot
}
unset output
