// Chooses between whole runs and sampled rounds, and the number of sampled rounds, by the predicted
// work to reach the target. The choice depends only on pilot draws.
#pragma once

#include "learning/regret/structured/structured_sources.h"

namespace ftpl {

std::unique_ptr<TrajectorySource> select_structured_source(const StructuredRegretInputs& inputs,
                                                           const RegretOptions& options,
                                                           const ExecutionContext& execution);

}  // namespace ftpl
