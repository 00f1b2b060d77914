// The plan of an estimator that averages an integrand over independent noise vectors. A pilot run
// on a separate random stream (PlainSampler::predict_work) predicts its work.
#pragma once

#include <memory>

#include "stability/estimator.h"

namespace ftpl {

// Build `sampler` with context.design_options. The plan keeps `integrand_state` alive, for an
// integrand that refers to it. Results are clamped to the possible range of each quantity, which an
// integrand with a control variate can exceed.
std::unique_ptr<EstimatorPlan> make_piloted_plan(RoundContext& context, PlainSampler sampler,
                                                 std::shared_ptr<const void> integrand_state = {});

}  // namespace ftpl
