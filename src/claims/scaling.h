// Fits the exponent p of the power law y = c x^p by ordinary least squares on a log-log scale.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "numeric/interval.h"

namespace ftpl {

// The bounds enclose the fit for any values within the intervals of `y`, and are infinite if an
// interval includes 0. Returns nullopt unless `x` has two distinct values and every x and estimate
// is positive and finite.
std::optional<Estimate> fit_exponent(std::span<const double> x, std::span<const Estimate> y);

struct PowerLawRange {
  std::vector<double> x;      // ascending
  bool is_power_law = false;  // three or more points agree on the exponent
};

// The longest prefix of `curve` in which the log-log slopes between all pairs agree within 0.1 for
// some values in the intervals. Points whose interval reaches 0 are ignored. If fewer than two
// intervals exclude 0: every point with a positive estimate.
PowerLawRange select_power_law_range(const std::map<double, Estimate>& curve);

// As select_power_law_range, for the longest suffix: the behaviour as x grows. Neighbouring
// dimensions are different problems, so only pairs a factor of 2 apart are compared, and the range
// spans a factor of 4 if `curve` does. A shorter range confirms no power law.
PowerLawRange select_power_law_tail(const std::map<double, Estimate>& curve);

}  // namespace ftpl
