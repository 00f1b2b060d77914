#include "oracle/geometry/line_thresholds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ftpl {
namespace {

constexpr double kMachineEpsilon = std::numeric_limits<double>::epsilon();

}  // namespace

LineThresholds::LineThresholds(const Oracle& oracle, std::size_t axis, std::vector<double> values)
    : axis_(axis), values_(std::move(values)), starts_(values_.size() + 1) {
  const Domain& domain = oracle.domain();
  const auto candidates = oracle.candidates();
  std::vector<std::size_t> destinations;
  destinations.reserve(candidates.size());
  for (const PointIndex point : candidates) {
    const auto value = std::lower_bound(values_.begin(), values_.end(), domain.at(point, axis));
    ++starts_[destinations.emplace_back(value - values_.begin()) + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next_offsets = starts_;
  for (std::size_t& destination : destinations) destination = next_offsets[destination]++;

  const auto gather = [&](std::span<const double> all, std::vector<double>& column) {
    column.resize(candidates.size());
    double size = 0;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      column[destinations[i]] = all[candidates[i]];
      size = std::max(size, std::abs(all[candidates[i]]));
    }
    return size;
  };
  max_loss_magnitude_ = gather(oracle.losses().rounded(), losses_);
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    std::vector<double>& column = coordinates_.emplace_back();
    max_coordinate_magnitudes_.push_back(k == axis ? 0 : gather(domain.coordinate(k), column));
  }
}

double LineThresholds::work() const {
  return 30 + 15 * static_cast<double>(values_.size()) +
         0.4 * static_cast<double>(losses_.size() * (coordinates_.size() + 1));
}

double LineThresholds::compute_min_objectives(std::span<const double> sigma, Line& line) const {
  line.objectives = losses_;
  double* objectives = line.objectives.data();
  double size = max_loss_magnitude_;
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    if (k == axis_) continue;
    const double weight = sigma[k];
    const double* column = coordinates_[k].data();
    size += std::abs(weight) * max_coordinate_magnitudes_[k];
#pragma omp simd
    for (std::size_t i = 0; i < losses_.size(); ++i) objectives[i] -= weight * column[i];
  }
  line.heights.resize(values_.size());
  for (std::size_t v = 0; v < values_.size(); ++v) {
    double minimum = HUGE_VAL;
#pragma omp simd reduction(min : minimum)
    for (std::size_t i = starts_[v]; i < starts_[v + 1]; ++i)
      minimum = objectives[i] < minimum ? objectives[i] : minimum;
    line.heights[v] = minimum;
  }
  return size;
}

// The threshold between two values is the slope of the lower convex envelope of the heights there.
// The computed slopes are exactly those of a convex function within `error` of that envelope. Both
// are linear between adjacent values, so the slopes differ by at most 2 * error / spacing.
void LineThresholds::find(std::span<const double> sigma, Line& line) const {
  line.thresholds.assign(values_.size() - 1, {-HUGE_VAL, HUGE_VAL});
  const double size = compute_min_objectives(sigma, line);
  const double width = values_.back() - values_.front();
  if (!(size < 1e300 && width < 1e300)) return;
  const std::size_t roundings = sigma.size() + compute_lower_hull(values_, line.heights, line.hull);
  const std::span<const std::size_t> vertices = line.hull.lines();
  const auto slopes = line.hull.starts().subspan(1);
  if (!std::all_of(slopes.begin(), slopes.end(), [](double s) { return std::abs(s) < 1e300; }))
    return;
  const double error = static_cast<double>(roundings) *
                       (kMachineEpsilon * size + std::numeric_limits<double>::min() * (1 + width));

  double lower_bound_so_far = -HUGE_VAL;
  std::size_t edge = 0;
  for (std::size_t v = 0; v + 1 < values_.size(); ++v) {
    Interval& threshold = line.thresholds[v];
    if (v < vertices.front()) {
      threshold = Interval::point(-HUGE_VAL);
    } else if (v >= vertices.back()) {
      threshold = Interval::point(HUGE_VAL);
    } else {
      edge += v >= vertices[edge + 1] ? 1 : 0;
      const double slope_error = 2 * error / (values_[v + 1] - values_[v]);
      lower_bound_so_far = std::max(lower_bound_so_far, slopes[edge] - slope_error);
      threshold = {lower_bound_so_far, slopes[edge] + slope_error};
    }
  }
  for (std::size_t v = line.thresholds.size(); v-- > 1;) {
    line.thresholds[v - 1].upper = std::min(line.thresholds[v - 1].upper, line.thresholds[v].upper);
  }
}

}  // namespace ftpl
