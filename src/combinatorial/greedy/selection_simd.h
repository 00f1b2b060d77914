// Implements selection.h. A kernel file includes it once per target: hence no include guard.
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "combinatorial/greedy/selection.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Up to 8 lanes, so that arrays padded by kMaxSolverLanes suit every target.
constexpr std::size_t kMaxSolverLanes = 8;
using SolverTag = hn::CappedTag<double, kMaxSolverLanes>;

// The values of zero-based ranks `rank` and `rank + 1`; a missing one is infinite. Compares all
// pairs, without a branch on the data.
HWY_INLINE SelectionBoundary select_by_counting(double* values, std::size_t size,
                                                std::size_t rank) {
  const SolverTag tag;
  const hn::RebindToSigned<SolverTag> index_tag;
  const auto infinity = hn::Set(tag, HUGE_VAL);
  hn::StoreU(infinity, tag, values + size);
  const auto limit = hn::Set(index_tag, static_cast<std::int64_t>(rank));
  auto at_rank = infinity;
  auto after_rank = infinity;
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag)) {
    const auto value = hn::LoadU(tag, values + i);
    auto at_most_count = hn::Zero(index_tag);
    for (std::size_t j = 0; j < size; ++j) {
      const auto is_at_most = hn::VecFromMask(tag, hn::Le(hn::Set(tag, values[j]), value));
      at_most_count = hn::Sub(at_most_count, hn::BitCast(index_tag, is_at_most));
    }
    const auto is_at = hn::RebindMask(tag, hn::Gt(at_most_count, limit));
    const auto is_after =
        hn::RebindMask(tag, hn::Gt(at_most_count, hn::Add(limit, hn::Set(index_tag, 1))));
    at_rank = hn::Min(at_rank, hn::IfThenElse(is_at, value, infinity));
    after_rank = hn::Min(after_rank, hn::IfThenElse(is_after, value, infinity));
  }
  return {hn::GetLane(hn::MinOfLanes(tag, at_rank)), hn::GetLane(hn::MinOfLanes(tag, after_rank))};
}

// Quickselect with a three-way partition: the same result for any size. Overwrites `values` and
// `spare`, which are padded.
inline SelectionBoundary select_ranks(double* values, double* spare, std::size_t size,
                                      std::size_t rank) {
  double upper_limit = HUGE_VAL;  // the least of the discarded values above `rank`
  std::uint64_t state = size;
  while (size > 32) {
    const auto draw_value = [&] {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return values[(state >> 32) * size >> 32];
    };
    const double a = draw_value();
    const double b = draw_value();
    const double pivot = std::clamp(draw_value(), std::min(a, b), std::max(a, b));
    // Two loops, because compilers turn a pair of exclusive comparisons into a branch.
    std::size_t below_count = 0;
    std::size_t above_count = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double value = spare[above_count] = values[i];
      above_count += value > pivot ? 1 : 0;
    }
    const std::size_t first_above = size - above_count;
    for (std::size_t i = 0; rank < first_above && i < size; ++i) {
      const double value = values[below_count] = values[i];
      below_count += value < pivot ? 1 : 0;
    }
    if (rank < below_count) {
      size = below_count;
      upper_limit = pivot;
    } else if (rank >= first_above) {
      std::swap(values, spare);
      size = above_count;
      rank -= first_above;
    } else {
      if (rank + 1 < first_above) return {pivot, pivot};
      for (std::size_t i = 0; i < above_count; ++i) upper_limit = std::min(upper_limit, spare[i]);
      return {pivot, upper_limit};
    }
  }
  const SelectionBoundary boundary = select_by_counting(values, size, rank);
  return {boundary.last_selected, std::min(boundary.first_rejected, upper_limit)};
}

// An upper bound on the value of zero-based rank `rank`, above which most values are: the minimum
// of that rank among disjoint groups. `size` is a multiple of the vector length.
HWY_INLINE double bound_ranked_value(const double* values, std::size_t size, std::size_t rank,
                                     double* minima, double* spare) {
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t group_count = std::min(size, (2 * rank + 2 + lanes - 1) / lanes * lanes);
  for (std::size_t group = 0; group < group_count; group += lanes) {
    auto minimum = hn::LoadU(tag, values + group);
    for (std::size_t i = group + group_count; i < size; i += group_count)
      minimum = hn::Min(minimum, hn::LoadU(tag, values + i));
    hn::StoreU(minimum, tag, minima + group);
  }
  return select_ranks(minima, spare, group_count, rank).last_selected;
}

// A group is one lane of 8 consecutive vectors. If few coordinates are selected, the groups' minima
// rule out most of them after one pass.
inline SelectionBoundary find_boundary(std::span<const double> costs, const double* bonuses,
                                       std::size_t count, std::vector<double>& scratch) {
  constexpr std::size_t kGroupSize = 8;
  const SolverTag tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t d = costs.size();
  scratch.resize(3 * (d + kMaxSolverLanes));
  double* values = scratch.data();
  double* spare = values + d + kMaxSolverLanes;
  double* minima = spare + d + kMaxSolverLanes;
  const std::size_t group_count = d / (kGroupSize * lanes) * lanes;
  if (group_count < 2 * count + 2) {
    for (std::size_t k = 0; k < d; ++k) values[k] = costs[k] - bonuses[k];
    return select_ranks(values, spare, d, count - 1);
  }

  for (std::size_t group = 0; group < group_count; group += lanes) {
    const auto load_minimum = [&](std::size_t i) HWY_ATTR {
      const std::size_t k = group * kGroupSize + i * lanes;
      return hn::Min(
          hn::Sub(hn::LoadU(tag, costs.data() + k), hn::LoadU(tag, bonuses + k)),
          hn::Sub(hn::LoadU(tag, costs.data() + k + lanes), hn::LoadU(tag, bonuses + k + lanes)));
    };
    hn::StoreU(hn::Min(hn::Min(load_minimum(0), load_minimum(2)),
                       hn::Min(load_minimum(4), load_minimum(6))),
               tag, minima + group);
  }
  const double threshold = bound_ranked_value(minima, group_count, count, values, spare);
  std::size_t size = 0;
  const auto keep_candidate = [&](std::size_t k) {
    const double weight = costs[k] - bonuses[k];
    values[size] = weight;
    size += weight <= threshold ? 1 : 0;
  };
  for (std::size_t first = 0; first < group_count; first += 64) {
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < 64 && first + i < group_count; i += lanes) {
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(tag, hn::Le(hn::LoadU(tag, minima + first + i), hn::Set(tag, threshold)),
                        bits.data());
      mask |= std::uint64_t{bits[0]} << i;
    }
    for (; mask != 0; mask &= mask - 1) {
      const std::size_t group = first + static_cast<std::size_t>(std::countr_zero(mask));
      for (std::size_t i = 0; i < kGroupSize; ++i)
        keep_candidate((group / lanes * kGroupSize + i) * lanes + group % lanes);
    }
  }
  for (std::size_t k = group_count * kGroupSize; k < d; ++k) keep_candidate(k);
  return select_ranks(values, spare, size, count - 1);
}

inline void mark_weights(std::span<const double> costs, const double* bonuses, double threshold,
                         Level* levels) {
  for (std::size_t k = 0; k < costs.size(); ++k)
    levels[k] = costs[k] - bonuses[k] <= threshold ? 1 : 0;
}

inline void write_exchange_breakpoints(std::span<const double> costs, const double* bonuses,
                                       SelectionBoundary boundary, double* breakpoints) {
  fill_by_vectors({breakpoints, costs.size()}, [&](auto tag, std::size_t k) HWY_ATTR {
    const auto cost = hn::LoadU(tag, costs.data() + k);
    const auto last_selected = hn::Set(tag, boundary.last_selected);
    const auto is_selected = hn::Le(hn::Sub(cost, hn::LoadU(tag, bonuses + k)), last_selected);
    return hn::Sub(
        cost, hn::IfThenElse(is_selected, hn::Set(tag, boundary.first_rejected), last_selected));
  });
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
