// Tests a pointwise claim at the ties that boundary tracing constructs for monotonicity, which
// draws of continuous noise hit with probability 0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>

#include "claims/language/choice_search.h"

namespace ftpl {

// Returns a witness, in exact arithmetic on the input as typed, for some of the outputs in
// `open_outputs`. `batch` has one draw, whose sigma is replaced. The result is empty unless the
// points are listed, the input is rational, and exact oracles are cheap.
std::map<std::size_t, Witness> find_witnesses_at_ties(const PointwiseFunctions& functions,
                                                      const DrawSpace& space, DrawBatch batch,
                                                      std::set<std::size_t> open_outputs,
                                                      std::uint64_t seed,
                                                      std::uint64_t trace_count);

}  // namespace ftpl
