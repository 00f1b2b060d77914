// The exact stability on the unit vectors under discrete noise, without enumerating its vectors.
//
// Given that expert i draws atom a, it leads a round if every other expert draws one of its lowest
// few atoms. The counts follow from one exact sort of all scores of that round, with ties in the
// order of the rule. The experts are independent, so the probabilities that i leads in both rounds,
// or in only one, are a recurrence over them without cancellation. It takes O(d^2) steps per atom.
#pragma once

#include <optional>
#include <vector>

#include "stability/round_context.h"

namespace ftpl {

// The total, then each coordinate. Empty unless the domain lists the unit vectors, the noise is
// discrete, the scores are rational, the oracle is exact with the rule `first` or `last`, there is
// no transform, and the work is below about a second.
std::optional<std::vector<Estimate>> sum_discrete_experts(const RoundContext& context);

}  // namespace ftpl
