#include "oracle/enumerated/dominance_kernel.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/enumerated/open_segments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "oracle/enumerated/dominance_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::CappedTag<double, 8>;

// The maximum of sigma . (p - q) over the box, for one slot and a vector of slots from `others`.
template <bool kSlotIsP>
HWY_INLINE auto compute_max_gain(const DominancePass& pass, std::size_t slot, std::size_t others) {
  const Doubles tag;
  auto gain = hn::Zero(tag);
  for (std::size_t k = 0; k < pass.box.size(); ++k) {
    const double* row = pass.coordinates + k * pass.stride;
    const auto slot_coordinate = hn::Set(tag, row[slot]);
    const auto other_coordinates = hn::LoadU(tag, row + others);
    const auto step = kSlotIsP ? hn::Sub(slot_coordinate, other_coordinates)
                               : hn::Sub(other_coordinates, slot_coordinate);
    const auto end = hn::IfThenElse(hn::Gt(step, hn::Zero(tag)), hn::Set(tag, pass.box[k].upper),
                                    hn::Set(tag, pass.box[k].lower));
    gain = hn::Add(gain, hn::Mul(end, step));
  }
  return gain;
}

std::size_t find_dominator_on_target(const DominancePass& pass, std::size_t round,
                                     std::size_t slot) {
  const Doubles tag;
  const double* losses = pass.losses[round];
  auto minimum = hn::Set(tag, losses[slot]);
  const auto not_found = hn::Set(tag, static_cast<double>(pass.size));
  auto argmin = not_found;
  auto index = hn::Iota(tag, 0);
  for (std::size_t i = 0; i < pass.size; i += hn::Lanes(tag)) {
    const auto threshold =
        hn::Add(compute_max_gain<true>(pass, slot, i), hn::LoadU(tag, losses + i));
    const auto better = hn::Lt(threshold, minimum);
    minimum = hn::IfThenElse(better, threshold, minimum);
    argmin = hn::IfThenElse(better, index, argmin);
    index = hn::Add(index, hn::Set(tag, static_cast<double>(hn::Lanes(tag))));
  }
  const auto minimizing_indices =
      hn::IfThenElse(hn::Eq(minimum, hn::MinOfLanes(tag, minimum)), argmin, not_found);
  return static_cast<std::size_t>(hn::GetLane(hn::MinOfLanes(tag, minimizing_indices)));
}

std::size_t mark_dominated_on_target(const DominancePass& pass, std::size_t slot) {
  const Doubles tag;
  const auto dominated_marker = hn::Set(tag, HUGE_VAL);
  const auto relative = hn::Set(tag, pass.relative_error);
  std::size_t remaining_count = 0;
  for (std::size_t i = 0; i < pass.size; i += hn::Lanes(tag)) {
    const auto gain =
        hn::Add(compute_max_gain<false>(pass, slot, i), hn::Set(tag, pass.absolute_error));
    auto minimum = dominated_marker;
    for (double* losses : pass.losses) {
      const auto loss_p = hn::LoadU(tag, losses + i);
      const auto loss_q = hn::Set(tag, losses[slot]);
      const auto error = hn::Mul(relative, hn::Add(hn::Abs(loss_p), hn::Abs(loss_q)));
      // An overflow makes the left side infinite or NaN, so no point is removed.
      const auto dominated = hn::Lt(hn::Add(gain, error), hn::Sub(loss_p, loss_q));
      const auto marked = hn::IfThenElse(dominated, dominated_marker, loss_p);
      hn::StoreU(marked, tag, losses + i);
      minimum = hn::Min(minimum, marked);
    }
    remaining_count += hn::CountTrue(tag, hn::Lt(minimum, dominated_marker));
  }
  return remaining_count;
}

// The segments of one group of lines. Bit step * kGroupSize + lane of `mask` marks those that
// exist.
struct GroupSegments {
  std::array<float, SegmentQuery::kMaxSegmentsPerLine * SegmentQuery::kGroupSize> begins;
  std::array<float, SegmentQuery::kMaxSegmentsPerLine * SegmentQuery::kGroupSize> ends;
  std::uint64_t mask = 0;
};

// Walks one line per lane from its lower end, and returns the number of steps. A step computes the
// interval on which the current point dominates, and continues with the point that ends it. Any
// choice of points is valid, since everything outside their intervals is open.
HWY_INLINE std::size_t walk_lines(const SegmentQuery& query, std::size_t first, std::size_t lane,
                                  GroupSegments& found) {
  const hn::CappedTag<float, SegmentQuery::kGroupSize> tag;
  using Vector = hn::Vec<decltype(tag)>;
  const std::size_t k = first + lane;
  const auto record = [&](std::size_t step, auto mask, Vector begin, Vector end) HWY_ATTR {
    const std::size_t slot = step * SegmentQuery::kGroupSize + lane;
    std::array<std::uint8_t, 8> bits = {};
    hn::StoreMaskBits(tag, mask, bits.data());
    found.mask |= std::uint64_t{bits[0]} << slot;
    hn::StoreU(begin, tag, &found.begins[slot]);
    hn::StoreU(end, tag, &found.ends[slot]);
  };
  const Vector zero = hn::Zero(tag);
  const Vector one = hn::Set(tag, 1);
  const Vector upper = hn::LoadU(tag, &query.upper[k]);
  Vector cursor = hn::LoadU(tag, &query.lower[k]);
  Vector next = zero;
  Vector next_slope = zero;
  Vector best = hn::Set(tag, -HUGE_VALF);
  Vector index = zero;
  for (std::size_t j = 0; j < query.slopes.size(); ++j, index = hn::Add(index, one)) {
    const Vector slope = hn::LoadU(tag, query.slopes[j] + k);
    const Vector score = hn::Add(hn::Set(tag, query.scores[0][j]), hn::Mul(cursor, slope));
    next = hn::IfThenElse(hn::Gt(score, best), index, next);
    next_slope = hn::IfThenElse(hn::Gt(score, best), slope, next_slope);
    best = hn::Max(score, best);
  }
  auto is_active = hn::Lt(cursor, upper);
  std::size_t step = 0;
  for (; step + 1 < SegmentQuery::kMaxSegmentsPerLine && !hn::AllFalse(tag, is_active); ++step) {
    const Vector leader = next;
    const Vector leader_slope = next_slope;
    const auto position = hn::ConvertTo(hn::RebindToSigned<decltype(tag)>(), leader);
    const Vector margin = hn::Set(tag, query.margin);
    const Vector before = hn::Sub(hn::GatherIndex(tag, query.scores[0], position), margin);
    const Vector after = hn::Sub(hn::GatherIndex(tag, query.scores[1], position), margin);
    Vector begin = hn::Set(tag, -HUGE_VALF);
    Vector end = hn::Set(tag, HUGE_VALF);
    index = zero;
    for (std::size_t j = 0; j < query.slopes.size(); ++j, index = hn::Add(index, one)) {
      const Vector slope = hn::LoadU(tag, query.slopes[j] + k);
      const Vector rise = hn::Sub(slope, leader_slope);
      const Vector gap = hn::Min(hn::Sub(before, hn::Set(tag, query.scores[0][j])),
                                 hn::Sub(after, hn::Set(tag, query.scores[1][j])));
      // With equal slopes, a negative gap empties the interval, and any other leaves it unchanged.
      const Vector crossing = hn::Div(gap, rise);
      const auto is_falling = hn::Lt(rise, zero);
      const auto ends_earlier =
          hn::AndNot(hn::Or(is_falling, hn::Eq(index, leader)), hn::Lt(crossing, end));
      begin = hn::Max(begin, hn::IfThenElse(is_falling, crossing, begin));
      end = hn::IfThenElse(ends_earlier, crossing, end);
      next = hn::IfThenElse(ends_earlier, index, next);
      next_slope = hn::IfThenElse(ends_earlier, slope, next_slope);
    }
    const auto advances = hn::And(is_active, hn::Gt(end, hn::Max(begin, cursor)));
    record(step, hn::And(advances, hn::Gt(begin, cursor)), cursor, hn::Min(begin, upper));
    cursor = hn::IfThenElse(advances, end, cursor);
    is_active = hn::And(is_active, hn::Lt(end, upper));
  }
  record(SegmentQuery::kMaxSegmentsPerLine - 1, hn::Lt(cursor, upper), cursor, upper);
  return step;
}

double append_segments_on_target(const SegmentQuery& query, std::vector<OpenSegment>& segments) {
  constexpr std::size_t kGroupSize = SegmentQuery::kGroupSize;
  const std::size_t lane_count = hn::Lanes(hn::CappedTag<float, kGroupSize>());
  std::size_t total_step_count = 0;
  for (std::size_t first = 0; first < query.lower.size(); first += kGroupSize) {
    GroupSegments found;
    std::size_t step_count = 0;
    for (std::size_t lane = 0; lane < kGroupSize; lane += lane_count)
      step_count = std::max(step_count, walk_lines(query, first, lane, found));
    total_step_count += step_count;
    for (std::uint64_t mask = found.mask; mask != 0; mask &= mask - 1) {
      const auto slot = static_cast<std::size_t>(std::countr_zero(mask));
      segments.push_back({static_cast<std::uint32_t>(first + slot % kGroupSize), found.begins[slot],
                          found.ends[slot]});
    }
  }
  return static_cast<double>(total_step_count * (20 + 2 * query.slopes.size()));
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(find_dominator_on_target);
HWY_EXPORT(mark_dominated_on_target);
HWY_EXPORT(append_segments_on_target);

double append_open_segments(const SegmentQuery& query, std::vector<OpenSegment>& segments) {
  return HWY_DYNAMIC_DISPATCH(append_segments_on_target)(query, segments);
}

std::size_t find_dominator(const DominancePass& pass, std::size_t round, std::size_t slot) {
  return HWY_DYNAMIC_DISPATCH(find_dominator_on_target)(pass, round, slot);
}

std::size_t mark_dominated(const DominancePass& pass, std::size_t slot) {
  return HWY_DYNAMIC_DISPATCH(mark_dominated_on_target)(pass, slot);
}

}  // namespace ftpl
#endif
