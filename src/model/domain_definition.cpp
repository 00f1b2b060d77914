#include "model/domain_definition.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "combinatorial/solution_set.h"
#include "model/domain/exact_coordinates.h"
#include "model/domain/shapes.h"
#include "runtime/cancellation.h"
#include "runtime/large_vector.h"

namespace ftpl {
namespace {

// Where the points can be counted only by listing them, this limits points times dimension, so that
// a refusal is quick.
constexpr double kMaxUncountedCoordinates = 1 << 24;
// The solutions, the matrix of points and the domain.
constexpr std::size_t kListingCopyCount = 3;

std::unique_ptr<const CombinatorialSolver> make_linear_solver(const StructuredDomain& domain) {
  return domain.make_solver(CostLayout(domain.dimension())).value();
}

std::optional<double> count_members(const SolutionSet& solutions, double max_count) {
  const SolutionCount count = solutions.count_solutions();
  const double known_count = to_double(Rational(count.count));
  if (!count.is_lower_bound) return known_count;
  if (known_count > max_count) return std::nullopt;
  const auto members = solutions.list_solutions(static_cast<std::size_t>(max_count));
  return members ? std::optional(static_cast<double>(members->size())) : std::nullopt;
}

double get_max_uncounted_points(const StructuredDomain& domain) {
  return std::floor(kMaxUncountedCoordinates / static_cast<double>(domain.dimension()));
}

std::shared_ptr<const ExactCoordinates> make_level_coordinates(const StructuredDomain& domain) {
  auto coordinates = std::make_shared<ExactCoordinates>();
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const auto& [lower, step, values] = domain.get_axis(k);
    const ExactReal upper = lower + step * ExactReal(static_cast<double>(values.size() - 1));
    coordinates->axes.push_back(
        make_exact_axis(lower, upper, values.size(), {values.front(), values.back()}));
  }
  return coordinates;
}

Domain list_structure_points(const StructuredDomain& structure, double min_point_count) {
  if (min_point_count > kMaxPoints) {
    throw_input_error("the domain has at least {:.3g} points, exceeding the limit of {}",
                      std::min(min_point_count, 1e308), kMaxPoints);
  }
  const auto solver = make_linear_solver(structure);
  const SolutionSet& solutions = solver->get_solutions();
  const double max_uncounted = get_max_uncounted_points(structure);
  const std::optional<double> count = count_members(solutions, max_uncounted);
  if (!count) {
    throw_input_error("the domain has more than {} points, the limit for {}", max_uncounted,
                      structure.describe());
  }
  check_memory_for_domain(*count, structure.dimension(), kListingCopyCount);
  Matrix points{static_cast<std::size_t>(*count), structure.dimension(), {}};
  grow_cancellably(points.values, points.rows * points.columns);
  const auto members = solutions.list_solutions(points.rows).value_or(std::vector<Solution>{});
  for (std::size_t i = 0; i < points.rows; ++i) {
    Cancellation::check();
    std::ranges::copy(structure.get_point(members.at(i)), points.row(i).begin());
  }
  Domain domain(points);
  domain.set_exact_coordinates(make_level_coordinates(structure));
  return domain;
}

}  // namespace

bool DomainDefinition::can_enumerate() const {
  return does_domain_fit(count_points(kMaxPoints).value_or(HUGE_VAL), dimension, copy_count);
}

DomainDefinition define_structured_domain(const StructuredDomainPointer& structure,
                                          double min_point_count) {
  return {
      structure->dimension(),
      [structure, min_point_count](double max_count) -> std::optional<double> {
        if (min_point_count > max_count) return std::nullopt;
        return count_members(make_linear_solver(*structure)->get_solutions(),
                             std::min(max_count, get_max_uncounted_points(*structure)));
      },
      [structure, min_point_count] { return list_structure_points(*structure, min_point_count); },
      [structure] { return structure; },
      0,
      kListingCopyCount};
}

}  // namespace ftpl
