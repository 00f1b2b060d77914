// Online-to-batch conversion (Theorem 2). The problem's rounds form a population whose mean loss is
// the risk. Each draw runs the learner on T rounds sampled with replacement and outputs a uniformly
// random play.
#pragma once

#include <cstdint>

#include "learning/regret/regret.h"

namespace ftpl {

struct OnlineToBatchResult {
  Estimate margin;  // average regret minus excess risk, paired by draw
  Estimate excess_risk;
  Estimate average_regret;
  std::uint64_t draws = 0;
};

// The predicted work of one draw.
double predict_online_to_batch_cost(const Strategy& strategy);

// Samples until the sign of `margin` is determined, limited by `work` unless options.target sets
// the draw count. The losses must not be adaptive.
OnlineToBatchResult estimate_online_to_batch(const Problem& problem, const Strategy& strategy,
                                             std::uint64_t seed, const RegretOptions& options,
                                             double work, const ExecutionContext& execution = {});

}  // namespace ftpl
