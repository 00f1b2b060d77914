// The common refinement of two partitions of a line into segments, such as those of two envelopes.
// The integral of a function of both envelopes is a sum over its pieces.
#pragma once

#include <algorithm>
#include <cstddef>

namespace ftpl {

// The segments with indices in [first, last).
struct SegmentRange {
  std::size_t first = 0;
  std::size_t last = 0;
};

// The end of the overlap of two segments, and which of them end there: at least one.
template <typename Position>
struct OverlapEnd {
  Position position;
  // Each is 0 or 1. With bool, the padding makes GCC stall on store forwarding in every step.
  std::size_t ends_one;
  std::size_t ends_other;
};

template <typename Position>
OverlapEnd<Position> get_earlier_end(const Position& one, const Position& other) {
  return {std::min(one, other), !(other < one), !(one < other)};
}

// Calls visit(i, j, from, to) for each overlap of segment i of `one` and segment j of `other`, in
// order from the position `from`, until either range is exhausted. find_end(i, j, from) returns the
// OverlapEnd.
template <typename Position, typename FindEnd, typename Visit>
void for_each_overlap(SegmentRange one, SegmentRange other, Position from, FindEnd find_end,
                      Visit visit) {
  for (std::size_t i = one.first, j = other.first; i < one.last && j < other.last;) {
    const OverlapEnd<Position> end = find_end(i, j, from);
    visit(i, j, from, end.position);
    from = end.position;
    i += end.ends_one;
    j += end.ends_other;
  }
}

}  // namespace ftpl
