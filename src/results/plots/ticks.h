// The ticks of gnuplot's axes. Its automatic ones differ between versions, and in
// version 6 a short logarithmic axis gets ticks at which the format '10^{%L}' prints a wrong value.
#pragma once

#include <string>
#include <vector>

#include "numeric/interval.h"

namespace ftpl {

struct Tick {
  double value = 0;
  std::string label;  // in gnuplot's enhanced text; empty for a minor tick
};

// Ticks within `range`, whose ends are positive, in ascending order. Up to eight have a label,
// or fewer where the labels are long and the axis is `horizontal`.
std::vector<Tick> compute_log_ticks(Interval range, bool horizontal);

// Up to seven ticks at round values within `range`. To keep their labels short, it may subtract an
// offset and divide by a power of ten, which it then writes into `axis_label`.
std::vector<Tick> compute_linear_ticks(Interval range, bool is_integer, std::string& axis_label);

}  // namespace ftpl
