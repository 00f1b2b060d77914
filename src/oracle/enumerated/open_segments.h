// Finds where a few points may tie or change their leader, along every coordinate line through one
// noise vector. The kernel is in dominance_kernel.cpp.
//
// On line k, point j scores scores[r][j] + x * slopes[j][k] in round r. Guarantee: at every x from
// lower[k] to upper[k] that is in no segment [begin, end), one point exceeds all others by `margin`
// in both rounds, up to the float32 rounding that bound_segment_rounding covers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftpl {

struct OpenSegment {
  std::uint32_t coordinate = 0;
  float begin = 0;
  float end = 0;
};

struct SegmentQuery {
  // The rows of `slopes`, `lower` and `upper` are padded with zeros to a multiple of this.
  static constexpr std::size_t kGroupSize = 8;
  static constexpr std::size_t kMaxSegmentsPerLine = 8;

  std::span<const float* const> slopes;  // in [-1, 1], and never -0
  std::array<const float*, 2> scores{};
  float margin = 0;
  std::span<const float> lower;  // above -2
  std::span<const float> upper;  // below 2
};

// The addition to the margin that covers the rounding of the kernel and of its inputs to float32.
// `magnitude` bounds the scores and the margin.
inline double bound_segment_rounding(double magnitude) { return 0x1p-19 * (1 + magnitude); }

// Appends disjoint segments. Neither they nor the returned work depend on the SIMD target.
double append_open_segments(const SegmentQuery& query, std::vector<OpenSegment>& segments);

}  // namespace ftpl
