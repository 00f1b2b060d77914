#include "model/losses/exact_sums.h"

#include <algorithm>

#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

void add_rounds(SumBlock& block, const Losses& losses, std::size_t first, std::size_t end,
                Phase& phase) {
  constexpr std::size_t kRoundsPerCheck = 32;
  AlignedDoubles values(block.points());
  for (std::size_t round = first; round < end;) {
    Cancellation::check();
    const std::size_t count = std::min(kRoundsPerCheck, end - round);
    for (const std::size_t stop = round + count; round < stop; ++round) {
      losses.evaluate(round, block.first_point(), values);
      block.accumulate_in_place(values);
    }
    phase.advance(count);
  }
}

// Returns the sums over rounds [first, end) for the points of `block`. A small domain interleaves
// several rounds to fill the SIMD lanes.
SumBlock compute_partial_sums(const SumBlock& block, std::size_t domain_size, const Losses& losses,
                              std::size_t first, std::size_t end, Phase& phase) {
  const std::size_t interleave_count = std::max<std::size_t>(SumBlock::kMaxSize / domain_size, 1);
  SumBlock partial(block.first_point(), block.points(), std::min(interleave_count, end - first));
  if (interleave_count == 1) {
    add_rounds(partial, losses, first, end, phase);
    return partial;
  }
  AlignedDoubles values;
  for (std::size_t round = first; round < end; round += interleave_count) {
    values.resize(std::min(interleave_count, end - round) * domain_size);
    losses.evaluate_rounds(round, domain_size, values);
    partial.accumulate_in_place(values);
    phase.advance(values.size() / domain_size);
    Cancellation::check();
  }
  return partial;
}

void round_block(const SumBlock& block, std::span<double> all) {
  block.round_to_nearest(all.subspan(block.first_point(), block.points()));
}

}  // namespace

ExactSums::ExactSums(std::size_t points) : rounded_(points) {
  for (std::size_t first = 0; first < points; first += SumBlock::kMaxSize) {
    blocks_.emplace_back(first, std::min(SumBlock::kMaxSize, points - first));
  }
}

void ExactSums::add(std::span<const double> values) {
  constexpr std::size_t kBlocksPerTask = 16;
  parallel_for_chunks(blocks_.size(), kBlocksPerTask, [&](std::size_t first, std::size_t count) {
    AlignedDoubles buffer;
    for (SumBlock& block : std::span(blocks_).subspan(first, count)) {
      const auto part = values.subspan(block.first_point(), block.points());
      buffer.assign(part.begin(), part.end());
      block.accumulate_in_place(buffer);
      round_block(block, rounded_);
    }
  });
}

void ExactSums::add(const Losses& losses, std::size_t first, std::size_t last) {
  if (first > last || blocks_.empty()) return;
  constexpr std::size_t kTargetTaskCount = 64;
  constexpr std::size_t kValuesPerTask = 1U << 16U;
  const std::size_t blocks = blocks_.size();
  const std::size_t rounds = last - first + 1;
  Phase phase("summing losses", blocks * rounds);
  // If there are too few blocks to occupy the threads, also partition the rounds.
  const std::size_t partition_count =
      std::min(kTargetTaskCount / blocks, rounds * blocks_[0].points() / kValuesPerTask);
  if (partition_count <= 1) {
    parallel_for(blocks, [&](std::size_t b) {
      add_rounds(blocks_[b], losses, first, last + 1, phase);
      round_block(blocks_[b], rounded_);
    });
    return;
  }
  std::vector<SumBlock> partials(partition_count * blocks, SumBlock(0, 0));
  parallel_for(partials.size(), [&](std::size_t task) {
    const std::size_t partition = task / blocks;
    partials[task] =
        compute_partial_sums(blocks_[task % blocks], rounded_.size(), losses,
                             first + rounds * partition / partition_count,
                             first + rounds * (partition + 1) / partition_count, phase);
  });
  for (std::size_t task = 0; task < partials.size(); ++task) {
    blocks_[task % blocks].accumulate_in_place(partials[task]);
  }
  for (const SumBlock& block : blocks_) round_block(block, rounded_);
}

std::vector<double> ExactSums::terms(std::size_t point) const {
  return blocks_[point / SumBlock::kMaxSize].terms(point % SumBlock::kMaxSize);
}

}  // namespace ftpl
