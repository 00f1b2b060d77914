// `contenders`: the stability under one tie rule, from the draws of contender_proposal.h.
#include <cmath>
#include <utility>

#include "stability/inexact/contender_proposal.h"
#include "stability/inexact/proposal_plan.h"
#include "stability/inexact/tie_slack.h"

namespace ftpl {

// The ideal problem has estimators that integrate the windows instead of sampling them.
double predict_min_contenders_work(RoundContext& context) {
  return is_ideal(context.problem) || context.get_solver().min_batch_size() > 1 ? HUGE_VAL : 0;
}

PlanResult make_contenders_plan(RoundContext& context) {
  auto proposal = make_contender_proposal(context, true);
  if (!proposal) return std::unexpected(proposal.error());
  return make_proposal_plan(context, std::move(*proposal), true);
}

}  // namespace ftpl
