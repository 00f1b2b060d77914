#include "model/domain/lattice.h"

#include <algorithm>
#include <span>

#include "base/limits.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr double kMaxCellsPerPoint = 8;

// Returns the index of the first value in `axis` that is at least x. Points are usually sorted, so
// the indices `last` and last + 1 are tried before a binary search.
std::size_t find_axis_index(const std::vector<double>& axis, double x, std::size_t last) {
  for (std::size_t j = last; j < std::min(last + 2, axis.size()); ++j) {
    if (axis[j] == x) return j;
  }
  return std::ranges::lower_bound(axis, x) - axis.begin();
}

void extend_axis(std::vector<double>& axis, std::span<const double> values) {
  std::vector<double> new_values;
  std::size_t j = 0;
  for (const double x : values) {
    j = find_axis_index(axis, x, j);
    if (j == axis.size() || axis[j] != x) new_values.push_back(x);
  }
  std::ranges::sort(new_values);
  const auto middle =
      axis.insert(axis.end(), new_values.begin(), std::ranges::unique(new_values).begin());
  std::inplace_merge(axis.begin(), middle, axis.end());
}

// Sets lattice.axes and allocates lattice.cells. The batch size doubles, so an unstructured point
// set is rejected early.
bool find_grid(const Domain& domain, Lattice& lattice) {
  lattice.axes.resize(domain.dimension());
  double cells = 1;
  for (std::size_t processed_count = 0; processed_count < domain.size();) {
    const std::size_t count = std::min(processed_count + 16, domain.size() - processed_count);
    cells = 1;
    for (std::size_t k = 0; k < domain.dimension(); ++k) {
      extend_axis(lattice.axes[k], domain.coordinate(k).subspan(processed_count, count));
      cells *= static_cast<double>(lattice.axes[k].size());
      if (cells > kMaxCellsPerPoint * static_cast<double>(domain.size())) return false;
    }
    processed_count += count;
  }
  require_memory(cells * sizeof(PointIndex), "finding G");
  lattice.cells.assign(static_cast<std::size_t>(cells), Lattice::kHole);
  return true;
}

void fill_cells(const Domain& domain, Lattice& lattice) {
  parallel_for_chunks(domain.size(), 1U << 14U, [&](std::size_t first, std::size_t count) {
    std::vector<std::size_t> axis_indices(domain.dimension());
    for (std::size_t point = first; point < first + count; ++point) {
      std::size_t cell = 0;
      for (std::size_t k = 0; k < axis_indices.size(); ++k) {
        axis_indices[k] = find_axis_index(lattice.axes[k], domain.at(point, k), axis_indices[k]);
        cell = cell * lattice.axes[k].size() + axis_indices[k];
      }
      lattice.cells[cell] = static_cast<PointIndex>(point);
    }
  });
}

void find_boundary_points(std::size_t points, Lattice& lattice) {
  const std::vector<PointIndex>& cells = lattice.cells;
  std::vector<bool> is_boundary(points);
  std::size_t stride = cells.size();
  for (const std::vector<double>& axis : lattice.axes) {
    const std::size_t outer_stride = stride;
    stride /= axis.size();
    for (std::size_t start = 0; start < cells.size(); start += outer_stride) {
      for (std::size_t i = start; i + stride < start + outer_stride; ++i) {
        const auto [point, other] = std::minmax(cells[i], cells[i + stride]);
        if (other == Lattice::kHole && point != other) is_boundary[point] = true;
      }
    }
  }
  for (PointIndex point = 0; point < points; ++point) {
    if (is_boundary[point]) lattice.boundary_points.push_back(point);
  }
}

}  // namespace

std::optional<Lattice> Lattice::detect(const Domain& domain) {
  Lattice lattice;
  if (!find_grid(domain, lattice)) return std::nullopt;
  fill_cells(domain, lattice);
  find_boundary_points(domain.size(), lattice);
  if (4 * lattice.boundary_points.size() > 3 * domain.size()) return std::nullopt;
  return lattice;
}

}  // namespace ftpl
