#include "model/domain/shapes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/error.h"
#include "base/limits.h"
#include "combinatorial/structured_domain.h"
#include "model/domain/exact_coordinates.h"
#include "model/domain/nearest_double.h"
#include "runtime/large_vector.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

using AxisValues = std::vector<std::vector<double>>;

std::array<ExactReal, 2> get_exact_ends(const Axis& axis) {
  return {axis.exact_lower ? *axis.exact_lower : to_exact(axis.lower, Notation::kDecimal),
          axis.exact_upper ? *axis.exact_upper : to_exact(axis.upper, Notation::kDecimal)};
}

std::shared_ptr<const ExactCoordinates> make_grid_coordinates(const std::vector<Axis>& axes,
                                                              const AxisValues& values) {
  auto coordinates = std::make_shared<ExactCoordinates>();
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const auto [lower, upper] = get_exact_ends(axes[k]);
    coordinates->axes.push_back(
        make_exact_axis(lower, upper, values[k].size(), {values[k].front(), values[k].back()}));
  }
  return coordinates;
}

std::vector<double> compute_coordinate_values(const Axis& axis, std::size_t k) {
  const auto [lower, upper, size] = std::tuple(axis.lower, axis.upper, axis.size);
  if (lower > upper || (lower < upper && size < 2)) {
    throw_input_error(
        "coordinate {} runs from {} to {} with size {}: expected lower < upper and a size of 2 "
        "or more, or lower = upper",
        k + 1, lower, upper, size);
  }
  const auto [first, last] = get_exact_ends(axis);
  return lower == upper ? std::vector{lower} : make_uniform_axis(first, last, size);
}

AxisValues compute_axis_values(const std::vector<Axis>& axes) {
  AxisValues values;
  for (const Axis& axis : axes) values.push_back(compute_coordinate_values(axis, values.size()));
  return values;
}

// Returns the grid points [first, first + count), with one row per coordinate.
Matrix make_grid_block(const AxisValues& axes, std::size_t first, std::size_t count) {
  Matrix block{axes.size(), count, std::vector<double>(axes.size() * count)};
  std::size_t stride = 1;
  for (std::size_t k = axes.size(); k-- > 0; stride *= axes[k].size()) {
    std::size_t step = first / stride % axes[k].size();
    std::size_t remaining_count = stride - first % stride;
    for (double& x : block.row(k)) {
      x = axes[k][step];
      if (--remaining_count > 0) continue;
      remaining_count = stride;
      step = step + 1 == axes[k].size() ? 0 : step + 1;
    }
  }
  return block;
}

std::vector<double> copy_block_column(const Matrix& block, std::size_t i) {
  std::vector<double> point(block.rows);
  for (std::size_t k = 0; k < block.rows; ++k) point[k] = block.row(k)[i];
  return point;
}

// The memory check counts two copies: this matrix and the domain's transposed one.
Matrix allocate_points(double count, std::size_t dimension) {
  check_memory_for_domain(count, dimension, 2);
  const auto rows = static_cast<std::size_t>(count);
  Matrix points{rows, dimension, {}};
  grow_cancellably(points.values, rows * dimension);
  return points;
}

}  // namespace

double count_grid_points(const std::vector<Axis>& axes) {
  double points = 1;
  for (const Axis& axis : axes) {
    if (axis.lower != axis.upper) points *= static_cast<double>(axis.size);
  }
  return points;
}

std::vector<std::shared_ptr<const LevelAxis>> make_level_axes(const std::vector<Axis>& axes) {
  const auto repeats_previous = [&](std::size_t k) { return k > 0 && axes[k] == axes[k - 1]; };
  double value_count = 0;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (!repeats_previous(k)) value_count += count_grid_points({axes[k]});
  }
  require_memory(8 * value_count, "the grid");
  std::vector<std::shared_ptr<const LevelAxis>> level_axes(axes.size());
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (repeats_previous(k)) {
      level_axes[k] = level_axes[k - 1];
      continue;
    }
    std::vector<double> values = compute_coordinate_values(axes[k], k);
    require_increasing_axis(values, k);
    const auto [lower, upper] = get_exact_ends(axes[k]);
    const ExactAxis exact =
        make_exact_axis(lower, upper, values.size(), {values.front(), values.back()});
    level_axes[k] = std::make_shared<LevelAxis>(exact.lower, exact.step, std::move(values));
  }
  return level_axes;
}

Domain make_uniform_grid(const std::vector<Axis>& axes) {
  check_memory_for_domain(count_grid_points(axes), axes.size());
  Domain domain = Domain::grid(compute_axis_values(axes));
  domain.set_exact_coordinates(make_grid_coordinates(axes, domain.axes()));
  return domain;
}

void require_increasing_axis(std::span<const double> values, std::size_t k) {
  const auto previous = std::ranges::adjacent_find(values, std::greater_equal());
  if (previous == values.end()) return;
  throw_input_error(
      "coordinate {} of the grid has {} after {}: expected distinct, increasing doubles", k + 1,
      previous[1], previous[0]);
}

Domain make_masked_grid(const std::vector<Axis>& axes, const Formula& where) {
  if (count_grid_points(axes) > kMaxPoints) {
    throw_input_error("the grid has {:.10g} points before masking, exceeding the limit of {}",
                      count_grid_points(axes), kMaxPoints);
  }
  const auto total = static_cast<std::size_t>(count_grid_points(axes));
  const std::size_t max_axis_size = std::ranges::max(axes, {}, &Axis::size).size;
  require_memory(static_cast<double>(total + 8 * std::min(max_axis_size, total)), "the grid");
  const AxisValues values = compute_axis_values(axes);
  const auto coordinates = make_grid_coordinates(axes, values);
  std::vector<ExactVariable> meanings;
  for (const ExactAxis& axis : coordinates->axes) {
    meanings.push_back(
        {[&axis] { return axis.bound; }, [&axis](double value) { return axis.to_exact(value); }});
  }
  // Comparing with 0 makes the mask a branch, which RobustFormula decides exactly.
  const RobustFormula mask(Formula(fmt::format("({}) != 0", where.text()), where.get_symbols()),
                           std::move(meanings));

  constexpr std::size_t kChunkSize = 1024;
  std::vector<char> is_selected(total);
  std::vector<std::size_t> chunk_offsets(total / kChunkSize + 2);
  parallel_for_chunks(total, kChunkSize, [&](std::size_t first, std::size_t count) {
    const Matrix block = make_grid_block(values, first, count);
    std::vector<Argument> arguments;
    for (std::size_t k = 0; k < block.rows; ++k) arguments.push_back(block.row(k));
    std::vector<double> mask_values(count);
    mask.evaluate(arguments, mask_values);
    for (std::size_t i = 0; i < count; ++i) {
      if (std::isnan(mask_values[i])) {
        throw_input_error("{} is undefined at [{}]", where.text(),
                          fmt::join(copy_block_column(block, i), ", "));
      }
      is_selected[first + i] = mask_values[i] != 0 ? 1 : 0;
      chunk_offsets[first / kChunkSize + 1] += is_selected[first + i];
    }
  });
  if (mask.has_undecided_branch()) {
    throw_input_error(
        "{} compares irrational numbers that agree up to rounding at some grid point; expected a "
        "margin, such as 1e-9, on one side",
        where.text());
  }
  std::partial_sum(chunk_offsets.begin(), chunk_offsets.end(), chunk_offsets.begin());
  if (chunk_offsets.back() == 0)
    throw_input_error("{} holds at none of the grid's {} points", where.text(), total);

  Matrix points = allocate_points(static_cast<double>(chunk_offsets.back()), axes.size());
  parallel_for_chunks(total, kChunkSize, [&](std::size_t first, std::size_t count) {
    const Matrix block = make_grid_block(values, first, count);
    for (std::size_t i = 0, row = chunk_offsets[first / kChunkSize]; i < count; ++i) {
      if (is_selected[first + i] == 0) continue;
      for (std::size_t k = 0; k < block.rows; ++k) points.row(row)[k] = block.row(k)[i];
      ++row;
    }
  });
  Domain domain(points);
  domain.set_exact_coordinates(coordinates);
  return domain;
}

double count_subsets(std::size_t dimension, std::size_t ones) {
  double count = 1;
  for (std::size_t i = 0; i < std::min(ones, dimension - ones); ++i) {
    count = count * static_cast<double>(dimension - i) / static_cast<double>(i + 1);
  }
  return count;
}

Domain subsets(std::size_t dimension, std::size_t ones) {
  Matrix points = allocate_points(count_subsets(dimension, ones), dimension);
  std::vector<double> point(dimension);
  std::fill_n(point.begin(), ones, 1);
  for (std::size_t i = 0; i < points.rows; ++i) {
    Cancellation::check();
    std::ranges::copy(point, points.row(i).begin());
    std::ranges::prev_permutation(point);
  }
  return Domain(points);
}

bool is_unit_vectors(const Domain& domain) {
  if (domain.size() != domain.dimension()) return false;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    for (std::size_t i = 0; i < domain.size(); ++i) {
      if (domain.at(i, k) != (i == k ? 1 : 0)) return false;
    }
  }
  return true;
}

}  // namespace ftpl
