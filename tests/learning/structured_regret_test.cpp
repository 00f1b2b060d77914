// Compares regret on structured problems with that on the lists of their points.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "io/config_node.h"
#include "learning/regret/regret_model.h"
#include "learning/regret/regret_sampler.h"
#include "learning/regret/structured/structured_sources.h"
#include "learning/regret/structured/subset_spans.h"
#include "learning/structured/structured_learner.h"
#include "model/load.h"

namespace ftpl {
namespace {

struct RegretDomainCase {
  const char* section;
  std::size_t dimension;
};

constexpr RegretDomainCase kTopThree{"simplex = 7\nchoose = 3", 7};
constexpr RegretDomainCase kSmallKnapsack{"knapsack = [3, 2, 4, 1, 2]\ncapacity = 6", 5};
constexpr RegretDomainCase kDecimalGrid{"dimension = 3\nlower = -0.2\nupper = 0.4\nsize = 3", 3};
constexpr std::array kRegretDomainCases = {
    kTopThree,
    kSmallKnapsack,
    kDecimalGrid,
    RegretDomainCase{"simplex = 3\nresolution = 5", 3},
    RegretDomainCase{"paths = [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]\nsource = 0\ntarget = 3", 5},
    RegretDomainCase{"spanning_trees = [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]", 5},
    RegretDomainCase{"assignment = 3", 9},
    RegretDomainCase{"ranking = 3", 3}};

const char* const kTiedNoise =
    "distribution = 'discrete'\nvalues = [0, 1, 2]\nweights = [1, 1, 1]\neta = 10\n";

// Multiples of 0.1, which tie often as typed and rarely as doubles. `zero_percent` are 0.
std::string make_linear_toml(const RegretDomainCase& domain, std::size_t round_count,
                             unsigned zero_percent = 30) {
  std::mt19937 random(static_cast<unsigned>(round_count));
  std::string rows;
  for (std::size_t round = 0; round < round_count; ++round) {
    rows += "[";
    for (std::size_t k = 0; k < domain.dimension; ++k) {
      const int tenths = random() % 100 < zero_percent ? 0 : static_cast<int>(random() % 7) - 3;
      rows += fmt::format("{:.1f},", tenths / 10.0);
    }
    rows += "],";
  }
  return fmt::format("[domain]\n{}\n[losses]\nlinear = [{}]\n[noise]\n", domain.section, rows);
}

// A problem read by one route, with everything that a trajectory source needs.
struct RoutedRegret {
  RoutedRegret(const std::string& toml, Route route, const LearnerRule& rule,
               std::uint64_t seed = 1)
      : problem(read_problem(ConfigNode::parse(toml, "test", {}),
                             {.grid_size = {}, .rounds = {}, .route = route})),
        model(make_regret_model(problem)),
        strategy(problem, rule, problem.get_round_count(), seed),
        sums(model->accumulate_constants(true, {})) {
    REQUIRE(problem.is_structured() == (route == Route::kStructured));
  }

  std::unique_ptr<TrajectorySource> make_plain() const {
    return model->make_source(strategy, sums, {.method = Method::kPlain, .target = {}}, {});
  }

  Problem problem;
  std::unique_ptr<RegretModel> model;
  Strategy strategy;
  std::vector<LossConstantSums> sums;
};

struct OwnedRegretInputs {
  OwnedRegretInputs(const RoutedRegret& routed, double cache_bytes)
      : history(routed.problem.structure, cache_bytes),
        extremes(find_round_extremes(history)),
        hindsight(find_hindsight_points(history)),
        inputs{history,
               routed.strategy,
               extremes,
               hindsight,
               routed.model->get_constants().diameter(Norm::kL1).upper,
               100} {}

  LossHistory history;
  std::vector<CostExtremes> extremes;
  std::vector<Hindsight> hindsight;
  StructuredRegretInputs inputs;
};

TrajectorySource::TrajectoryBatch play_draws(const TrajectorySource& source, std::size_t count) {
  TrajectorySource::TrajectoryBatch runs(source.ranges().size(), count);
  source.play(5, runs);
  return runs;
}

void check_equal_runs(const TrajectorySource::TrajectoryBatch& actual,
                      const TrajectorySource::TrajectoryBatch& expected) {
  for (std::size_t i = 0; i < expected.terms.size(); ++i) {
    REQUIRE(actual.terms[i].regret == doctest::Approx(expected.terms[i].regret));
    REQUIRE(actual.terms[i].stability == doctest::Approx(expected.terms[i].stability));
    REQUIRE(actual.terms[i].penalty == doctest::Approx(expected.terms[i].penalty));
    REQUIRE(actual.terms[i].movement == doctest::Approx(expected.terms[i].movement));
  }
  CHECK(actual.initial_distances[0] == doctest::Approx(expected.initial_distances[0]));
}

void check_plain_routes(const std::string& toml, const LearnerRule& rule) {
  INFO(toml, get_learner_definition(rule.kind).name, rule.fresh_noise);
  const RoutedRegret listed(toml, Route::kEnumerated, rule);
  const RoutedRegret structured(toml, Route::kStructured, rule);
  const auto source = structured.make_plain();
  const auto runs = play_draws(*source, 2);
  check_equal_runs(runs, play_draws(*listed.make_plain(), 2));
  const RegretTerms<Interval> ranges = source->ranges().back();
  CHECK(widen(ranges.regret, 1e-12).contains(runs.terms.back().regret));
  CHECK(widen(ranges.stability, 1e-12).contains(runs.terms.back().stability));
  CHECK(ranges.movement.contains(runs.terms.back().movement));
}

// Makes 6 comparisons, each beyond 5 standard errors with probability about 1e-6.
void check_unbiased(const TrajectorySource& source, const std::string& toml,
                    const LearnerRule& rule) {
  constexpr std::size_t kDrawCount = 4000;
  const auto sampled = play_draws(source, kDrawCount);
  const auto whole =
      play_draws(*RoutedRegret(toml, Route::kEnumerated, rule).make_plain(), kDrawCount);
  for (const std::size_t point : {3U, 9U}) {
    const RegretTerms<Interval> ranges = source.ranges()[point];
    using Terms = RegretTerms<double>;
    for (const auto& [term, range] :
         {std::pair(&Terms::regret, ranges.regret), std::pair(&Terms::stability, ranges.stability),
          std::pair(&Terms::movement, ranges.movement)}) {
      double sum = 0;
      double square_sum = 0;
      bool is_in_range = true;
      for (std::size_t i = point * kDrawCount; i < (point + 1) * kDrawCount; ++i) {
        const double difference = sampled.terms[i].*term - whole.terms[i].*term;
        sum += difference;
        square_sum += difference * difference;
        is_in_range &= widen(range, 1e-9).contains(sampled.terms[i].*term);
      }
      CHECK(std::abs(sum) < 5 * std::sqrt(square_sum));
      CHECK(is_in_range);
    }
  }
}

bool do_estimates_overlap(const Estimate& a, const Estimate& b) {
  return a.lower <= b.upper && b.lower <= a.upper;
}

}  // namespace

TEST_CASE("a structured run has the terms of the enumerated run with the same draw") {
  using enum LearnerKind;
  for (const RegretDomainCase& domain : kRegretDomainCases) {
    const std::string toml = make_linear_toml(domain, 14);
    check_plain_routes(toml + "eta = 3", {kFtpl});
    check_plain_routes(toml + "eta = '9 / t'\ndistribution = 'gaussian'", {kOptimistic, true});
    check_plain_routes(toml + kTiedNoise + "[oracle]\nties = 'sticky'", {kFtpl, true});
    check_plain_routes(toml + kTiedNoise + "[oracle]\nties = 'last'", {kOptimistic});
    check_plain_routes(toml + "[oracle]\nties = 'w1 - w3 * t'", {kBestResponse});
  }
  check_plain_routes(make_linear_toml(kSmallKnapsack, 14) + "[oracle]\nties = 'random'", {kFtl});
}

TEST_CASE("the subset tracker plays as the list of points does, under every tie rule") {
  using enum LearnerKind;
  for (const char* rule : {"first", "last", "lex-min", "lex-max", "sticky", "w2 - w5"}) {
    for (const char* noise : {kTiedNoise, "eta = 4\n"}) {
      for (const LearnerKind kind : {kFtpl, kOptimistic, kFtl, kBestResponse}) {
        const std::string toml = make_linear_toml(kTopThree, 25, 70) +
                                 fmt::format("{}[oracle]\nties = '{}'", noise, rule);
        INFO(rule, noise, get_learner_definition(kind).name);
        const RoutedRegret structured(toml, Route::kStructured, {kind});
        // Nothing is cached, so the losses are read again and summed from the first round.
        const OwnedRegretInputs owned(structured, 0);
        std::vector<StructuredRun> runs(2);
        track_subset_runs(owned.inputs, 5, runs);
        TrajectorySource::TrajectoryBatch actual(owned.hindsight.size(), runs.size());
        for (std::size_t i = 0; i < runs.size(); ++i) record_run(owned.inputs, runs[i], i, actual);
        check_equal_runs(
            actual, play_draws(*RoutedRegret(toml, Route::kEnumerated, {kind}).make_plain(), 2));
      }
    }
  }
}

TEST_CASE("branch and bound over the rounds plays as the solver does") {
  for (const char* domain : {"simplex = 9\nchoose = 3", "simplex = 9\nresolution = 4"}) {
    for (const char* noise :
         {"eta = 1", "eta = 20\ndistribution = 'gaussian'", "eta = 0.5\nprecision = 'bfloat16'"}) {
      for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic}) {
        INFO(domain, noise, get_learner_definition(kind).name);
        const RoutedRegret routed(make_linear_toml({domain, 9}, 150) + noise, Route::kStructured,
                                  {kind});
        const OwnedRegretInputs owned(routed, kCacheBytes);
        const auto tree = SubsetSpanTree::make(owned.inputs);
        REQUIRE(tree != nullptr);
        std::vector<StructuredRun> runs(8);
        tree->simulate_runs(5, runs);
        REQUIRE(std::ranges::any_of(runs, [](const auto& run) { return !run.curve.empty(); }));
        TrajectorySource::TrajectoryBatch actual(10, runs.size());
        for (std::size_t i = 0; i < runs.size(); ++i) {
          if (runs[i].curve.empty()) solve_whole_runs(owned.inputs, 5 + i, {&runs[i], 1});
          record_run(owned.inputs, runs[i], i, actual);
        }
        check_equal_runs(actual, play_draws(*routed.make_plain(), runs.size()));
      }
    }
  }
}

TEST_CASE("the subset tracker plays the same when it ignores the items that cannot lead") {
  for (const char* noise :
       {"eta = 0.5", "eta = 1\ndistribution = 'discrete'\nvalues = [0, 0.1, 2]"}) {
    for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic}) {
      const RoutedRegret routed(make_linear_toml({"simplex = 30\nchoose = 3", 30}, 60, 85) + noise,
                                Route::kStructured, {kind});
      const OwnedRegretInputs owned(routed, kCacheBytes);
      std::vector<StructuredRun> runs(4);
      track_subset_runs(owned.inputs, 5, runs, find_objective_ranges(owned.inputs));
      TrajectorySource::TrajectoryBatch actual(10, runs.size());
      for (std::size_t i = 0; i < runs.size(); ++i) record_run(owned.inputs, runs[i], i, actual);
      check_equal_runs(actual, play_draws(*routed.make_plain(), runs.size()));
    }
  }
}

TEST_CASE("both routes give the same loss constants, default range and deterministic regret") {
  for (const RegretDomainCase& domain : kRegretDomainCases) {
    for (const unsigned zero_percent : {0U, 75U}) {
      const std::string toml = make_linear_toml(domain, 12, zero_percent);
      INFO(toml);
      const RoutedRegret listed(toml, Route::kEnumerated, {LearnerKind::kFtl});
      const RoutedRegret structured(toml, Route::kStructured, {LearnerKind::kFtl});
      const LossConstantSums& expected = listed.sums.back();
      const LossConstantSums& actual = structured.sums.back();
      CHECK(actual.range.lower == doctest::Approx(expected.range.lower));
      CHECK(actual.range.upper == doctest::Approx(expected.range.upper));
      CHECK(actual.greatest.magnitude == doctest::Approx(expected.greatest.magnitude));
      CHECK(widen(actual.lipschitz_squared, 1e-9).contains(expected.lipschitz_squared.upper));
      // At 100 times the range, the undominated points decide.
      for (const long double factor : {1.0L, 100.0L}) {
        const long double full_range = factor * std::sqrt(expected.range_squared / 12);
        CHECK(structured.model->compute_regret_range(full_range) ==
              listed.model->compute_regret_range(full_range));
      }
      const RegretTerms<Estimate> terms =
          structured.model->compute_single_run(structured.strategy).curve.back();
      const RegretTerms<Estimate> listed_terms =
          listed.model->compute_single_run(listed.strategy).curve.back();
      CHECK(terms.regret.estimate == listed_terms.regret.estimate);
      CHECK(terms.stability.estimate == listed_terms.stability.estimate);
      CHECK(terms.movement.estimate == listed_terms.movement.estimate);
    }
  }
}

TEST_CASE("sampled rounds are unbiased for whole runs, and stay in their ranges" *
          doctest::test_suite("many draws")) {
  using enum LearnerKind;

  const std::vector<std::pair<std::string, LearnerRule>> cases = {
      {"eta = 2", {kFtpl}},
      {"eta = 2", {kFtpl, true}},
      {"eta = 2\ndistribution = 'gaussian'", {kOptimistic}},
      {"eta = '6 / sqrt(t)'", {kFtpl}},
      {"eta = 4\nquantile = '1 / (1 - u)'", {kFtpl}}};
  for (const auto& [noise, rule] : cases) {
    INFO(noise, rule.fresh_noise);
    const std::string toml = make_linear_toml(kSmallKnapsack, 23) + noise;
    const RoutedRegret structured(toml, Route::kStructured, rule);
    const OwnedRegretInputs owned(structured, 1000);
    const auto source = make_structured_round_factory(owned.inputs)({3});
    check_unbiased(*source, toml, rule);
    if (noise != "eta = 2" || rule.fresh_noise) continue;
    const RoundSampleDesign thinned{1, std::vector(10, 0.7)};
    check_unbiased(*make_structured_round_factory(owned.inputs)(thinned), toml, rule);
  }
}

TEST_CASE("tracking under fresh noise, and sampled rounds on a chain, are unbiased" *
          doctest::test_suite("many draws")) {
  const std::string subsets =
      make_linear_toml({"simplex = 12\nchoose = 2", 12}, 60, 92) + "eta = 4";
  const RoutedRegret fresh(subsets, Route::kStructured, {{}, true});
  const OwnedRegretInputs fresh_inputs(fresh, kCacheBytes);
  const auto tracker = make_whole_run_source(fresh_inputs.inputs, true);
  REQUIRE(tracker->method() == RegretMethod::kTracking);
  check_unbiased(*tracker, subsets, {{}, true});

  const std::string chain = fmt::format(
      "[domain]\n{}\n[losses]\nrounds = 20\nformula = 'sum(sin(t * k) * w[k] + cos(t + k) * w[k] * "
      "w[k + 1] for k in 1:d-1)'\n[noise]\neta = 4",
      kDecimalGrid.section);
  check_plain_routes(chain, {LearnerKind::kOptimistic});
  const RoutedRegret shared(chain, Route::kStructured, {});
  const OwnedRegretInputs shared_inputs(shared, 1000);
  check_unbiased(*make_structured_round_factory(shared_inputs.inputs)({3}), chain, {});
}

TEST_CASE("regret on a separable grid is the sum over its coordinates") {
  const auto integrate = [](const std::string& domain, const std::string& rows,
                            const LearnerRule& rule, Route route) {
    const RoutedRegret routed(
        fmt::format("[domain]\n{}\nlower = -1\nupper = 0.5\nsize = 4\n[losses]\nlinear = "
                    "{}\n[noise]\neta = 0.7\ndistribution = 'gaussian'",
                    domain, rows),
        route, rule);
    const Regret regret = estimate_regret(*routed.model, routed.strategy, routed.sums, {});
    REQUIRE(regret.method == RegretMethod::kExact);
    return regret.curve.back();
  };
  for (const LearnerRule& rule : {LearnerRule{}, {LearnerKind::kOptimistic, true}}) {
    const auto both =
        integrate("dimension = 2", "[[1, -0.5], [-2, 0.3], [0.4, 1]]", rule, Route::kStructured);
    const auto first = integrate("dimension = 1", "[[1], [-2], [0.4]]", rule, Route::kEnumerated);
    const auto second =
        integrate("dimension = 1", "[[-0.5], [0.3], [1]]", rule, Route::kEnumerated);
    using Terms = RegretTerms<Estimate>;
    for (const auto term : {&Terms::regret, &Terms::stability, &Terms::penalty, &Terms::movement}) {
      CHECK(do_estimates_overlap(
          both.*term, to_estimate((first.*term).interval() + (second.*term).interval())));
      CHECK((both.*term).half_width() < 1e-9);
    }
  }
}

// Each seed misses with probability at most 0.1, so more than 14 of 40 do with probability 4e-6.
TEST_CASE("the intervals of sampled rounds cover the exact regret over many seeds" *
          doctest::test_suite("many draws")) {
  const std::string toml = make_linear_toml(kDecimalGrid, 40) + "eta = 1";
  int miss_count = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const RoutedRegret routed(toml, Route::kStructured, {{}, seed % 2 == 1}, seed);
    const Regret exact = routed.model->integrate_regret(routed.strategy, {});
    const OwnedRegretInputs owned(routed, kCacheBytes);
    const auto source = make_structured_round_factory(owned.inputs)({4});
    const RegretSampler sampler(*source, *routed.model, routed.strategy, routed.sums);
    RunPlan plan;
    plan.target.relative_error = 0.1;
    plan.error_probability = split_error_probability(0.1, sampler.ranges().size());
    const Regret sampled = sampler.read(run(sampler, plan));
    REQUIRE(sampled.converged);
    bool covers = true;
    for (std::size_t point = 0; point < exact.curve.size(); ++point) {
      using Terms = RegretTerms<Estimate>;
      for (const auto term : {&Terms::regret, &Terms::stability, &Terms::penalty, &Terms::movement})
        covers &= do_estimates_overlap(sampled.curve[point].*term, exact.curve[point].*term);
    }
    miss_count += covers ? 0 : 1;
  }
  CHECK(miss_count <= 14);
}

}  // namespace ftpl
