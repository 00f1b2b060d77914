// Power-law fits over a sweep, for the result section `scaling`.
#pragma once

#include <span>
#include <string_view>

#include "results/step_summary.h"

namespace ftpl {

enum class ScalingVariable {
  kEta,        // fitted over the smallest rates that agree on the exponent
  kDimension,  // fitted over the largest dimensions that agree on the exponent
  kHorizon,    // fitted over all horizons
};

// Appends an entry to result["scaling"] for each set of `steps` that differ only in `variable`. It
// has the exponent of `quantity`, and those of the bounds in `claims`, in that order.
void add_scaling(Json& result, std::span<const StepSummary> steps, std::string_view quantity,
                 ScalingVariable variable, std::span<const Claim> claims);

// Returns an item of a scaling entry's `bounds`.
Json make_bound_exponent_entry(const Claim& claim, double exponent);

}  // namespace ftpl
