// Interface for a sampler with a fixed cost per batch of draws, which it amortizes by prefetching.
#pragma once

#include <cstdint>

#include "montecarlo/runner.h"

namespace ftpl {

// The runner requests the draws with indices in [first, end) next.
struct PrefetchRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  double expected_end = 0;  // predicted draw count of the run; 0 if not yet known
  double max_end = 0;
};

class BatchingSampler : public Sampler {
 public:
  // Called on the command's thread before the draws in `range`. It must not change any draw's
  // value, and `draw` must work without it. Throws Cancelled if interrupted.
  virtual void prepare(const PrefetchRange& range, const ExecutionContext& execution) const = 0;
};

}  // namespace ftpl
