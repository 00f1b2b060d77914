// Factories for parametric domains: grids, masked grids and k-subsets.
#pragma once

#include <cstddef>
#include <vector>

#include "formula/formula.h"
#include "model/domain/domain.h"

namespace ftpl {

struct Axis {
  double lower = 0;
  double upper = 0;
  std::size_t size = 0;  // ignored if lower == upper
  // Null if the endpoint is the shortest decimal of its double.
  std::shared_ptr<const ExactReal> exact_lower{};
  std::shared_ptr<const ExactReal> exact_upper{};

  bool operator==(const Axis&) const = default;
};

struct LevelAxis;

// Whether check_memory_for_domain accepts so many points.
bool does_domain_fit(double points, std::size_t dimension, std::size_t copies);

double count_grid_points(const std::vector<Axis>& axes);

Domain make_uniform_grid(const std::vector<Axis>& axes);

// The axes of the same grid as a structured domain.
std::vector<std::shared_ptr<const LevelAxis>> make_level_axes(const std::vector<Axis>& axes);

// Throws InputError unless the `values` of coordinate k are strictly increasing.
void require_increasing_axis(std::span<const double> values, std::size_t k);

// The grid points at which `where`, a formula in the coordinates, is nonzero, in grid order.
Domain make_masked_grid(const std::vector<Axis>& axes, const Formula& where);

// The binomial coefficient. Exact for every count that a domain can have.
double count_subsets(std::size_t dimension, std::size_t ones);

// All 0/1 vectors with `ones` ones, in decreasing lexicographic order: 1100, 1010, ...
Domain subsets(std::size_t dimension, std::size_t ones);

// Whether point i is unit vector i, for each i up to the dimension.
bool is_unit_vectors(const Domain& domain);

}  // namespace ftpl
