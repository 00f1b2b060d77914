#include "model/domain/domain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>

#include "base/error.h"
#include "base/limits.h"
#include "model/domain/pair_geometry.h"
#include "model/domain/shapes.h"
#include "runtime/large_vector.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr std::size_t kRowsPerCheck = 1024;

// Rows in strict lexicographic order are distinct, so they need no duplicate search.
template <typename Order>
bool are_rows_ordered(const Matrix& points, Order order) {
  for (std::size_t i = 1; i < points.rows; ++i) {
    if (i % kRowsPerCheck == 0) Cancellation::check();
    if (!std::ranges::lexicographical_compare(points.row(i - 1), points.row(i), order))
      return false;
  }
  return true;
}

std::uint64_t hash_row(std::span<const double> row) {
  std::uint64_t hash = 0;
  for (const double x : row) hash = hash * 1'000'003 + std::hash<double>{}(x);
  return hash;
}

// Detects duplicates with a linear-probing hash table, which may be far larger than the caches.
// Slots are prefetched in batches. Each stores hash bits above its point index, which avoids most
// row comparisons.
void require_distinct_rows(const Domain& domain, const Matrix& points) {
  constexpr PointIndex kEmptySlot = ~PointIndex{0};
  constexpr PointIndex kPointMask = std::bit_ceil(kMaxPoints + 1) - 1;
  std::vector<PointIndex> slots(std::bit_ceil(2 * points.rows), kEmptySlot);
  const std::size_t slot_mask = slots.size() - 1;
  std::array<std::uint64_t, 32> hashes{};
  for (PointIndex i = 0; i < points.rows; ++i) {
    if (i % kRowsPerCheck == 0) Cancellation::check();
    for (std::size_t j = 0; i % hashes.size() == 0 && j < std::min(hashes.size(), points.rows - i);
         ++j) {
      hashes[j] = hash_row(points.row(i + j));
      __builtin_prefetch(&slots[hashes[j] & slot_mask]);
    }
    const std::uint64_t hash = hashes[i % hashes.size()];
    const PointIndex hash_tag = static_cast<PointIndex>(hash >> 32U) & ~kPointMask;
    std::size_t slot = hash & slot_mask;
    for (; slots[slot] != kEmptySlot; slot = (slot + 1) & slot_mask) {
      const PointIndex other = slots[slot] ^ hash_tag;
      if (other <= kPointMask && std::ranges::equal(points.row(other), points.row(i))) {
        throw_input_error(
            "{} repeats point {}: the points of a domain must be distinct (indices start at 0)",
            describe_point(domain, i), other);
      }
    }
    slots[slot] = hash_tag | i;
  }
}

// Returns the axes if the lexicographically sorted points form a full grid, and otherwise none.
std::vector<std::vector<double>> detect_grid_axes(const Matrix& coordinates) {
  std::vector<std::vector<double>> axes(coordinates.rows);
  std::size_t stride = 1;
  for (std::size_t k = coordinates.rows; k-- > 0;) {
    Cancellation::check();
    const auto values = coordinates.row(k);
    std::vector<double>& axis = axes[k];
    for (std::size_t i = 0; i < values.size() && (i == 0 || values[i] > axis.back()); i += stride) {
      axis.push_back(values[i]);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] != axis[i / stride % axis.size()]) return {};
    }
    stride *= axis.size();
  }
  if (stride != coordinates.columns) return {};
  return axes;
}

void validate_coordinate(double value, std::size_t point, std::size_t k) {
  if (!(std::abs(value) <= kMaxCoordinate)) {
    throw_input_error(
        "coordinate {} of point {} is {}: expected a finite number, at most {} in magnitude", k + 1,
        point, value, kMaxCoordinate);
  }
}

double predict_domain_bytes(double points, std::size_t dimension, std::size_t copies) {
  // Doubles per point besides its coordinates: one loss, and two exact sums with their rounded
  // values.
  constexpr double kWorkingDoubles = 9;
  return 8 * points * (static_cast<double>(copies * dimension) + kWorkingDoubles);
}

}  // namespace

bool does_domain_fit(double points, std::size_t dimension, std::size_t copies) {
  return points <= kMaxPoints &&
         predict_domain_bytes(points, dimension, copies) <= get_available_memory();
}

void check_memory_for_domain(double points, std::size_t dimension, std::size_t copies) {
  if (dimension < 1 || dimension > kMaxDimension) {
    throw_input_error("the domain has {} dimensions: expected 1 to {}", dimension, kMaxDimension);
  }
  if (points < 1) throw_input_error("the domain has no points");
  if (points > kMaxPoints) {
    throw_input_error("the domain has {} points, exceeding the limit of {}",
                      std::isinf(points) ? "more than 1e308" : fmt::format("{:.10g}", points),
                      kMaxPoints);
  }
  require_memory(predict_domain_bytes(points, dimension, copies),
                 fmt::format("a domain of {} points in {} dimensions", points, dimension));
}

Domain::Domain()
    : pair_geometry_(std::make_shared<PairGeometry>()),
      exact_coordinates_(make_exact_coordinates(Notation::kBinary)) {}

Domain::Domain(const Matrix& points) : Domain() {
  check_memory_for_domain(static_cast<double>(points.rows), points.columns);
  coordinates_ = {points.columns, points.rows, {}};
  grow_cancellably(coordinates_.values, points.values.size());
  parallel_for_chunks(size(), 4096, [&](std::size_t first, std::size_t count) {
    for (std::size_t k = 0; k < dimension(); ++k) {
      for (std::size_t i = first; i < first + count; ++i) {
        validate_coordinate(points.row(i)[k], i, k);
        coordinates_.row(k)[i] = points.row(i)[k];
      }
    }
  });
  for (std::size_t k = 0; k < dimension(); ++k) {
    Cancellation::check();
    const auto [minimum, maximum] = std::ranges::minmax(coordinate(k));
    box_.push_back({minimum, maximum});
  }
  if (are_rows_ordered(points, std::less())) {
    axes_ = detect_grid_axes(coordinates_);
  } else if (!are_rows_ordered(points, std::greater())) {
    require_distinct_rows(*this, points);
  }
}

Domain Domain::grid(std::vector<std::vector<double>> axes) {
  double points = 1;
  for (const auto& axis : axes) points *= static_cast<double>(axis.size());
  check_memory_for_domain(points, axes.size());

  Domain domain;
  Matrix& coordinates = domain.coordinates_;
  coordinates = {axes.size(), static_cast<std::size_t>(points), {}};
  coordinates.values.reserve(coordinates.rows * coordinates.columns);
  std::size_t stride = coordinates.columns;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    Cancellation::check();
    const std::vector<double>& axis = axes[k];
    stride /= axis.size();
    for (std::size_t i = 0; i < axis.size(); ++i) validate_coordinate(axis[i], i * stride, k);
    require_increasing_axis(axis, k);
    domain.box_.push_back({axis.front(), axis.back()});
    for (std::size_t offset = 0; offset < coordinates.columns; offset += stride * axis.size()) {
      for (const double x : axis) coordinates.values.insert(coordinates.values.end(), stride, x);
    }
  }
  domain.axes_ = std::move(axes);
  return domain;
}

std::string describe_point(const Domain& domain, std::size_t point) {
  constexpr std::size_t kMaxPrintedCoordinates = 8;
  std::vector<double> printed(std::min(kMaxPrintedCoordinates, domain.dimension()));
  for (std::size_t k = 0; k < printed.size(); ++k) printed[k] = domain.at(point, k);
  return fmt::format("point {} (w = [{}{}])", point, fmt::join(printed, ", "),
                     domain.dimension() > kMaxPrintedCoordinates ? ", ..." : "");
}

std::vector<double> get_point_coordinates(const Domain& domain, std::size_t point) {
  std::vector<double> coordinates(domain.dimension());
  for (std::size_t k = 0; k < coordinates.size(); ++k) coordinates[k] = domain.at(point, k);
  return coordinates;
}

}  // namespace ftpl
