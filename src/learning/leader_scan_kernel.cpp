#include <algorithm>
#include <array>
#include <bit>

#include "learning/leader_scan.h"
#include "learning/leader_table.h"
#include "learning/loss_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learning/leader_scan_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "learning/top_two.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kAnyDimension = 0;
constexpr std::size_t kUnitVectors = ~std::size_t{0};

// Reduces each group of `kUnroll` vectors to its lane-wise minimum and ranks only those minima,
// then rescans the group that contains the overall minimum.
template <std::size_t kDimension, std::size_t kUnroll>
PointIndex scan_scores(const ScoreArrays& scores, const double* HWY_RESTRICT row,
                       const double* HWY_RESTRICT sigma, double margin) {
  const LaneTag d;
  const std::size_t lanes = hn::Lanes(d);
  const std::size_t size = scores.size;
  const std::size_t dimension = kDimension == kAnyDimension ? scores.dimension : kDimension;
  const double* coordinates = scores.coordinates;
  const double* extra = scores.extra;
  double* HWY_RESTRICT sums = scores.sums;
  // Local copies: the compiler must assume that the stores alias `sigma`.
  constexpr bool kHoistSigma = kDimension == 1 || kDimension == 2;
  const std::array hoisted_sigma = {kHoistSigma ? sigma[0] : 0,
                                    kHoistSigma ? sigma[kDimension - 1] : 0};
  const auto compute_score = [&](std::size_t i, LaneVector sum) HWY_ATTR {
    if (extra != nullptr) sum = hn::Add(sum, hn::Load(d, extra + i));
    if constexpr (kDimension == kUnitVectors) {
      return hn::Sub(sum, hn::LoadU(d, sigma + i));
    } else {
      for (std::size_t k = 0; k < dimension; ++k) {
        sum = hn::NegMulAdd(hn::Set(d, kHoistSigma ? hoisted_sigma[k] : sigma[k]),
                            hn::Load(d, coordinates + k * size + i), sum);
      }
      return sum;
    }
  };
  const auto add_row = [&](std::size_t i) HWY_ATTR {
    const auto sum = hn::Add(hn::Load(d, sums + i), hn::Load(d, row + i));
    hn::Store(sum, d, sums + i);
    return compute_score(i, sum);
  };

  auto minimum = hn::Set(d, HUGE_VAL);
  auto second_minimum = minimum;
  auto argmin = hn::Zero(d);  // start index of the group, bit-cast to double
  const hn::RebindToUnsigned<LaneTag> index_tag;
  const std::size_t last_group = size - kUnroll * lanes;
  std::size_t i = 0;
  for (; i <= last_group; i += kUnroll * lanes) {
    auto score = add_row(i);
    for (std::size_t j = 1; j < kUnroll; ++j) score = hn::Min(score, add_row(i + j * lanes));
    update_top_two(score, hn::BitCast(d, hn::Set(index_tag, i)), minimum, second_minimum, argmin);
  }
  for (; kUnroll > 1 && i < size; i += lanes) {
    update_top_two(add_row(i), hn::BitCast(d, hn::Set(index_tag, last_group)), minimum,
                   second_minimum, argmin);
  }

  const auto threshold = hn::Add(hn::MinOfLanes(d, minimum), hn::Set(d, margin));
  const auto near_minimum = hn::Le(minimum, threshold);
  if (hn::CountTrue(d, near_minimum) != 1 || !hn::AllFalse(d, hn::Le(second_minimum, threshold)))
    return kAmbiguousLeader;
  const std::size_t group_start = hn::GetLane(
      hn::SumOfLanes(index_tag, hn::BitCast(index_tag, hn::IfThenElseZero(near_minimum, argmin))));
  std::uint64_t near_bits = 0;
  for (std::size_t j = 0; j < kUnroll; ++j) {
    const std::size_t index = group_start + j * lanes;
    std::uint8_t bits[8];
    hn::StoreMaskBits(d,
                      kUnroll == 1
                          ? near_minimum
                          : hn::Le(compute_score(index, hn::Load(d, sums + index)), threshold),
                      bits);
    near_bits |= std::uint64_t{bits[0]} << (j * lanes);
  }
  return std::has_single_bit(near_bits)
             ? static_cast<PointIndex>(group_start + std::countr_zero(near_bits))
             : kAmbiguousLeader;
}

// Scalar scan for two points in d = 1. It avoids the latency of a cross-lane reduction per round.
PointIndex scan_pair(const ScoreArrays& scores, const double* row, const double* sigma,
                     double margin) {
  const auto score = [&](std::size_t i) {
    const double extra = scores.extra != nullptr ? scores.extra[i] : 0;
    return (scores.sums[i] += row[i]) + (extra - sigma[0] * scores.coordinates[i]);
  };
  const double score_gap = score(0) - score(1);
  return HWY_LIKELY(std::abs(score_gap) > margin) ? static_cast<PointIndex>(score_gap > 0)
                                                  : kAmbiguousLeader;
}

template <std::size_t kUnroll>
LeaderScan select_unrolled_scan(const ScoreArrays& scores) {
  if (scores.coordinates == nullptr) return scan_scores<kUnitVectors, kUnroll>;
  if (scores.dimension == 1) return scan_scores<1, kUnroll>;
  return scores.dimension == 2 ? scan_scores<2, kUnroll> : scan_scores<kAnyDimension, kUnroll>;
}

LeaderScan choose_scan(const ScoreArrays& scores, std::size_t points) {
  if (points == 2 && scores.dimension == 1) return scan_pair;
  return points > 128 ? select_unrolled_scan<4>(scores) : select_unrolled_scan<1>(scores);
}

void list_near_leaders(const ScoreArrays& scores, const double* HWY_RESTRICT sigma, double slack,
                       double* HWY_RESTRICT all_scores, std::vector<PointIndex>& points) {
  const LaneTag d;
  const ScoreArrays local = scores;  // a copy that the stores cannot alias
  auto minimum = hn::Set(d, HUGE_VAL);
  for (std::size_t i = 0; i < local.size; i += hn::Lanes(d)) {
    auto score = hn::Load(d, local.sums + i);
    if (local.extra != nullptr) score = hn::Add(score, hn::Load(d, local.extra + i));
    if (local.coordinates == nullptr) score = hn::Sub(score, hn::LoadU(d, sigma + i));
    for (std::size_t k = 0; local.coordinates != nullptr && k < local.dimension; ++k) {
      score = hn::NegMulAdd(hn::Set(d, sigma[k]),
                            hn::Load(d, local.coordinates + k * local.size + i), score);
    }
    hn::Store(score, d, all_scores + i);
    minimum = hn::Min(minimum, score);
  }
  const auto threshold = hn::Add(hn::MinOfLanes(d, minimum), hn::Set(d, slack));
  points.clear();
  for (std::size_t first = 0; first < local.size; first += 64) {
    std::uint64_t near_minimum = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(64, local.size - first); i += hn::Lanes(d)) {
      std::uint8_t bits[8];
      hn::StoreMaskBits(d, hn::Le(hn::Load(d, all_scores + first + i), threshold), bits);
      near_minimum |= std::uint64_t{bits[0]} << i;
    }
    for (; near_minimum != 0; near_minimum &= near_minimum - 1) {
      points.push_back(static_cast<PointIndex>(first + std::countr_zero(near_minimum)));
    }
  }
}

void add_row_on_target(double* HWY_RESTRICT sums, const double* HWY_RESTRICT row,
                       std::size_t size) {
  const LaneTag d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d))
    hn::Store(hn::Add(hn::Load(d, sums + i), hn::Load(d, row + i)), d, sums + i);
}

bool compare_sums_on_target(const double* first, const double* second, std::size_t size,
                            double threshold, std::size_t hint) {
  constexpr std::size_t kGroupSize = 64;
  const LaneTag d;
  const auto compare_range = [&](std::size_t start, std::size_t end) HWY_ATTR {
    for (; start < end; start += kGroupSize) {
      auto is_at_most = hn::FirstN(d, 0);
      for (std::size_t i = start; i < std::min(start + kGroupSize, end); i += hn::Lanes(d)) {
        const auto sum = hn::Add(hn::Load(d, first + i), hn::Load(d, second + i));
        is_at_most = hn::Or(is_at_most, hn::Le(sum, hn::Set(d, threshold)));
      }
      if (!hn::AllFalse(d, is_at_most)) return false;
    }
    return true;
  };
  const std::size_t start = (hint - std::min(hint, kGroupSize / 2)) / 8 * 8;
  return compare_range(start, size) && compare_range(0, start);
}

// Bit i is set if first[i] - second[i] <= limit, for i < count. `count` is a multiple of kLanes, up
// to 64.
HWY_INLINE std::uint64_t mask_differences(const double* first, const double* second,
                                          std::size_t count, double limit) {
  const LaneTag d;
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto difference = hn::Sub(hn::Load(d, first + i), hn::Load(d, second + i));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(d, hn::Le(difference, hn::Set(d, limit)), bits.data());
    mask |= std::uint64_t{bits[0]} << i;
  }
  return mask;
}

// The first index of the least first[i] - second[i], for i < count.
HWY_INLINE std::size_t find_min_difference(const double* first, const double* second,
                                           std::size_t count) {
  const LaneTag d;
  auto minimum = hn::Set(d, HUGE_VAL);
  auto indices = hn::Iota(d, 0);
  auto argmin = indices;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto difference = hn::Sub(hn::Load(d, first + i), hn::Load(d, second + i));
    argmin = hn::IfThenElse(hn::Lt(difference, minimum), indices, argmin);
    minimum = hn::Min(minimum, difference);
    indices = hn::Add(indices, hn::Set(d, static_cast<double>(hn::Lanes(d))));
  }
  argmin = hn::IfThenElse(hn::Eq(minimum, hn::MinOfLanes(d, minimum)), argmin, indices);
  return static_cast<std::size_t>(hn::GetLane(hn::MinOfLanes(d, argmin)));
}

// The least score of `group`, where `totals` is the row of the round.
HWY_INLINE double evaluate_group(const LeaderTable& table, const double* totals, std::size_t group,
                                 GroupSearch& search) {
  constexpr std::size_t kSize = LeaderTable::kGroupSize;
  const LaneTag d;
  double* gains = &search.gains[group * kSize];
  if (search.has_gains[group] == 0) {
    search.has_gains[group] = 1;
    search.work += 10 + 2 * table.dimension;
    const double* rows = &table.coordinates[group * table.dimension * kSize];
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
      auto sum = hn::Zero(d);
      for (std::size_t k = 0; k < table.dimension; ++k)
        sum = hn::Add(sum, hn::Mul(hn::Set(d, search.sigma[k]), hn::Load(d, rows + k * kSize + i)));
      hn::Store(sum, d, gains + i);
    }
  }
  search.work += 25;
  auto minimum = hn::Set(d, HUGE_VAL);
  for (std::size_t i = 0; i < kSize; i += hn::Lanes(d)) {
    minimum =
        hn::Min(minimum, hn::Sub(hn::Load(d, totals + group * kSize + i), hn::Load(d, gains + i)));
  }
  return hn::GetLane(hn::MinOfLanes(d, minimum));
}

bool search_groups(const LeaderTable& table, std::size_t round, double slack, double reach,
                   GroupSearch& search) {
  constexpr std::size_t kSize = LeaderTable::kGroupSize;
  const std::size_t stride = table.group_stride;
  const double* totals = &table.totals[(round - 1) * table.points.size()];
  const double* minima = &table.group_minima[(round - 1) * stride];
  const double* gain_bounds = search.gain_bounds.data();
  const std::size_t start = find_min_difference(minima, gain_bounds, stride);
  double best = evaluate_group(table, totals, start, search);
  GroupSearch::VisitedGroup* end = search.visited.data();
  *end++ = {start, best};
  for (std::size_t first = 0; first < stride; first += 64) {
    std::uint64_t mask = mask_differences(minima + first, gain_bounds + first,
                                          std::min<std::size_t>(stride - first, 64), best + reach);
    if (start - first < 64) mask &= ~(std::uint64_t{1} << (start - first));
    for (; mask != 0; mask &= mask - 1) {
      const std::size_t group = first + static_cast<std::size_t>(std::countr_zero(mask));
      *end = {group, evaluate_group(table, totals, group, search)};
      best = std::min(best, end->min_score);
      end += static_cast<int>(end->min_score <= best + reach);
    }
  }
  search.work += 50 + stride / 2;
  search.near_points.clear();
  int reached_count = 0;
  for (const auto& [group, min_score] : std::span(search.visited.data(), end)) {
    if (min_score > best + reach) continue;
    const double* scores = totals + group * kSize;
    const double* gains = &search.gains[group * kSize];
    reached_count += std::popcount(mask_differences(scores, gains, kSize, best + reach));
    for (auto mask = mask_differences(scores, gains, kSize, best + slack); mask != 0;
         mask &= mask - 1) {
      search.near_points.push_back(
          table.points[group * kSize + static_cast<std::size_t>(std::countr_zero(mask))]);
    }
  }
  return reached_count == 1;
}

void multiply_groups(const LeaderTable& table, const float* weights, float* maxima) {
  static_assert(LeaderTable::kDrawsPerProduct == 4);
  const hn::CappedTag<float, kLanes> d;
  using Floats = hn::Vec<decltype(d)>;
  const std::size_t dimension = table.dimension;
  const std::size_t stride = table.group_stride;
  const std::size_t member_stride = dimension * kLanes;
  for (std::size_t group = 0; group < stride; group += hn::Lanes(d)) {
    const float* rows =
        &table.scaled_coordinates[group / kLanes * LeaderTable::kGroupSize * member_stride +
                                  group % kLanes];
    for (std::size_t draw = 0; draw < 4; ++draw)
      hn::StoreU(hn::Set(d, -HUGE_VALF), d, maxima + draw * stride + group);
    // Two members and four draws share each load.
    for (std::size_t member = 0; member < LeaderTable::kGroupSize; member += 2) {
      Floats a0 = hn::Zero(d), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
      for (std::size_t k = 0; k < dimension; ++k) {
        const Floats a = hn::LoadU(d, rows + member * member_stride + k * kLanes);
        const Floats b = hn::LoadU(d, rows + (member + 1) * member_stride + k * kLanes);
        const auto accumulate = [&](std::size_t draw, Floats& first, Floats& second) HWY_ATTR {
          const Floats weight = hn::Set(d, weights[draw * dimension + k]);
          first = hn::Add(first, hn::Mul(weight, a));
          second = hn::Add(second, hn::Mul(weight, b));
        };
        accumulate(0, a0, b0);
        accumulate(1, a1, b1);
        accumulate(2, a2, b2);
        accumulate(3, a3, b3);
      }
      const auto update_maximum = [&](std::size_t draw, Floats first, Floats second) HWY_ATTR {
        float* maximum = maxima + draw * stride + group;
        hn::StoreU(hn::Max(hn::LoadU(d, maximum), hn::Max(first, second)), d, maximum);
      };
      update_maximum(0, a0, b0);
      update_maximum(1, a1, b1);
      update_maximum(2, a2, b2);
      update_maximum(3, a3, b3);
    }
  }
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(choose_scan);
HWY_EXPORT(list_near_leaders);
HWY_EXPORT(add_row_on_target);
HWY_EXPORT(compare_sums_on_target);

void add_padded_row(double* sums, const double* row, std::size_t size) {
  HWY_DYNAMIC_DISPATCH(add_row_on_target)(sums, row, size);
}

bool are_all_sums_above(const double* first, const double* second, std::size_t size,
                        double threshold, std::size_t hint) {
  return HWY_DYNAMIC_DISPATCH(compare_sums_on_target)(first, second, size, threshold, hint);
}

LeaderScan select_leader_scan(const ScoreArrays& scores, std::size_t points) {
  return HWY_DYNAMIC_DISPATCH(choose_scan)(scores, points);
}

void find_near_leaders(const ScoreArrays& scores, const double* sigma, double slack,
                       double* all_scores, std::vector<PointIndex>& points) {
  HWY_DYNAMIC_DISPATCH(list_near_leaders)(scores, sigma, slack, all_scores, points);
}

HWY_EXPORT(search_groups);
HWY_EXPORT(multiply_groups);

bool find_near_points(const LeaderTable& table, std::size_t round, double slack, double reach,
                      GroupSearch& search) {
  return HWY_DYNAMIC_DISPATCH(search_groups)(table, round, slack, reach, search);
}

void find_max_group_products(const LeaderTable& table, const float* weights, float* maxima) {
  HWY_DYNAMIC_DISPATCH(multiply_groups)(table, weights, maxima);
}

}  // namespace ftpl
#endif
