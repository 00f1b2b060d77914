// Reduces a block of draws to the statistics of each quantity.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "montecarlo/run_state.h"

namespace ftpl {

// Summarizes draws [first, first + count) about the centres of `sequences`. Throws std::logic_error
// if a value is outside its range. The result is the same whether the sampler writes rows or not.
std::vector<BlockSummary> summarize_draws(const Sampler& sampler, std::uint64_t first,
                                          std::size_t count, std::span<const Interval> ranges,
                                          std::span<const ConfidenceSequence> sequences);

}  // namespace ftpl
