// The SIMD filter of the pair search: tests the 64 points of a tile against one point or one box.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/constants/constants.h"

namespace ftpl {

// tile[k * kTileSize + i] is coordinate k of point i for k < d, and its loss for k = d.
inline constexpr std::size_t kTileSize = 64;

struct TileScanParameters {
  std::size_t dimension = 0;
  Norm norm = Norm::kL1;
  bool by_distance = false;  // false scores pairs by slope
  double threshold = 0;      // on the score, which is a square in kL2
};

// Bounds the underflow error of a score's numerator if threshold <= 1 / kUnderflowAllowance.
inline constexpr double kUnderflowAllowance = 0x1p-500;

// Returns a mask whose bit i is set if the floating-point score of point i and `point` is at least
// the threshold. `point` is a column of a tile, with stride kTileSize.
std::uint64_t scan_against_point(const TileScanParameters& scan, const double* tile,
                                 const double* point);

// As scan_against_point, for the maximum score over a box. `box` holds the d + 1 minima of the
// coordinates and the loss, then the d + 1 maxima.
std::uint64_t scan_against_box(const TileScanParameters& scan, const double* tile,
                               const double* box);

}  // namespace ftpl
