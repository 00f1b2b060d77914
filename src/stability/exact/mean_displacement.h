// The expected displacement between independent uniform choices from two sets of points.
#pragma once

#include <span>
#include <vector>

#include "model/losses/round.h"
#include "numeric/interval.h"
#include "oracle/measure.h"

namespace ftpl {

// In each function, `before` and `after` must be sorted in ascending order.
// The mean of |values[from] - values[to]|, and of values[from] - values[to].
Interval enclose_mean_distance(std::span<const double> values, std::span<const PointIndex> before,
                               std::span<const PointIndex> after);
Interval enclose_mean_difference(std::span<const double> values, std::span<const PointIndex> before,
                                 std::span<const PointIndex> after);
Interval enclose_switch_probability(std::span<const PointIndex> before,
                                    std::span<const PointIndex> after);

// Encloses the total, then each coordinate.
std::vector<Interval> compute_mean_displacement(const Round& round, Measure measure,
                                                std::span<const PointIndex> before,
                                                std::span<const PointIndex> after);

// The work of compute_mean_displacement for sets of these sizes, in the units of Sampler::cost.
double predict_mean_displacement_work(std::size_t dimension, Measure measure, std::size_t before,
                                      std::size_t after);

}  // namespace ftpl
