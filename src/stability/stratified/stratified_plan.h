// The plan of adaptive stratified sampling: it refines a partition of the noise space, and then
// samples an integrand in the strata whose contribution is not known in closed form.
#pragma once

#include <memory>

#include "stability/estimator.h"

namespace ftpl {

// `integrand` must have prepared `root_stratum`, a copy of the context's.
std::unique_ptr<EstimatorPlan> make_stratified_plan(RoundContext& context,
                                                    std::unique_ptr<StratumIntegrand> integrand,
                                                    Stratum root_stratum);

// The error of a plan factory for which RoundContext::get_root_stratum returns null.
std::unexpected<NotApplicable> make_magnitude_error();

}  // namespace ftpl
