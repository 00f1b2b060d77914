// The measures of the displacement from w_t to w_(t+1).
#pragma once

#include <span>

#include "ftpl/options.h"

namespace ftpl {

// The size of a displacement with the absolute coordinate differences `lengths`. It is
// nondecreasing in each length, also in floating point. Requires measure != Measure::kLoss.
double compute_step_norm(Measure measure, std::span<const double> lengths);

}  // namespace ftpl
