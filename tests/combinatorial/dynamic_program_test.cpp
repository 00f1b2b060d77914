// The dynamic programs at sizes beyond brute force in rationals.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "combinatorial/domains.h"
#include "combinatorial/parametric_conformance.h"
#include "combinatorial/solution_set.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

struct ProgramInstance {
  StructuredDomainPointer domain;
  CostLayout layout;
};

std::vector<double> draw_uniform_values(std::size_t count, double magnitude,
                                        std::mt19937_64& generator) {
  std::vector<double> values(count);
  for (double& value : values) {
    value = std::uniform_real_distribution(-magnitude, magnitude)(generator);
  }
  return values;
}

// Each coordinate is coupled with the `width` before it, in one factor, and with get_parent(k).
ProgramInstance make_coupled_grid(std::size_t dimension, Level level_count, std::size_t width,
                                  std::size_t (*get_parent)(std::size_t) = nullptr) {
  CostLayout layout(dimension);
  for (std::size_t k = width; k < dimension; ++k) {
    std::vector<std::size_t> scope(width + 1);
    std::iota(scope.begin(), scope.end(), k - width);
    layout.add_factor(scope, std::vector(width + 1, level_count));
    if (get_parent != nullptr && get_parent(k) + width < k) {
      layout.add_factor({get_parent(k), k}, {level_count, level_count});
    }
  }
  return {make_grid_domain(std::vector(dimension, make_level_axis(0, 1, level_count))), layout};
}

ProgramInstance make_allocation(std::size_t dimension, Level resolution) {
  ProgramInstance instance{make_composition_domain(dimension, resolution), CostLayout(dimension)};
  for (std::size_t k = 1; k < dimension; ++k) instance.layout.add_factor({k}, {resolution + 1});
  return instance;
}

std::vector<ProgramInstance> make_program_instances() {
  Graph graph{std::vector<std::string>(30)};
  for (std::size_t node = 1; node < 30; ++node) {
    graph.edges.push_back({node - 1, node});
    graph.edges.push_back({node - 1 - node * node % 23 % node, node});
  }
  const auto get_tree_parent = [](std::size_t k) { return k / 2; };
  const auto get_hub = [](std::size_t) { return std::size_t{0}; };
  return {make_coupled_grid(9, 5, 1),
          make_coupled_grid(7, 3, 2),
          make_coupled_grid(11, 4, 0, get_tree_parent),
          make_coupled_grid(7, 3, 1, get_hub),
          make_coupled_grid(2, 140, 0),
          make_allocation(5, 13),
          {make_composition_domain(9, 4), CostLayout(9)},
          {make_knapsack_domain({5, 3, 7, 2, 9, 4, 4, 1, 8, 6, 30}, 19), CostLayout(11)},
          {make_path_domain(graph, 0, 29), CostLayout(graph.edges.size())}};
}

struct BatchResults {
  std::vector<Level> levels;
  std::vector<std::uint8_t> is_unique;
  std::vector<double> breakpoints;

  bool operator==(const BatchResults&) const = default;
};

BatchResults solve_batch(const StructuredDomain& domain, const CombinatorialSolver& solver,
                         const QueryBatch& batch) {
  const std::size_t row_count = batch.costs.size() * batch.draw_count;
  BatchResults results{
      std::vector<Level>(row_count * domain.dimension()), std::vector<std::uint8_t>(row_count), {}};
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    results.breakpoints.insert(results.breakpoints.end(),
                               row_count * (domain.get_axis(k).get_level_count() - 1), NAN);
  }
  solver.minimize(batch, 0.01, results.levels, results.is_unique);
  solver.find_breakpoints(batch, results.breakpoints);
  return results;
}

// The exact minimizer of each query must be its floating-point one. Each level must be reached just
// above its breakpoint, and not just below.
void check_against_exact(const ProgramInstance& instance, const CombinatorialSolver& solver,
                         const QueryBatch& batch, const BatchResults& results) {
  const std::size_t d = instance.domain->dimension();
  const std::size_t row_count = results.is_unique.size();
  const auto to_integer = [](double value) { return Integer(std::llround(std::ldexp(value, 40))); };
  for (std::size_t row = 0; row < row_count; row += 4) {
    INFO(instance.domain->describe(), ", row ", row);
    const auto costs = batch.costs[row / batch.draw_count];
    std::vector<Integer> exact(costs.size());
    std::ranges::transform(costs, exact.begin(), to_integer);
    for (std::size_t k = 0; k < d; ++k) {
      exact[k] -= to_integer(batch.bonuses[row % batch.draw_count * d + k]);
    }
    const auto solve_exactly = [&] {
      const auto minimizers =
          solver.get_solutions().keep_minimizers(instance.layout, exact).value();
      return minimizers->get_extreme(LexicographicEnd::kLeast);
    };
    CHECK(std::ranges::equal(solve_exactly(), std::span(results.levels).subspan(row * d, d)));
    const double* breakpoints = &results.breakpoints[row * results.breakpoints.size() / row_count];
    for (std::size_t k = 0; k < d; ++k) {
      const Level count = instance.domain->get_axis(k).get_level_count() - 1;
      const Level level = 1 + static_cast<Level>((row * 13 + k) % count);
      const double breakpoint = std::clamp(breakpoints[level - 1], -1e4, 1e4);
      const Integer slope = exact[k];
      exact[k] = to_integer(costs[k] - breakpoint - 1e-7);
      CHECK((solve_exactly()[k] >= level) == (breakpoint < 1e4));
      exact[k] = to_integer(costs[k] - breakpoint + 1e-7);
      CHECK((solve_exactly()[k] < level) == (breakpoint > -1e4));
      exact[k] = slope;
      breakpoints += count;
    }
  }
}

TEST_CASE("full blocks of draws match the exact solver, and are the same on every SIMD target") {
  std::mt19937_64 generator(1);
  for (const ProgramInstance& instance : make_program_instances()) {
    const auto solver = instance.domain->make_solver(instance.layout).value();
    const std::size_t size = instance.layout.size();
    const std::vector<double> entries = draw_uniform_values(3 * size, 2, generator);
    const std::vector<std::span<const double>> costs = {
        {entries.data(), size}, {&entries[size], size}, {&entries[2 * size], size}};
    const auto bonuses = draw_uniform_values(11 * instance.domain->dimension(), 2, generator);
    const QueryBatch batch{costs, bonuses, 11};
    const BatchResults results = solve_batch(*instance.domain, *solver, batch);
    check_against_exact(instance, *solver, batch, results);
    for_each_simd_target([&] { CHECK(solve_batch(*instance.domain, *solver, batch) == results); });
  }
}

TEST_CASE("pruned solvers keep every breakpoint in the box, and drop levels under large costs") {
  std::mt19937_64 generator(2);
  for (const ProgramInstance& instance : make_program_instances()) {
    const auto solver = instance.domain->make_solver(instance.layout).value();
    std::vector<std::size_t> column_counts;
    for (const double magnitude : {0.1, 1.0, 4.0, 100.0}) {
      const auto before = draw_uniform_values(instance.layout.size(), magnitude, generator);
      auto after = draw_uniform_values(before.size(), 0.3, generator);
      std::ranges::transform(before, after, after.begin(), std::plus());
      const std::vector<std::span<const double>> costs = {before, after};
      column_counts.push_back(check_parametric_solver(*instance.domain, *solver, costs, generator));
    }
    if (instance.domain->is_full_grid() || solver->has_pairwise_exchanges()) {
      CHECK(column_counts.back() < column_counts.front() / 2);
    }
  }
}

TEST_CASE("convex tables on a simplex are solved greedily, with the exact solver's results") {
  std::mt19937_64 generator(3);
  const ProgramInstance instance = make_allocation(6, 40);
  const auto solver = instance.domain->make_solver(instance.layout).value();
  for (const double curvature : {0.01, 0.3, 5.0}) {
    std::vector<std::vector<double>> tables(
        2, draw_uniform_values(instance.layout.size(), 1, generator));
    for (const CostFactor& factor : instance.layout.factors()) {
      const double center = 9 + 5 * tables[0][factor.offset];
      for (std::size_t j = 0; j < factor.size; ++j) {
        const double distance = static_cast<double>(j) - center;
        tables[0][factor.offset + j] =
            curvature * (factor.scope[0] == 2 ? std::abs(distance) : distance * distance);
        tables[1][factor.offset + j] = tables[0][factor.offset + j] + 0.1 * std::abs(distance);
      }
    }
    const std::vector<std::span<const double>> costs = {tables[0], tables[1]};
    const auto bonuses = draw_uniform_values(std::size_t{6} * 16, 2, generator);
    const QueryBatch batch{costs, bonuses, 16};
    BatchResults results = solve_batch(*instance.domain, *solver, batch);
    check_against_exact(instance, *solver, batch, results);
    const std::size_t column_count =
        check_parametric_solver(*instance.domain, *solver, costs, generator);
    if (curvature > 1) CHECK(column_count < 40);

    // A concave cost vector in the batch selects the dynamic program for all.
    std::vector<double> concave = tables[0];
    for (double& cost : concave) cost = -cost;
    const std::vector<std::span<const double>> mixed = {tables[0], tables[1], concave};
    BatchResults expected = solve_batch(*instance.domain, *solver, {mixed, bonuses, 16});
    expected.is_unique.resize(32);
    CHECK(results.is_unique == expected.is_unique);
  }
}

TEST_CASE("exact sets agree for costs on either side of 64 and 128 bits") {
  std::mt19937_64 generator(5);
  const ProgramInstance instance = make_coupled_grid(9, 5, 1);
  const auto solver = instance.domain->make_solver(instance.layout).value();
  // Equal signs and magnitudes bring the sums close to their bound.
  std::vector<Integer> costs(instance.layout.size());
  for (Integer& cost : costs) cost = -254 - static_cast<int>(generator() % 2);
  const auto list_minimizers = [&](unsigned shift) {
    std::vector<Integer> scaled = costs;
    for (Integer& cost : scaled) cost *= Integer(1) << shift;
    return solver->get_solutions()
        .keep_minimizers(instance.layout, scaled)
        .value()
        ->list_solutions(9);
  };
  for (unsigned shift = 40; shift < 130; ++shift) {
    CHECK(list_minimizers(shift) == std::vector<Solution>(1, Solution(9, 4)));
  }
}

TEST_CASE("costs that overflow give feasible points, which are never certified") {
  std::mt19937_64 generator(4);
  for (const ProgramInstance& instance : make_program_instances()) {
    if (instance.layout.factors().empty() && instance.domain->get_axis(0).get_level_count() > 2)
      continue;
    const auto solver = instance.domain->make_solver(instance.layout).value();
    std::vector<double> entries = draw_uniform_values(instance.layout.size(), 1, generator);
    for (double& entry : entries) entry *= 1.7e308;
    const std::vector<std::span<const double>> costs = {entries};
    const auto bonuses = draw_uniform_values(instance.domain->dimension(), 1, generator);
    const BatchResults results = solve_batch(*instance.domain, *solver, {costs, bonuses, 1});
    CHECK(results.is_unique[0] == 0);
    CHECK(solver->bound_error(entries, 1) == HUGE_VAL);
    // The point is feasible if it is the nearest member to itself.
    CostLayout layout(instance.domain->dimension());
    std::vector<Integer> distances(layout.size());
    for (std::size_t k = 0; k < layout.dimension(); ++k) {
      const Level count = instance.domain->get_axis(k).get_level_count();
      layout.add_factor({k}, {count});
      for (Level j = 0; j < count; ++j) distances.emplace_back(j == results.levels[k] ? 0 : 1);
    }
    const auto nearest = solver->get_solutions().keep_minimizers(layout, distances).value();
    CHECK(nearest->get_extreme(LexicographicEnd::kLeast) == results.levels);
  }
}

}  // namespace
}  // namespace ftpl
