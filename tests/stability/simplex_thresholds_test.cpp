#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "last_round.h"
#include "model/domain/shapes.h"
#include "stability/displacements.h"

namespace ftpl {
namespace {

constexpr std::size_t kExperts = 20;

// Expert 3's cumulative loss is lowered by `lead`, and the last round's losses are of size `step`.
Matrix make_expert_losses(double lead, double step) {
  std::mt19937_64 random(4);
  std::uniform_real_distribution<double> uniform;
  Matrix table{2, kExperts, {}};
  for (std::size_t i = 0; i < 2 * kExperts; ++i) {
    table.values.push_back(uniform(random) * (i < kExperts ? 1 : step));
  }
  table.values[2] -= lead;
  return table;
}

Problem make_experts_problem(const Matrix& table, const std::string& distribution,
                             const std::string& eta = "1") {
  Problem problem = make_perturbed_quadratic_problem(2, 0, distribution, eta);
  problem.domain = std::make_shared<Domain>(subsets(kExperts, 1));
  problem.losses = make_table_losses(table);
  return problem;
}

// Under Gumbel noise, i beats every j by a margin m_j with probability 1 / sum of exp(m_j).
std::vector<double> compute_gumbel_displacements(const Matrix& table) {
  std::vector<double> displacements;
  for (std::size_t i = 0; i < kExperts; ++i) {
    std::array<long double, 3> sums = {};
    for (std::size_t j = 0; j < kExperts; ++j) {
      const long double before = static_cast<long double>(table.row(0)[i]) - table.row(0)[j];
      const long double after = before + table.row(1)[i] - table.row(1)[j];
      sums[0] += std::exp(before);
      sums[1] += std::exp(after);
      sums[2] += std::exp(std::max(before, after));
    }
    displacements.push_back(static_cast<double>(1 / sums[0] + 1 / sums[1] - 2 / sums[2]));
  }
  return displacements;
}

TEST_CASE("the interval of thresholds is clamped to the range of the measure") {
  for (const double step : {1e-3, 2.0}) {
    StabilityOptions options = make_strict_options(50);
    options.measure = Measure::kSwitch;
    const Stability found =
        LastRound(make_experts_problem(make_expert_losses(0, step), "gumbel")).estimate(options);
    CHECK(found.method == "thresholds");
    CHECK(found.total.lower >= 0);
    CHECK(found.total.upper <= 1);
  }
}

TEST_CASE("thresholds match the Gumbel closed form for even, dominant and rare leaders") {
  for (const auto& lead_and_step :
       {std::pair{0.0, 0.3}, {0.0, 1e-7}, {3.5, 0.3}, {15.0, 1e-3}, {1.5, 1.0}}) {
    CAPTURE(lead_and_step.first);
    CAPTURE(lead_and_step.second);
    const Matrix table = make_expert_losses(lead_and_step.first, lead_and_step.second);
    const Stability found =
        LastRound(make_experts_problem(table, "gumbel")).estimate(make_strict_options(20000));
    CHECK(found.method == "thresholds");
    double total = 0;
    const std::vector<double> displacements = compute_gumbel_displacements(table);
    for (std::size_t k = 0; k < kExperts; ++k) {
      CHECK(found.coordinates[k].interval().contains(displacements[k]));
      total += displacements[k];
    }
    CHECK(found.total.interval().contains(total));
    CHECK(found.total.half_width() < 0.08 * total);
  }
}

TEST_CASE("thresholds agree with plain Monte Carlo across distributions, measures and rates") {
  const std::vector<std::string> distributions = {"exponential", "gaussian", "laplace", "uniform"};
  const std::array measures = {Measure::kL1, Measure::kL2, Measure::kSwitch};
  for (std::size_t trial = 0; trial < 8; ++trial) {
    CAPTURE(trial);
    const LastRound round(make_experts_problem(make_expert_losses(trial < 4 ? 0 : 0.7, 0.6),
                                               distributions[trial % 4],
                                               trial % 2 == 0 ? "1" : "1 / sqrt(t)"));
    StabilityOptions options = make_strict_options(10000);
    options.measure = measures[trial % 3];
    const Stability found = round.estimate(options);
    CHECK(found.method == "thresholds");
    options.method = Method::kPlain;
    check_agreement(found, round.estimate_by("plain", options));
  }
}

TEST_CASE("the displacement range on a simplex is its diameter, not its bounding box's") {
  const LastRound round(make_experts_problem(make_expert_losses(0, 1), "exponential"));
  const auto solver = make_enumerated_solver(round.problem, round.oracles, round.rates, 0);
  const double range = get_displacement_ranges(*solver, Measure::kL1)[0].upper;
  CHECK(range >= 2);
  CHECK(range < 2.001);
}

}  // namespace
}  // namespace ftpl
