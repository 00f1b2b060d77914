#include "montecarlo/run_state.h"

#include <fmt/format.h>

#include "base/serialization.h"
#include "montecarlo/checkpoint.h"

namespace ftpl {
namespace {

static_assert(sizeof(ConfidenceSequence) == 80 && sizeof(BlockSummary) == 40 &&
                  sizeof(SampleBatch) == 32,
              "a new layout needs a new checkpoint format, and a reader for the old one");

std::vector<double> draw_values(const Sampler& sampler, std::uint64_t first, std::size_t count) {
  std::vector<double> values(count * sampler.ranges().size());
  sampler.draw(first, count, values);
  return values;
}

// Excludes the cost, which affects the batch sizes but not the draws.
std::uint64_t compute_fingerprint(const Sampler& sampler, const RunPlan& plan) {
  constexpr std::size_t kProbeDraws = 4;
  return digest_values(sampler.ranges(), sampler.offsets(), plan.error_probability,
                       draw_values(sampler, kFirstPilotDraw, kProbeDraws));
}

// If displacements are rare the fingerprint's probe draws are all zero, but the maximum is not.
bool reproduces_maximum(const Sampler& sampler, const RunState& state) {
  if (state.draws == 0) return true;
  const RunningMaximum& record = state.records.front();
  return draw_values(sampler, record.draw, 1).front() == record.value;
}

std::optional<RunState> find_state(const Checkpoint& checkpoint, const std::string& key,
                                   std::size_t quantities) {
  const std::string* bytes = checkpoint.find(key);
  if (bytes == nullptr) return std::nullopt;
  RunState state;
  unpack(*bytes, state.draws, state.sequences, state.records, state.batch, state.batch_totals);
  if (state.sequences.size() != quantities || state.records.size() != quantities)
    return std::nullopt;
  return state;
}

}  // namespace

std::uint64_t RunState::first_draw(std::uint64_t block) const {
  return draws + static_cast<std::uint64_t>(__uint128_t{batch.draws} * block / batch.blocks);
}

void RunState::add_block(std::span<const BlockSummary> block) {
  for (std::size_t q = 0; q < block.size(); ++q) {
    BlockSummary& total = batch_totals.at(q);
    total.sums.count += block[q].sums.count;
    total.sums.sum += block[q].sums.sum;
    total.sums.squares += block[q].sums.squares;
    total.record.update_maximum(block[q].record);
  }
  ++batch.blocks_drawn;
}

void RunState::finish_batch() {
  for (std::size_t q = 0; q < sequences.size(); ++q) {
    sequences[q].add(batch_totals[q].sums, batch.horizon);
    records[q].update_maximum(batch_totals[q].record);
  }
  draws += batch.draws;
  batch = {};
  batch_totals.clear();
}

RunCheckpoint::RunCheckpoint(const Sampler& sampler, const RunPlan& plan,
                             const ExecutionContext& execution, RunState& state)
    : checkpoint_(*execution.checkpoint),
      key_("run " + checkpoint_.make_next_key(execution.checkpoint_key_prefix,
                                              compute_fingerprint(sampler, plan))) {
  std::optional<RunState> saved = find_state(checkpoint_, key_, state.sequences.size());
  // Draws cannot be removed from a state, so a run limited to fewer draws uses a separate record.
  const std::uint64_t max_draws =
      plan.target.draws.value_or(plan.target.max_draws.value_or(UINT64_MAX));
  if (saved && saved->draws > max_draws) {
    key_ += fmt::format(" up to {}", max_draws);
    saved = find_state(checkpoint_, key_, state.sequences.size());
  }
  if (!saved || !reproduces_maximum(sampler, *saved)) return;
  state = std::move(*saved);
  checkpoint_.reused_draws += state.draws;
}

void RunCheckpoint::save(const RunState& state) const {
  checkpoint_.put(
      key_, pack(state.draws, state.sequences, state.records, state.batch, state.batch_totals));
  checkpoint_.save_if_due();
}

}  // namespace ftpl
