// The envelope of lines that arrive in order of slope, in linear time, by the monotone chain
// algorithm (Andrew 1979). By duality it is also a convex hull, whose slopes are the breakpoints.
// The caller supplies the arithmetic, so it may be floating-point or exact.
#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace ftpl {

// lines()[i] is on the envelope from starts()[i] to starts()[i + 1]. The arrays never shrink, which
// makes a step faster than push_back and pop_back would.
template <typename Line, typename Position = double>
class MonotoneChain {
 public:
  std::size_t size() const { return size_; }
  std::span<const Line> lines() const { return {lines_.data(), size_}; }
  std::span<const Position> starts() const { return {starts_.data(), size_}; }

  // Removes all lines. At most `capacity` may then be appended.
  void reset(std::size_t capacity) {
    size_ = 0;
    if (capacity < starts_.size()) return;
    lines_.resize(capacity);
    starts_.resize(capacity + 1);
  }

  // Removes the lines that the next line hides, and returns its start, which is `lowest` if none
  // remains. find_crossing(line) is where the next line overtakes `line`, and
  // is_after(crossing, start) compares that with the start of the last line.
  template <typename FindCrossing, typename IsAfter>
  Position remove_hidden_lines(Position lowest, FindCrossing find_crossing, IsAfter is_after) {
    for (; size_ > 0; --size_) {
      const Position crossing = find_crossing(lines_[size_ - 1]);
      if (is_after(crossing, starts_[size_ - 1])) return crossing;
    }
    return lowest;
  }

  void append(Line line, Position start) {
    lines_[size_] = line;
    starts_[size_++] = start;
  }

  // Returns the starts followed by `end`, the end of the last line.
  std::span<Position> close(Position end) {
    starts_[size_] = end;
    return {starts_.data(), size_ + 1};
  }

 private:
  std::vector<Line> lines_;
  std::vector<Position> starts_;
  std::size_t size_ = 0;
};

// Sets hull.lines() to the indices of the lower convex hull of the points (abscissas[i],
// heights[i]), and hull.starts()[i] to the slope that enters vertex i. The abscissas increase
// strictly, and a point of height +inf is absent.
//
// Guarantee: unless a slope overflows, the slopes are exactly those of a convex function whose
// distance from the true hull is at most the returned number times the epsilon of Real times the
// largest |height|, apart from underflow.
template <typename Real>
std::size_t compute_lower_hull(std::span<const double> abscissas, std::span<const double> heights,
                               MonotoneChain<std::size_t, Real>& hull) {
  hull.reset(abscissas.size());
  std::size_t uncertain_count = 0;  // removals that rounding may have caused
  const auto is_after = [&](Real slope, Real last_slope) {
    if (hull.size() == 1 || slope > last_slope) return true;
    const Real error = 4 * std::numeric_limits<Real>::epsilon() * std::abs(slope);
    uncertain_count += last_slope - slope <= error ? 1 : 0;
    return false;
  };
  for (std::size_t i = 0; i < abscissas.size(); ++i) {
    if (heights[i] == HUGE_VAL) continue;
    const auto get_slope = [&](std::size_t last) {
      return (Real{heights[i]} - heights[last]) / (Real{abscissas[i]} - abscissas[last]);
    };
    hull.append(i, hull.remove_hidden_lines(-HUGE_VAL, get_slope, is_after));
  }
  return 16 * (1 + uncertain_count);
}

}  // namespace ftpl
