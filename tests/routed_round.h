// The last round of a problem on a chosen route, and small problems on each structured domain.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>
#include <string>
#include <vector>

#include "io/config_node.h"
#include "model/load.h"
#include "stability/stability.h"

namespace ftpl {

struct RoutedRound {
  RoutedRound(const std::string& toml, Route route)
      : problem(read_problem(ConfigNode::parse(toml, "test", {}), {{}, {}, {}, route})),
        decision_problem(make_decision_problem(problem)),
        oracle(decision_problem->advance_to(problem, problem.get_round_count())) {}

  Stability estimate(const StabilityOptions& options) const {
    return estimate_stability(problem, oracle, get_rates(problem, oracle.get_round()), options);
  }

  Problem problem;
  std::unique_ptr<DecisionProblem> decision_problem;
  const RoundOracle& oracle;
};

// One problem without a [noise] table for each kind of structure. The losses are seeded decimals.
inline std::vector<std::string> make_small_structured_problems(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto with_linear_losses = [&](const std::string& domain, std::size_t dimension) {
    std::vector<std::string> rows(3);
    for (std::string& row : rows) {
      std::vector<double> entries(dimension);
      for (double& entry : entries) entry = (static_cast<double>(random() % 201) - 100) / 100;
      row = fmt::format("[{}]", fmt::join(entries, ", "));
    }
    return fmt::format("domain = {{{}}}\nlosses.linear = [{}]\n", domain, fmt::join(rows, ", "));
  };
  const std::string edges = "[[0, 1], [0, 2], [1, 2], [1, 3], [2, 3], [2, 4], [3, 4], [1, 3]]";
  return {
      with_linear_losses("simplex = 6, choose = 2", 6),
      with_linear_losses("simplex = 4", 4),
      with_linear_losses("simplex = 3, resolution = 5", 3),
      with_linear_losses("knapsack = [3, 1, 4, 2, 9], capacity = 6", 5),
      with_linear_losses("paths = " + edges + ", source = 0, target = 4", 8),
      with_linear_losses("spanning_trees = " + edges, 8),
      with_linear_losses("assignment = 3", 9),
      with_linear_losses("ranking = 4", 4),
      fmt::format(
          "domain = {{dimension = 3, lower = -0.3, upper = 0.6, size = 4}}\n"
          "losses = {{formula = 'sum((w[k+1] - w[k]^2)^2 + (c[k] - w[k])^2 for k in 1:d-1)', "
          "random = {{c = 'uniform(-1, 1)'}}, rounds = 3, seed = {}}}\n",
          seed),
      fmt::format("domain = {{simplex = 3, resolution = 4}}\n"
                  "losses = {{formula = 'sum(abs(c[k] - w[k]) for k in 1:d)', "
                  "random = {{c = 'uniform(0, 1)'}}, rounds = 3, seed = {}}}\n",
                  seed),
  };
}

}  // namespace ftpl
