#include "model/domain/point_finder.h"

#include <algorithm>
#include <cmath>

#include "montecarlo/random_stream.h"

namespace ftpl {

// A random direction gives the points of a grid distinct projections.
PointFinder::PointFinder(const Domain& domain)
    : domain_(domain), direction_(domain.dimension()), projections_(domain.size()) {
  RandomStream(0, "point finder").fill(0, direction_.size(), direction_);
  for (PointIndex i = 0; i < projections_.size(); ++i) {
    projections_[i].second = i;
    for (std::size_t k = 0; k < direction_.size(); ++k) {
      projections_[i].first += direction_[k] * normalize_coordinate(domain.at(i, k), k);
    }
  }
  std::ranges::sort(projections_);
}

double PointFinder::normalize_coordinate(double value, std::size_t k) const {
  const Interval side = domain_.box()[k];
  return (value - side.lower) / (side.width() > 0 ? side.width() : 1);
}

std::optional<PointIndex> PointFinder::find(std::span<const double> point) const {
  double projection = 0;
  for (std::size_t k = 0; k < point.size(); ++k)
    projection += direction_[k] * normalize_coordinate(point[k], k);
  const double search_radius = kTolerance * static_cast<double>(point.size());

  std::optional<PointIndex> nearest;
  double min_distance = kTolerance;
  for (auto candidate = std::ranges::lower_bound(
           projections_, std::pair(projection - search_radius, PointIndex{0}));
       candidate != projections_.end() && candidate->first <= projection + search_radius;
       ++candidate) {
    double distance = 0;
    bool is_equal = true;  // scaling may round two close points to one
    for (std::size_t k = 0; k < point.size() && distance <= min_distance; ++k) {
      const double coordinate = domain_.at(candidate->second, k);
      distance = std::max(distance, std::abs(normalize_coordinate(point[k], k) -
                                             normalize_coordinate(coordinate, k)));
      is_equal &= coordinate == point[k];
    }
    if (is_equal) return candidate->second;
    if (distance > min_distance) continue;
    min_distance = distance;
    nearest = candidate->second;
  }
  return nearest;
}

}  // namespace ftpl
