#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "bad_input.h"
#include "model/noise/joint_noise.h"
#include "montecarlo/random_stream.h"
#include "oracle/structured/structured_solver.h"
#include "oracle/structured_ties/point_indices.h"
#include "oracle/structured_ties/structured_pair_search.h"
#include "oracle/structured_ties/structured_tie_rule.h"
#include "routed_problems.h"

namespace ftpl {
namespace {

using testing::kTiedDomainCases;
using testing::read_by_route;

// The last round of one problem by both routes.
struct BothRoutes {
  explicit BothRoutes(const std::string& toml)
      : listed(read_by_route(toml, Route::kEnumerated)),
        structured(read_by_route(toml, Route::kStructured)),
        oracles(make_oracles(
            listed,
            RoundCursor(listed.domain, listed.losses).advance_to(listed.get_round_count()))),
        round(make_structured_round(structured.structure, listed.get_round_count())),
        rates(get_rates(listed, round.number)) {}

  // The decisions of the enumerated route, then those of the structured one.
  std::array<DecisionBatch, 2> solve(const std::string& rule, std::size_t draw_count) {
    listed.oracle.ties = structured.oracle.ties = rule;
    std::vector<double> noise(draw_count * listed.get_dimension());
    JointNoise(listed).draw(RandomStream(1, "test"), 0, noise);
    std::array<DecisionBatch, 2> decisions;
    make_enumerated_solver(listed, oracles, rates, 5)->solve(0, noise, decisions[0]);
    make_structured_solver(structured, round, rates, 5)->solve(0, noise, decisions[1]);
    return decisions;
  }

  void check_equal_decisions(const std::string& rule, std::size_t draw_count) {
    CAPTURE(rule);
    const auto [expected, actual] = solve(rule, draw_count);
    CHECK(actual.before == expected.before);
    CHECK(actual.after == expected.after);
    double gap_error = 0;
    for (std::size_t i = 0; i < draw_count; ++i)
      gap_error = std::max(gap_error, std::abs(actual.loss_gap[i] - expected.loss_gap[i]));
    CHECK(gap_error < 1e-12);
  }

  Problem listed;
  Problem structured;
  RoundOracles oracles;
  StructuredRound round;
  Rates rates;
};

StructuredRound make_first_round(const std::string& domain_keys, std::size_t dimension) {
  const std::string toml = fmt::format("[domain]\n{}\n[losses]\nlinear = [[{}]]", domain_keys,
                                       fmt::join(std::vector(dimension, 0), ","));
  return make_structured_round(read_by_route(toml, Route::kStructured).structure, 1);
}

TEST_CASE("both routes make the same decisions under every rule that selects single points") {
  const std::array noise_sections = {
      "distribution = 'discrete'\nvalues = [0, 1, 3]\neta = 10",
      "distribution = 'discrete'\nvalues = [0, 1]\neta = '30 / (t + 1)'",
      "distribution = 'discrete'\nvalues = [0, 1]\neta = 'sqrt(t)'",
      "distribution = 'none'",
      "distribution = 'uniform'\nprecision = 'bfloat16'\neta = 1e40",
      "eta = 8"};
  unsigned seed = 0;
  for (const testing::TiedDomainCase& domain : kTiedDomainCases) {
    for (const char* noise : noise_sections) {
      const std::string toml =
          make_tied_problem_text(domain, 2 + seed % 7, seed) + "[noise]\n" + noise;
      ++seed;
      CAPTURE(toml);
      BothRoutes routes(toml);
      for (const char* rule : {"first", "last", "lex-min", "lex-max", "random", "sticky",
                               "(0.1 * w1 + 0.2 * w2 - 0.3 * w3) * cos(t)", "abs(w1 - w3) * w2",
                               "sum(abs(w[k] - 0.4) * log(k + 1) for k in 1:d)"}) {
        routes.check_equal_decisions(rule, 12);
      }
    }
  }
}

TEST_CASE("the structured solver's ranges contain those of the listed points, and are tight") {
  for (const testing::TiedDomainCase& domain : kTiedDomainCases) {
    CAPTURE(domain.keys);
    const BothRoutes routes(make_tied_problem_text(domain, 2, 3) + "[noise]\neta = 1");
    const auto solver = make_structured_solver(routes.structured, routes.round, routes.rates, 0);
    const Domain& points = *routes.listed.domain;
    CHECK(solver->box() == points.box());
    double diameter = 0;
    for (std::size_t a = 0; a < points.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        double distance = 0;
        for (std::size_t k = 0; k < points.dimension(); ++k)
          distance += std::abs(points.at(a, k) - points.at(b, k));
        diameter = std::max(diameter, distance);
      }
    }
    CHECK(solver->max_step_length() >= diameter);
    CHECK(solver->max_step_length() <= 1.5 * diameter * (1 + 1e-12));
    const auto [least, greatest] = std::ranges::minmax(routes.oracles.round.loss);
    CHECK(solver->loss_gap_range().value().upper == doctest::Approx(greatest - least));
  }
}

TEST_CASE("the pair search is exact or gives a valid bound, and is exact on top-k sets") {
  const std::array<testing::TiedDomainCase, 5> domains = {{
      {"simplex = 9\nchoose = 4", 9},
      {"simplex = 4\nresolution = 6", 4},
      {"knapsack = [2, 1, 3, 2, 1, 1, 4, 2]\ncapacity = 7", 8},
      {"ranking = 5", 5},
      {"lower = [0, 0, 0, 0]\nupper = [1, 0.3, 2, 1]\nsize = [5, 4, 3, 2]", 4},
  }};
  std::mt19937 random(7);
  for (const testing::TiedDomainCase& domain : domains) {
    CAPTURE(domain.keys);
    const StructuredRound round = make_first_round(std::string(domain.keys), domain.dimension);
    const auto draw_face = [&] {
      std::vector<Integer> costs(domain.dimension + 1);
      for (Integer& cost : costs) cost = random() % 4 != 0 ? 0 : random() % 2 == 0 ? 1 : -1;
      return round.problem->solver->get_solutions()
          .keep_minimizers(CostLayout(domain.dimension), costs)
          .value();
    };
    for (int trial = 0; trial < 24; ++trial) {
      const std::array faces = {draw_face(), draw_face()};
      const Measure measure =
          std::array{Measure::kL1, Measure::kL2, Measure::kLinf, Measure::kSwitch}.at(trial % 4);
      const std::vector<Solution> before = faces[0]->list_solutions(1000).value();
      const std::vector<Solution> after = faces[1]->list_solutions(1000).value();
      Interval extremes{HUGE_VAL, 0};
      for (const Solution& from : before) {
        for (const Solution& to : after) {
          const double size = measure_move(round, measure, from, to);
          extremes = {std::min(extremes.lower, size), std::max(extremes.upper, size)};
        }
      }
      for (const bool farthest : {false, true}) {
        const ExtremePair pair =
            StructuredPairSearch(round, measure, farthest).find(*faces[0], *faces[1]);
        CHECK(std::ranges::contains(before, pair.from));
        CHECK(std::ranges::contains(after, pair.to));
        const double size = measure_move(round, measure, pair.from, pair.to);
        const Interval bracket =
            get_hull(Interval::point(size), Interval::point(pair.bound.value_or(size)));
        CHECK(widen(bracket, 1e-12).contains(farthest ? extremes.upper : extremes.lower));
      }
    }
  }
  // 10 of the first 40 or of the last 40 among 50, with one coordinate forced on either side.
  const StructuredRound round = make_first_round("simplex = 50\nchoose = 10", 50);
  const auto make_face = [&](std::size_t first_excluded, std::size_t forced) {
    std::vector<Integer> costs(51);
    std::fill_n(costs.begin() + static_cast<std::ptrdiff_t>(first_excluded), 10, 1);
    costs[forced] = -1;
    return round.problem->solver->get_solutions().keep_minimizers(CostLayout(50), costs).value();
  };
  for (const auto& [farthest, expected] : {std::pair(false, 2.0), std::pair(true, 20.0)}) {
    const ExtremePair pair = StructuredPairSearch(round, Measure::kL1, farthest)
                                 .find(*make_face(40, 0), *make_face(0, 49));
    CHECK_FALSE(pair.bound);
    CHECK(measure_move(round, Measure::kL1, pair.from, pair.to) == expected);
  }
}

// The chi-squared statistic has 69 degrees of freedom, and exceeds 145 with probability below 1e-6.
TEST_CASE("the rule random is uniform on a tied set that it does not list") {
  const StructuredRound round = make_first_round("simplex = 8\nchoose = 4", 8);
  const StructuredTieRule rule(TieRuleSpec({"random"}, 8), *round.problem->domain);
  std::map<Solution, double> counts;
  for (std::uint64_t draw = 0; draw < 2100; ++draw)
    ++counts[rule.pick(round.problem->solver->get_solutions(),
                       {1, {}, rule.draw_random(0, 1, draw)})];
  REQUIRE(counts.size() == 70);
  double statistic = 0;
  for (const auto& [point, count] : counts) statistic += (count - 30) * (count - 30) / 30;
  CHECK(statistic < 145);
}

TEST_CASE(
    "a tie formula that couples coordinates is refused only at a tie that is too large to list") {
  const StructuredRound round = make_first_round("simplex = 60\nchoose = 30", 60);
  const SolutionSet& all = round.problem->solver->get_solutions();
  const StructuredDomain& domain = *round.problem->domain;
  const Solution chosen =
      StructuredTieRule(TieRuleSpec({"w1 - 2 * w60"}, 60), domain).pick(all, {1});
  CHECK(std::pair(chosen[0], chosen[59]) == std::pair(0U, 1U));
  const StructuredTieRule nonlinear(TieRuleSpec({"w1 * w2"}, 60), domain);
  CHECK_THROWS_WITH(nonlinear.pick(all, {3}), doctest::Contains("intractable in round 3"));
}

TEST_CASE(
    "irrational scores tie where their expressions agree, and are otherwise undecided or refused") {
  const StructuredRound round = make_first_round("simplex = 40\nchoose = 10", 40);
  const auto make_constant = [](const char* name, double value) {
    return ExactReal::make_symbol(name, {}, {}, {value - 1e-15, value + 1e-15});
  };
  const ExactReal e = make_constant("e", std::numbers::e);
  const ExactReal pi = ExactReal::get_pi();
  const auto minimize = [&](const std::vector<ExactReal>& leading) {
    std::vector<ExactReal> sigma(40, e);
    std::ranges::copy(leading, sigma.begin());
    return round.before->find_minimizers(sigma, CostSource::kAsTyped);
  };
  // Two coordinates lead and one trails, so 8 of the other 37 are chosen.
  const StructuredMinimizers large = minimize({pi, pi + e, e / pi, (e + pi) - pi});
  CHECK(large.is_decided);
  CHECK(large.solutions->count_solutions().count == 38'608'020);
  std::vector<ExactReal> leading(11, pi * pi);
  leading[10] = pi * (pi + e) - e * pi;
  const StructuredMinimizers small = minimize(leading);
  CHECK(small.is_decided);
  CHECK(small.solutions->count_solutions().count == 11);
  // A number that agrees with e to 15 digits leaves too many points to compare.
  check_input_error([&] { minimize({pi, make_constant("other", std::numbers::e)}); },
                    "cannot be compared");
}

TEST_CASE(
    "the indices of a tied set are listed even where its points do not fit in memory at once") {
  const StructuredRound round = make_first_round("simplex = 340\nchoose = 2", 340);
  const auto indices =
      list_point_indices(*round.problem->domain, round.problem->solver->get_solutions()).value();
  REQUIRE(indices.size() == 340 * 339 / 2);
  CHECK(std::ranges::adjacent_find(indices) == indices.end());
  CHECK(indices.back() == indices.size() - 1);
}

}  // namespace
}  // namespace ftpl
