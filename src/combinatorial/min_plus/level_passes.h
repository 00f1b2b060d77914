// Transposes draws into SIMD lanes, and finds the breakpoints of one coordinate from its
// min-marginals.
//
// For min_plus_kernel.cpp, which includes it after lane_pack.h once per target: hence no include
// guard.
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE::min_plus {

using TileTag = hn::CappedTag<double, 4>;
constexpr std::size_t kTileSize = hn::MaxLanes(TileTag());

// Transposes kTileSize x kTileSize entries.
HWY_INLINE void transpose_tile(const double* from, std::size_t from_stride, double* to,
                               [[maybe_unused]] std::size_t to_stride) {
#if HWY_TARGET == HWY_SCALAR
  static_cast<void>(from_stride);
  *to = *from;
#else
  const TileTag tag;
  const auto row0 = hn::LoadU(tag, from);
  const auto row1 = hn::LoadU(tag, from + from_stride);
  const auto even01 = hn::InterleaveLower(tag, row0, row1);
  const auto odd01 = hn::InterleaveUpper(tag, row0, row1);
  if constexpr (kTileSize == 2) {
    hn::StoreU(even01, tag, to);
    hn::StoreU(odd01, tag, to + to_stride);
  } else {
    const auto row2 = hn::LoadU(tag, from + 2 * from_stride);
    const auto row3 = hn::LoadU(tag, from + 3 * from_stride);
    const auto even23 = hn::InterleaveLower(tag, row2, row3);
    const auto odd23 = hn::InterleaveUpper(tag, row2, row3);
    hn::StoreU(hn::ConcatLowerLower(tag, even23, even01), tag, to);
    hn::StoreU(hn::ConcatLowerLower(tag, odd23, odd01), tag, to + to_stride);
    hn::StoreU(hn::ConcatUpperUpper(tag, even23, even01), tag, to + 2 * to_stride);
    hn::StoreU(hn::ConcatUpperUpper(tag, odd23, odd01), tag, to + 3 * to_stride);
  }
#endif
}

inline void interleave_rows(const double* rows, std::size_t row_count,
                            std::span<LaneBlock> blocks) {
  const std::size_t size = blocks.size();
  std::size_t k = 0;
  for (; row_count == kBlockLanes && k + kTileSize <= size; k += kTileSize) {
    FTPL_UNROLL for (std::size_t lane = 0; lane < kBlockLanes; lane += kTileSize) {
      transpose_tile(rows + lane * size + k, size, &blocks[k].lanes[lane], kBlockLanes);
    }
  }
  for (; k < size; ++k) {
    for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
      blocks[k].lanes[lane] = rows[std::min(lane, row_count - 1) * size + k];
    }
  }
}

inline void deinterleave_rows(std::span<const LaneBlock> blocks, std::size_t row_count,
                              double* rows) {
  const std::size_t size = blocks.size();
  std::size_t k = 0;
  for (; row_count == kBlockLanes && k + kTileSize <= size; k += kTileSize) {
    FTPL_UNROLL for (std::size_t lane = 0; lane < kBlockLanes; lane += kTileSize) {
      transpose_tile(&blocks[k].lanes[lane], kBlockLanes, rows + lane * size + k, size);
    }
  }
  for (; k < size; ++k) {
    for (std::size_t lane = 0; lane < row_count; ++lane) {
      rows[lane * size + k] = blocks[k].lanes[lane];
    }
  }
}

inline LaneBlock find_max_magnitudes(std::span<const LaneBlock> blocks) {
  LanePack greatest = broadcast(0);
  for (const LaneBlock& block : blocks) greatest = max(greatest, abs(load(block)));
  return to_block(greatest);
}

inline LaneBlock find_minima(std::span<const LaneBlock> blocks) {
  LanePack least = broadcast(HUGE_VAL);
  for (const LaneBlock& block : blocks) least = min(least, load(block));
  return to_block(least);
}

HWY_INLINE void perturb_level_costs(const double* costs, const LaneBlock& bonus,
                                    std::span<LaneBlock> output) {
  const LanePack unit_bonus = load(bonus);
  LanePack level = broadcast(0);
  for (LaneBlock& block : output) {
    store(broadcast(*costs++) - unit_bonus * level, block);
    level = level + broadcast(1);
  }
}

// The hull of one lane in linear time, by a monotone chain.
inline void find_lane_breakpoints(std::span<const LaneBlock> marginals, std::size_t lane,
                                  double bonus, LaneBlock* breakpoints) {
  struct HullVertex {
    std::size_t level;
    double slope;  // from the previous vertex
  };
  thread_local std::vector<HullVertex> hull;
  hull.assign(1, {0, 0});
  for (std::size_t level = 1; level < marginals.size(); ++level) {
    double slope = 0;
    for (;; hull.pop_back()) {
      const std::size_t previous = hull.back().level;
      slope = (marginals[level].lanes[lane] - marginals[previous].lanes[lane]) /
              static_cast<double>(level - previous);
      if (previous == 0 || slope > hull.back().slope) break;
    }
    hull.push_back({level, slope});
  }
  for (std::size_t level = 0; const HullVertex& vertex : hull) {
    for (; level < vertex.level; ++level) breakpoints[level].lanes[lane] = vertex.slope + bonus;
  }
}

// Up to this many levels, the quadratic formula in vectors is faster than the monotone chain.
constexpr std::size_t kMaxVectorHullLevels = 128;
constexpr auto kReciprocals = [] {
  std::array<double, kMaxVectorHullLevels> reciprocals{};
  for (std::size_t n = 1; n < reciprocals.size(); ++n) reciprocals[n] = 1 / static_cast<double>(n);
  return reciprocals;
}();

// The hull's slope below level j is the minimum over high >= j of the maximum over low < j of the
// slope from `low` to `high`.
inline void find_hull_breakpoints(std::span<const LaneBlock> marginals, const LaneBlock& bonus,
                                  LaneBlock* breakpoints) {
  if (marginals.size() > kMaxVectorHullLevels) {
    for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
      find_lane_breakpoints(marginals, lane, bonus.lanes[lane], breakpoints);
    }
    return;
  }
  for (std::size_t high = 1; high < marginals.size(); ++high) {
    const LanePack high_marginal = load(marginals[high]);
    LanePack steepest = broadcast(-HUGE_VAL);
    for (std::size_t low = 0; low + 1 < high; ++low) {
      const LanePack rise = high_marginal - load(marginals[low]);
      steepest = max(steepest, rise * broadcast(kReciprocals[high - low]));
      store_minimum(steepest, breakpoints[low]);
    }
    store(max(steepest, high_marginal - load(marginals[high - 1])), breakpoints[high - 1]);
  }
  const LanePack shift = load(bonus);
  for (std::size_t j = 0; j + 1 < marginals.size(); ++j) {
    store(load(breakpoints[j]) + shift, breakpoints[j]);
  }
}

}  // namespace ftpl::HWY_NAMESPACE::min_plus
HWY_AFTER_NAMESPACE();
