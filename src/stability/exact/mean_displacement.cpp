#include "stability/exact/mean_displacement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ftpl {
namespace {

Interval count_to_interval(std::size_t count) {
  return Interval::point(static_cast<double>(count));
}

Interval enclose_distance(double a, double b) {
  return Interval::point(std::max(a, b)) - Interval::point(std::min(a, b));
}

// Sum of |a - b| over all pairs: each gap between adjacent values counts once per pair that spans
// it.
Interval sum_pairwise_distances(std::span<const double> values, std::span<const PointIndex> before,
                                std::span<const PointIndex> after) {
  std::vector<std::pair<double, bool>> entries;
  entries.reserve(before.size() + after.size());
  for (const PointIndex point : before) entries.emplace_back(values[point], true);
  for (const PointIndex point : after) entries.emplace_back(values[point], false);
  std::sort(entries.begin(), entries.end());
  Interval sum;
  std::size_t before_below = 0;
  std::size_t after_below = 0;
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    ++(entries[i].second ? before_below : after_below);
    if (entries[i].first == entries[i + 1].first) continue;
    const Interval spanning =
        count_to_interval(before_below) * count_to_interval(after.size() - after_below) +
        count_to_interval(after_below) * count_to_interval(before.size() - before_below);
    sum = sum + spanning * enclose_distance(entries[i].first, entries[i + 1].first);
  }
  return sum;
}

Interval enclose_mean_value(std::span<const double> values, std::span<const PointIndex> points) {
  Interval sum;
  for (const PointIndex point : points) sum = sum + Interval::point(values[point]);
  return sum / count_to_interval(points.size());
}

Interval count_pairs(std::span<const PointIndex> before, std::span<const PointIndex> after) {
  return count_to_interval(before.size()) * count_to_interval(after.size());
}

// `norm` is Measure::kL2 or Measure::kLinf.
Interval enclose_norm_distance(const Domain& domain, Measure norm, PointIndex from, PointIndex to) {
  Interval max_length;
  Interval squares;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const Interval length = enclose_distance(domain.at(from, k), domain.at(to, k));
    max_length = {std::max(max_length.lower, length.lower),
                  std::max(max_length.upper, length.upper)};
    if (norm == Measure::kL2) squares = squares + length * length;
  }
  return norm == Measure::kL2 ? sqrt(squares) : max_length;
}

}  // namespace

Interval enclose_mean_distance(std::span<const double> values, std::span<const PointIndex> before,
                               std::span<const PointIndex> after) {
  if (before.size() == 1 && after.size() == 1)
    return enclose_distance(values[before[0]], values[after[0]]);
  return sum_pairwise_distances(values, before, after) / count_pairs(before, after);
}

Interval enclose_mean_difference(std::span<const double> values, std::span<const PointIndex> before,
                                 std::span<const PointIndex> after) {
  return enclose_mean_value(values, before) - enclose_mean_value(values, after);
}

Interval enclose_switch_probability(std::span<const PointIndex> before,
                                    std::span<const PointIndex> after) {
  const auto shared = std::ranges::count_if(
      before, [&](PointIndex point) { return std::ranges::binary_search(after, point); });
  const Interval pairs = count_pairs(before, after);
  return (pairs - count_to_interval(static_cast<std::size_t>(shared))) / pairs;
}

std::vector<Interval> compute_mean_displacement(const Round& round, Measure measure,
                                                std::span<const PointIndex> before,
                                                std::span<const PointIndex> after) {
  const Domain& domain = *round.domain;
  std::vector<Interval> means(domain.dimension() + 1);
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    means[k + 1] = enclose_mean_distance(domain.coordinate(k), before, after);
  }
  if (measure == Measure::kL1) {
    means[0] = std::accumulate(means.begin() + 1, means.end(), Interval{});
  } else if (measure == Measure::kLoss) {
    means[0] = enclose_mean_difference(round.loss, before, after);
  } else if (measure == Measure::kSwitch) {
    means[0] = enclose_switch_probability(before, after);
  } else {
    for (const PointIndex from : before) {
      for (const PointIndex to : after)
        means[0] = means[0] + enclose_norm_distance(domain, measure, from, to);
    }
    means[0] = means[0] / count_pairs(before, after);
  }
  return means;
}

double predict_mean_displacement_work(std::size_t dimension, Measure measure, std::size_t before,
                                      std::size_t after) {
  const bool by_pairs = measure == Measure::kL2 || measure == Measure::kLinf;
  return 50.0 * static_cast<double>(dimension) *
         static_cast<double>(before + after + (by_pairs ? before * after : 0));
}

}  // namespace ftpl
