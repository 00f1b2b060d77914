// Recognizes a domain that is a dense subset of a grid, with its points in any order.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/domain/domain.h"

namespace ftpl {

struct Lattice {
  static constexpr PointIndex kHole = ~PointIndex{0};

  std::vector<std::vector<double>> axes;    // sorted distinct values per coordinate
  std::vector<PointIndex> cells;            // row-major: point index, or kHole
  std::vector<PointIndex> boundary_points;  // points adjacent to a hole along an axis

  // Returns std::nullopt if most cells are holes or most points are boundary points.
  static std::optional<Lattice> detect(const Domain& domain);
};

}  // namespace ftpl
