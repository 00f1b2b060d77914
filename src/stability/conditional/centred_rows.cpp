#include "stability/conditional/centred_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace ftpl {

CentredRows::CentredRows(const StratumGeometry& geometry, const Stratum& root)
    : row_size_(root.box.size() + 2),
      rows_(root.points.size() * row_size_ + DominanceFilter::kMaxVectorLanes),
      row_of_(geometry.domain().size()) {
  std::vector<double> centres;
  for (const Interval& extent : root.extent) {
    centres.push_back(std::midpoint(extent.lower, extent.upper));
    half_widths_.push_back(std::max(extent.upper - centres.back(), centres.back() - extent.lower));
  }
  for (PointIndex slot = 0; slot < root.points.size(); ++slot) {
    const PointIndex point = root.points[slot];
    row_of_[point] = slot;
    double* row = &rows_[slot * row_size_];
    row[0] = geometry.losses().at(0, point);
    row[1] = geometry.losses().at(1, point);
    for (std::size_t k = 0; k < centres.size(); ++k) {
      row[k + 2] = geometry.domain().at(point, k) - centres[k];
    }
  }
}

double CentredRows::score_error(std::span<const PointIndex> points,
                                std::span<const double> sizes) const {
  double size = 0;
  for (const PointIndex point : points) {
    size = std::max({size, std::abs((*this)[point][0]), std::abs((*this)[point][1])});
  }
  for (std::size_t k = 0; k < sizes.size(); ++k) size += 4 * sizes[k] * half_widths_[k];
  return static_cast<double>(sizes.size() + 24) * 0x1p-52 * size +
         std::numeric_limits<double>::min();
}

}  // namespace ftpl
