// `boundaries`: the stability under one tie rule, from the draws of boundary_proposal.h.
#include <cmath>

#include "stability/inexact/boundary_proposal.h"
#include "stability/inexact/proposal_plan.h"

namespace ftpl {

// A tie rule that replays earlier rounds is efficient only in large batches.
double predict_min_boundaries_work(RoundContext& context) {
  return !context.design_options.target.draws && is_boundary_sampling_promising(context) &&
                 context.get_solver().min_batch_size() == 1
             ? 0
             : HUGE_VAL;
}

PlanResult make_boundaries_plan(RoundContext& context) {
  return make_proposal_plan(context, make_boundary_proposal(context), false);
}

}  // namespace ftpl
