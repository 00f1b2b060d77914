// Measures the leader's move on a structured domain from its levels. Unlike a DecisionBatch, it
// reads only the coordinates that change, and computes the loss gap only if that is the measure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "oracle/structured_ties/structured_tie_breaker.h"
#include "stability/plain/plain_sampler.h"

namespace ftpl {

class RoundContext;

struct SparseMove {
  std::size_t row = 0;  // of the noise
  double value = 0;     // of the measure, without a transform
  std::span<const std::size_t> coordinates;
  std::span<const double> lengths;  // one per entry of `coordinates`
};

// Thread-safe. The context must be structured, and must outlive it.
class StructuredMoveFinder {
 public:
  explicit StructuredMoveFinder(RoundContext& context);

  // Calls `visit` for each row of `noise` at which the leader moves. Row 0 is draw `first_draw`.
  // Returns the work done.
  double visit_moves(std::uint64_t first_draw, std::span<const double> noise,
                     const std::function<void(const SparseMove&)>& visit) const;

 private:
  const StructuredRound& round_;
  Measure measure_;
  StructuredTieFinder tie_finder_;
  StructuredTieBreaker tie_breaker_;
  Interval gap_range_;
};

// The integrand of plain Monte Carlo. The context must be structured, and must outlive it.
NoiseIntegrand make_structured_move_integrand(RoundContext& context);

}  // namespace ftpl
