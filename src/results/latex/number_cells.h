// The numeric cells of a LaTeX table, and the digits that they need.
#pragma once

#include <string_view>

#include "numeric/interval.h"
#include "results/latex/tabular.h"

namespace ftpl {

// The most significant digits of a number, unless a comparison needs more.
inline constexpr int kBaseLatexDigits = 5;

// `number` is as printf writes it. The cell is empty for "-", which stands for a missing value.
TabularCell make_math_cell(std::string_view number);
// Rounds the ends outward.
TabularCell make_interval_cell(Interval interval, int digits);
// One number if the ends of `bound` differ only by rounding error, and otherwise an interval.
TabularCell make_bound_cell(const Estimate& bound, int digits);

// Whether the cells of `value` and `bound`, with `digits` digits, are separated, touch or overlap
// as the intervals do. True from 17 digits on.
bool is_order_printed(const Estimate& value, const Estimate& bound, int digits);

}  // namespace ftpl
