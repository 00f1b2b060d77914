// The result section `leaders`: one round's leaders as a function of the noise, for plotting.
#pragma once

#include <functional>
#include <span>

#include "commands/options.h"
#include "results/step_summary.h"

namespace ftpl {

// The first step in which monotonicity failed, or else that of select_figure_candidate. Null if no
// step has a value.
const StepSummary* select_leaders_step(std::span<const StepSummary> steps);

// Sets result["leaders"] for `step` of the problem that `load` returns, unless `policy` is kNever.
// It is null for a null `step`, without noise, and if the points cannot be enumerated. A failure or
// an interruption becomes a warning. `claim_parameters` apply unless step->has_margins.
void add_leaders(Json& result, LeaderPolicy policy, const StepSummary* step,
                 const std::function<Problem()>& load, const ExecutionContext& execution,
                 const ClaimParameters& claim_parameters = {});

}  // namespace ftpl
