// The accumulated state of a sampling run, and its checkpoint record. The layouts of these structs
// and of ConfidenceSequence are part of the checkpoint format.
#pragma once

#include "montecarlo/confidence_sequence.h"
#include "montecarlo/runner.h"

namespace ftpl {

// The maximum value drawn, and the index of the first draw that attained it.
struct RunningMaximum {
  double value = -HUGE_VAL;
  std::uint64_t draw = 0;

  void update_maximum(const RunningMaximum& later) {
    if (later.value > value) *this = later;
  }
};

// Statistics of one quantity over a block of draws. The sums are of values scaled to [0, 1].
struct BlockSummary {
  CentredSums sums;
  RunningMaximum record;
};

struct SampleBatch {
  std::uint64_t draws = 0;  // 0 between batches
  std::uint64_t blocks = 0;
  std::uint64_t blocks_drawn = 0;
  double horizon = 0;  // the draw count for which the bets are tuned
};

// Each vector has one element per quantity.
struct RunState {
  // State of the finished batches.
  std::uint64_t draws = 0;
  std::vector<ConfidenceSequence> sequences;
  std::vector<RunningMaximum> records;
  // State of the current batch.
  SampleBatch batch;
  std::vector<BlockSummary> batch_totals;

  std::uint64_t first_draw(std::uint64_t block) const;
  void add_block(std::span<const BlockSummary> block);
  void finish_batch();
};

class RunCheckpoint {
 public:
  // Overwrites the initial `state` with this sampler's record in execution.checkpoint, if there is
  // one.
  RunCheckpoint(const Sampler& sampler, const RunPlan& plan, const ExecutionContext& execution,
                RunState& state);
  void save(const RunState& state) const;

 private:
  Checkpoint& checkpoint_;
  std::string key_;
};

}  // namespace ftpl
