// Looks up a point of a domain by approximate coordinates, such as those from a user's solver.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "model/domain/domain.h"

namespace ftpl {

class PointFinder {
 public:
  // Relative to the width of each coordinate. Covers a grid computed in float32.
  static constexpr double kTolerance = 1e-6;

  // The domain must outlive this.
  explicit PointFinder(const Domain& domain);

  // Returns the nearest point that is within kTolerance in every coordinate.
  std::optional<PointIndex> find(std::span<const double> point) const;

 private:
  // Maps coordinate k from the domain's bounding box to [0, 1].
  double normalize_coordinate(double value, std::size_t k) const;

  const Domain& domain_;
  std::vector<double> direction_;                           // positive, with a sum of at most d
  std::vector<std::pair<double, PointIndex>> projections_;  // sorted
};

}  // namespace ftpl
