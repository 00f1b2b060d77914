# The look of every figure: one column of a paper wide, with 8-point text.
# Lengths are in the SVG's pixels, 120 to the inch.
width = 408.0
key_height = key_rows == 0 ? 0 : 17 * key_rows + 6
bottom = key_height + 46
height = bottom + frame_height + 24.0
across(pixels) = pixels / width
up(pixels) = pixels / height
# The key is drawn by hand, since gnuplot only guesses how wide the text of an SVG is. Its entries
# run down `key_rows` rows, in the lowest `key_height` pixels.
key_x(i, pixels) = across(14 + 200 * ((i - 1) / key_rows) + pixels)
key_y(i) = up(key_height - 12 - 17 * ((i - 1) % key_rows))

# A first draft, which the end of the script draws again at its size.
set terminal svg
set output name.'.svg'
set lmargin at screen across(left)
set rmargin at screen across(right)
set tmargin at screen up(height - 24)
set bmargin at screen up(bottom)
set border 3 front linecolor rgb '#222222' linewidth 0.8
set grid xtics ytics linetype 1 linecolor rgb '#E4E4E4' linewidth 0.6
set tics nomirror out scale 0.5, 0.25
set xtics offset 0, 0.3
set ytics offset 0.4, 0
set cbtics offset -0.6, 0
unset key
unset colorbox
data = name.'.dat'
