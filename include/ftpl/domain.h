// The domain W: a finite set of distinct points in R^d, stored by coordinate (structure of arrays).
// Point and coordinate indices are zero-based.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "ftpl/interval.h"
#include "ftpl/matrix.h"

namespace ftpl {

using PointIndex = std::uint32_t;

struct PairGeometry;
struct ExactCoordinates;

class Domain {
 public:
  // `points` has one row per point. Throws InputError for an empty set, a duplicate point or a
  // non-finite coordinate.
  explicit Domain(const Matrix& points);
  // The Cartesian product of strictly increasing axes. The last coordinate varies fastest.
  static Domain grid(std::vector<std::vector<double>> axes);

  std::size_t dimension() const { return coordinates_.rows; }
  std::size_t size() const { return coordinates_.columns; }
  // Coordinate k of every point.
  std::span<const double> coordinate(std::size_t k) const { return coordinates_.row(k); }
  double at(std::size_t point, std::size_t k) const { return coordinates_.row(k)[point]; }
  // The bounding box: the minimum and maximum of each coordinate.
  const std::vector<Interval>& box() const { return box_; }
  // Empty unless W is a full grid.
  const std::vector<std::vector<double>>& axes() const { return axes_; }
  // The loss-independent cache of the search for G, shared by all rounds.
  PairGeometry& pair_geometry() const { return *pair_geometry_; }
  // The exact values of the coordinates; by default, the doubles. See exact_coordinates.h.
  const ExactCoordinates& get_exact_coordinates() const { return *exact_coordinates_; }
  void set_exact_coordinates(std::shared_ptr<const ExactCoordinates> exact_coordinates) {
    exact_coordinates_ = std::move(exact_coordinates);
  }

 private:
  Domain();

  Matrix coordinates_;
  std::vector<Interval> box_;
  std::vector<std::vector<double>> axes_;
  std::shared_ptr<PairGeometry> pair_geometry_;
  std::shared_ptr<const ExactCoordinates> exact_coordinates_;
};

}  // namespace ftpl
