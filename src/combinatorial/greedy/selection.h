// Selection of the coordinates of least weight, where weight k is the rounded value of
// costs[k] - bonuses[k]. The time is linear in the dimension.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "combinatorial/cost_layout.h"

namespace ftpl {

struct SelectionBoundary {
  double last_selected = 0;   // the weight of one-based rank `count`, in increasing order
  double first_rejected = 0;  // the weight of rank `count + 1`
};

// 1 <= count < costs.size(). `scratch` is resized as needed.
SelectionBoundary find_selection_boundary(std::span<const double> costs, const double* bonuses,
                                          std::size_t count, std::vector<double>& scratch);

// Sets levels[k] to whether weight k is at most `threshold`.
void mark_selected(std::span<const double> costs, const double* bonuses, double threshold,
                   Level* levels);

// Sets breakpoints[k] to the bonus above which coordinate k is selected.
void write_selection_breakpoints(std::span<const double> costs, const double* bonuses,
                                 SelectionBoundary boundary, double* breakpoints);

}  // namespace ftpl
