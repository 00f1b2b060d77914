// Derivative-free local optimization with NLopt's Subplex, which handles nonsmooth objectives. It
// is deterministic, so results do not depend on NLopt's random generator.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "search/search_parameters.h"

namespace ftpl {

// `objective` scores the current values of `variables`, or returns nullopt to stop. `initial_score`
// is their score on entry. Sets `variables` to the best values found and returns that score.
double maximize(std::span<const BoundedVariable> variables, double initial_score,
                const std::function<std::optional<double>()>& objective);

}  // namespace ftpl
