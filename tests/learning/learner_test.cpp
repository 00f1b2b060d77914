// Compares each algorithm for a learner's plays with rational arithmetic and with the others.
#include "learning/learner.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <atomic>
#include <numeric>
#include <random>

#include "learning/regret/regret_model.h"
#include "learning/regret/regret_sampler.h"
#include "model/constants/constants.h"
#include "model/constants/repeated_lipschitz.h"
#include "model/domain/shapes.h"
#include "model/load.h"
#include "numeric/rational.h"
#include "oracle/ties/tied_set.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

Problem make_random_problem(const Domain& domain, std::size_t rounds, const std::string& settings,
                            const std::function<double(std::mt19937&)>& loss) {
  Problem problem =
      parse_problem("[domain]\npoints = [[0]]\n[losses]\ntable = [[0]]\n[noise]\n" + settings);
  std::mt19937 random(static_cast<unsigned>(rounds));
  Matrix table{rounds, domain.size(), std::vector<double>(rounds * domain.size())};
  for (double& value : table.values) value = loss(random);
  problem.domain = std::make_shared<Domain>(domain);
  problem.losses = make_table_losses(std::move(table));
  return problem;
}

double draw_bernoulli_loss(std::mt19937& random) { return static_cast<double>(random() % 2); }

// Sums of these values are inexact in doubles and often tie in exact arithmetic.
double draw_ill_conditioned_loss(std::mt19937& random) {
  return std::array{0.1, -0.1, 0.3, 1e17, -1e17, 0.0}[random() % 6];
}

// The highest index that minimizes scores - sigma . w.
PointIndex find_rational_minimizer(const Domain& domain, std::vector<Rational> scores,
                                   std::span<const double> sigma) {
  PointIndex leader = 0;
  for (PointIndex point = 0; point < domain.size(); ++point) {
    for (std::size_t k = 0; k < sigma.size(); ++k) {
      scores[point] -= Rational(sigma[k]) * Rational(domain.at(point, k));
    }
    if (scores[point] <= scores[leader]) leader = point;
  }
  return leader;
}

void check_plays(const Problem& problem, const LearnerRule& rule) {
  const std::size_t rounds = problem.losses->rounds();
  const Strategy strategy(problem, rule, rounds, 1);
  const Adversary adversary(problem, rule.fresh_noise ? kCacheBytes : 0);
  Learner learner(strategy, adversary.rows(), 3);
  std::vector<Rational> totals(problem.domain->size());
  std::vector<double> last(totals.size());
  for (std::size_t round = 1; round <= rounds; ++round) {
    std::vector<Rational> scores = totals;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      if (!rule.objective.cumulative_loss) scores[i] = 0;
      if (rule.objective.last_loss) scores[i] += Rational(last[i]);
      if (rule.regularizer) scores[i] += Rational(problem.domain->at(i, 0) * round);
    }
    const PointIndex play = learner.play();
    REQUIRE(play == find_rational_minimizer(*problem.domain, scores, learner.sigma()));
    learner.observe(adversary.key(round, 0));
    problem.losses->evaluate(round, 0, last);
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += Rational(last[i]);
  }
  CHECK(learner.best() == std::ranges::min_element(totals) - totals.begin());
}

// Compares each play with the tied set computed from exact sums over all points.
void check_tied_plays(const Problem& problem, const LearnerRule& rule) {
  const std::size_t rounds = problem.losses->rounds();
  const Strategy strategy(problem, rule, rounds, 1);
  const Adversary adversary(problem, rule.fresh_noise ? kCacheBytes : 0);
  Learner learner(strategy, adversary.rows(), 5);
  std::vector<PointIndex> all_points(problem.domain->size());
  std::ranges::iota(all_points, 0);
  ExactSums totals(all_points.size());
  std::vector<double> last(all_points.size());
  for (std::size_t round = 1; round <= rounds; ++round) {
    ExactSums objective =
        rule.kind == LearnerKind::kBestResponse ? ExactSums(all_points.size()) : totals;
    if (rule.kind != LearnerKind::kFtpl && rule.kind != LearnerKind::kFtl) objective.add(last);
    const PointIndex play = learner.play();
    const auto tied =
        find_tied_among(*problem.domain, objective, problem.oracle, learner.sigma(), all_points);
    REQUIRE(play == strategy.pick(tied, round, 5, std::nullopt));
    learner.observe(adversary.key(round, 0));
    problem.losses->evaluate(round, 0, last);
    totals.add(last);
  }
}

TrajectorySource::TrajectoryBatch simulate_batch(const TrajectorySource& source) {
  constexpr std::size_t kRuns = 6;
  TrajectorySource::TrajectoryBatch runs(source.ranges().size(), kRuns);
  source.play(40, runs);
  return runs;
}

// Compares the round-block source, or the tree source if `cache_bytes` is empty, with the plain
// source. With integer losses and coordinates, all sums are exact.
void check_same_runs(const Problem& problem, const LearnerRule& rule,
                     std::optional<double> cache_bytes) {
  const Strategy strategy(problem, rule, problem.losses->rounds(), 2);
  if (cache_bytes) REQUIRE(can_use_round_blocks(problem, strategy));
  const std::vector<LossConstantSums> sums =
      accumulate_loss_constants(*problem.domain, Adversary(problem, 0), false);
  const auto source = cache_bytes ? make_round_block_source(problem, strategy, *cache_bytes, {})
                                  : make_tree_search_source(problem, strategy, sums);
  if (!cache_bytes) source->prepare({38, 50, 0, 50}, {});
  const TrajectorySource::TrajectoryBatch actual = simulate_batch(*source);
  const auto plain = make_plain_source(problem, strategy, sums, kCacheBytes);
  const TrajectorySource::TrajectoryBatch expected = simulate_batch(*plain);
  CHECK(plain->ranges().back().regret.contains(expected.terms.back().regret));
  CHECK(plain->ranges().back().regret.width() <= sums.back().range.upper * (1 + 1e-9));
  CHECK(actual.initial_distances == expected.initial_distances);
  const auto ranges = source->ranges();
  for (std::size_t i = 0; i < actual.terms.size(); ++i) {
    const RegretTerms<double>& terms = actual.terms[i];
    REQUIRE(terms.regret == expected.terms[i].regret);
    REQUIRE(terms.stability == expected.terms[i].stability);
    REQUIRE(terms.movement == expected.terms[i].movement);
    if (strategy.fixed_eta()) REQUIRE(terms.penalty == doctest::Approx(expected.terms[i].penalty));
    const RegretTerms<Interval>& range = ranges[i / actual.size()];
    REQUIRE(range.regret.contains(terms.regret));
    REQUIRE(range.stability.contains(terms.stability));
    REQUIRE(range.movement.contains(terms.movement));
  }
}

const char* const kDiscreteNoise =
    "distribution = 'discrete'\nvalues = [0, 1, 2]\nweights = [1, 1, 1]\n";

}  // namespace

TEST_CASE("each learner plays the minimizer of exact arithmetic") {
  using enum LearnerKind;
  for (const Domain& domain : {make_uniform_grid({{-1, 1, 3}, {0, 1, 3}}), subsets(11, 1),
                               make_uniform_grid({{-1, 2, 2}})}) {
    const Formula regularizer("w1 * t", get_regularizer_variables(domain.dimension()));
    for (const std::string& noise :
         {std::string("eta = '1 / t'"), kDiscreteNoise + std::string("eta = 10")}) {
      for (const auto loss : {draw_bernoulli_loss, draw_ill_conditioned_loss}) {
        const Problem problem =
            make_random_problem(domain, 40, noise + "\n[oracle]\nties = 'last'", loss);
        for (const LearnerRule& rule : {LearnerRule{kFtpl},
                                        {kFtpl, true},
                                        {kOptimistic, true},
                                        {kFtl},
                                        {kFtrl, false, regularizer},
                                        {kBestResponse}}) {
          for_each_simd_target([&] { check_plays(problem, rule); });
        }
      }
    }
  }
}

TEST_CASE("every objective that the table can state is minimized, by every method that applies") {
  const Domain line = make_uniform_grid({{-1, 1, 5}});
  const Formula regularizer("w1 * t", get_regularizer_variables(1));
  for (unsigned terms = 1; terms < 16; ++terms) {
    LearnerRule rule;
    rule.objective = {(terms & 1U) != 0, (terms & 2U) != 0, (terms & 4U) != 0, (terms & 8U) != 0};
    if (rule.objective.last_loss && rule.objective.regularizer) continue;
    if (rule.objective.regularizer) rule.regularizer = regularizer;
    INFO(terms);
    check_plays(make_random_problem(
                    line, 20, kDiscreteNoise + std::string("eta = 1\n[oracle]\nties = 'last'"),
                    draw_bernoulli_loss),
                rule);
    if (!rule.objective.noise) continue;

    // The two intervals are disjoint with probability at most 2e-6.
    const Problem problem = make_random_problem(line, 12, "eta = 1", draw_bernoulli_loss);
    const Strategy strategy(problem, rule, 12, 1);
    const auto sums = accumulate_loss_constants(line, Adversary(problem, 0), false);
    RegretOptions options{.target = {.draws = 1000, .max_draws = {}}, .error_probability = 2e-6};
    const Estimate automatic =
        estimate_regret(*make_regret_model(problem), strategy, sums, options).curve.back().regret;
    options.method = Method::kPlain;
    const Estimate plain =
        estimate_regret(*make_regret_model(problem), strategy, sums, options).curve.back().regret;
    CHECK(automatic.lower <= plain.upper);
    CHECK(plain.lower <= automatic.upper);
  }
}

TEST_CASE("the unrolled scan finds the minimizer and detects ties") {
  for (const Domain& domain :
       {make_uniform_grid({{0, 12, 13}, {0, 10, 11}}), make_uniform_grid({{0, 132, 133}})}) {
    for (const std::string& noise : {std::string("eta = 30\ndistribution = 'gaussian'"),
                                     kDiscreteNoise + std::string("eta = 1")}) {
      const Problem problem =
          make_random_problem(domain, 60, noise + "\n[oracle]\nties = 'last'", draw_bernoulli_loss);
      for (const LearnerKind kind : {LearnerKind::kOptimistic, LearnerKind::kFtl}) {
        for_each_simd_target([&] { check_plays(problem, {kind, true}); });
      }
    }
  }
}

TEST_CASE("under an inexact oracle each learner picks from the exact tied set") {
  using enum LearnerKind;
  using Loss = double (*)(std::mt19937&);
  const Loss smooth = [](std::mt19937& random) { return static_cast<double>(random()) / 1e9 - 1; };
  // Sums of these hit rounding midpoints of bfloat16 and overflow float16.
  const Loss integer_loss = [](std::mt19937& random) {
    return static_cast<double>(random() % 3 + 30);
  };
  const Loss large = [](std::mt19937& random) { return static_cast<double>(random() % 9000); };
  for (const Domain& domain : {make_uniform_grid({{-1, 1, 9}, {0, 1, 9}}), subsets(11, 1)}) {
    for (const char* oracle :
         {"alpha = 1", "alpha = 0.3\nbeta = 0.02", "precision = 'bfloat16'",
          "precision = 'float32'", "precision = 'float16'\nalpha = 0.5", "alpha = 1.7e308"}) {
      INFO(oracle);
      for (const Loss loss : {smooth, integer_loss, large, Loss(draw_ill_conditioned_loss)}) {
        const Problem problem = make_random_problem(
            domain, 25, fmt::format("eta = 0.3\n[oracle]\nties = 'random'\n{}", oracle), loss);
        for (const LearnerRule& rule :
             {LearnerRule{kFtpl}, {kOptimistic, true}, {kFtl}, {kBestResponse}}) {
          check_tied_plays(problem, rule);
        }
      }
    }
  }
}

TEST_CASE("the tree source reproduces the trajectories of the plain source") {
  const Domain domain = make_uniform_grid({{0, 11, 12}, {-4, 4, 9}});
  const std::string discrete_noise = kDiscreteNoise + std::string("eta = 0.5\n[oracle]\nties = ");
  for (const std::string& noise :
       {std::string("eta = 3"), discrete_noise + "'sticky'", discrete_noise + "'random'\nalpha = 1",
        std::string("eta = '9 / t'\ndistribution = 'gaussian'\nprecision = 'float16'"),
        std::string("eta = 0.1\n[oracle]\nprecision = 'bfloat16'")}) {
    INFO(noise);
    for (const LearnerRule& rule :
         {LearnerRule{}, {LearnerKind::kFtpl, true}, {LearnerKind::kOptimistic}}) {
      check_same_runs(make_random_problem(domain, 23, noise, draw_bernoulli_loss), rule,
                      std::nullopt);
    }
  }
}

TEST_CASE("tree and uncached round-block sources subtract offsets like the plain source") {
  // Without the subtraction, sums of these would round to even numbers.
  const auto shifted_loss = [](std::mt19937& random) {
    return 0x1p52 + draw_bernoulli_loss(random);
  };
  const Problem problem =
      make_random_problem(make_uniform_grid({{0, 11, 12}, {-4, 4, 9}}), 23,
                          kDiscreteNoise + std::string("eta = 0.5"), shifted_loss);
  for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic}) {
    check_same_runs(problem, {kind}, std::nullopt);
    check_same_runs(problem, {kind}, 2000);
  }
}

TEST_CASE("the plain source is selected over trees when most points are tied") {
  const auto method = [](const char* alpha) {
    const Problem problem = make_random_problem(
        make_uniform_grid({{0, 1, 128}, {0, 1, 128}}), 2,
        fmt::format("eta = 0.01\n[oracle]\nalpha = {}", alpha), draw_bernoulli_loss);
    const Strategy strategy(problem, {}, 2, 1);
    RegretOptions options;
    options.target.draws = 4;
    const auto sums = accumulate_loss_constants(*problem.domain, Adversary(problem, 0), false);
    return get_regret_method_name(
        sample_regret(*make_regret_model(problem), strategy, sums, options).method);
  };
  CHECK(method("0.01") == "trees");
  CHECK(method("1000") == "plain");
}

TEST_CASE("RepeatedLipschitz equals the Lipschitz constant of each loss") {
  std::mt19937 random(4);
  Matrix random_points{70, 30, std::vector<double>(2100)};
  for (double& value : random_points.values) value = static_cast<double>(random() % 1000) / 7;
  // Two nearby points, which often attain G although neither has an extreme loss.
  Matrix near_duplicates = random_points;
  std::copy_n(near_duplicates.values.begin(), 29, near_duplicates.values.begin() + 30);
  for (const Domain& domain : {Domain(random_points), Domain(near_duplicates)}) {
    const RepeatedLipschitz slopes(domain, 100);
    for (const double scale : {1.0, 0.1, 1e-310, 1e305, 0.0}) {
      for (const unsigned levels : {2, 5, 1000}) {
        std::vector<double> loss(domain.size());
        for (double& value : loss) value = scale * static_cast<double>(random() % levels);
        CHECK(slopes.of(loss) == lipschitz(domain, loss, Norm::kL1).constant);
      }
    }
  }
}

TEST_CASE("uncached round blocks evaluate each loss twice and give the same estimates") {
  struct CountedLosses final : Losses {
    explicit CountedLosses(std::shared_ptr<const Losses> losses) : inner(std::move(losses)) {}
    std::size_t rounds() const override { return inner->rounds(); }
    void evaluate(std::size_t round, std::size_t first, std::span<double> values) const override {
      if (round == rounds()) ++evaluation_count;
      inner->evaluate(round, first, values);
    }
    std::shared_ptr<const Losses> inner;
    mutable std::atomic<int> evaluation_count = 0;
  };
  Problem problem = make_random_problem(make_uniform_grid({{0, 2, 3}, {-1, 1, 3}}), 600,
                                        "eta = 0.2", draw_bernoulli_loss);
  const auto sums = accumulate_loss_constants(*problem.domain, Adversary(problem, 0), false);
  const auto counted = std::make_shared<CountedLosses>(problem.losses);
  problem.losses = counted;
  for (const bool fresh : {false, true}) {
    const Strategy strategy(problem, {LearnerKind::kFtpl, fresh}, 600, 2);
    RegretOptions options;
    options.target.draws = 700;
    const Regret cached = sample_regret(*make_regret_model(problem), strategy, sums, options);
    options.cache_bytes = 2000;
    counted->evaluation_count = 0;
    const Regret rebuilt = sample_regret(*make_regret_model(problem), strategy, sums, options);
    CHECK(counted->evaluation_count == 2);
    for (std::size_t point = 0; point < cached.curve.size(); ++point) {
      using Terms = RegretTerms<Estimate>;
      for (const auto term :
           {&Terms::regret, &Terms::stability, &Terms::penalty, &Terms::movement}) {
        CHECK((rebuilt.curve[point].*term).estimate ==
              doctest::Approx((cached.curve[point].*term).estimate).epsilon(1e-10));
      }
    }
  }
}

// The problem separates into two one-dimensional problems, whose regret is integrated exactly. The
// false-alarm rate is below 1e-6.
TEST_CASE("the control variate narrows the regret interval without bias") {
  const auto make_problem = [](const std::string& dimension, const std::string& loss) {
    return parse_problem("[domain]\nlower = -1\nupper = 1\nsize = 9\ndimension = " + dimension +
                         "\n[noise]\neta = 0.1\n[losses]\nrounds = 200\nformula = '" + loss + "'");
  };
  const Problem line = make_problem("1", "(w1 - sin(t))^2 / 4");
  const Problem plane = make_problem("2", "((w1 - sin(t))^2 + (w2 - sin(t))^2) / 4");
  const double expected =
      2 * estimate_regret(*make_regret_model(line), Strategy(line, {}, 200, 1), {}, {})
              .curve.back()
              .regret.estimate;
  const auto sums = accumulate_loss_constants(*plane.domain, Adversary(plane, 0), false);
  for (const bool fresh : {false, true}) {
    const Strategy strategy(plane, {LearnerKind::kFtpl, fresh}, 200, 1);
    REQUIRE(make_round_block_source(plane, strategy, kCacheBytes, {})->control() != nullptr);
    RegretOptions options;
    options.target.draws = 20'000;
    options.error_probability = 5e-7;
    const Estimate actual =
        sample_regret(*make_regret_model(plane), strategy, sums, options).curve.back().regret;
    CHECK(actual.interval().contains(expected));
    CHECK(actual.half_width() < 0.025 * expected);
  }
}

TEST_CASE("the round-block source resolves the ties of rounded noise and inexact oracles") {
  for (const Domain& domain :
       {make_uniform_grid({{0, 4, 5}, {-2, 2, 5}, {0, 2, 3}}), subsets(70, 1)}) {
    for (const char* noise :
         {"eta = 0.01\nprecision = 'bfloat16'", "eta = 0.2\nprecision = 'float32'",
          "eta = 0.2\n[oracle]\nalpha = 0.7\nties = 'sticky'",
          "eta = 0.2\n[oracle]\nbeta = 0.01\nties = 'last'",
          "eta = 0.2\n[oracle]\nprecision = 'bfloat16'",
          "eta = 0.01\nprecision = 'bfloat16'\n[oracle]\nalpha = 1",
          "eta = 0.3\nprecision = 'bfloat16'\ndistribution='uniform'\n[oracle]\nties='random'"}) {
      INFO(noise);
      for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic})
        check_same_runs(make_random_problem(domain, 150, noise, draw_bernoulli_loss), {kind},
                        kCacheBytes);
    }
  }
}

TEST_CASE("the round-block source reproduces the trajectories of the plain source") {
  const std::string discrete_noise = kDiscreteNoise + std::string("eta = 0.5\n[oracle]\nties = ");
  const Domain small = make_uniform_grid({{0, 2, 3}, {-1, 1, 3}});
  const Domain pruned = make_uniform_grid({{0, 4, 5}, {-2, 2, 5}, {0, 2, 3}});
  for (const std::string& noise : {std::string("eta = 0.2"), std::string("eta = 1e30"),
                                   discrete_noise + "'sticky'", discrete_noise + "'random'",
                                   std::string("eta = '1 / sqrt(t)'\ndistribution = 'gaussian'")}) {
    INFO(noise);
    for (const LearnerKind kind : {LearnerKind::kFtpl, LearnerKind::kOptimistic}) {
      check_same_runs(make_random_problem(small, 5, noise, draw_bernoulli_loss), {kind},
                      kCacheBytes);
      check_same_runs(make_random_problem(pruned, 150, noise, draw_bernoulli_loss), {kind}, 20'000);
      check_same_runs(make_random_problem(subsets(70, 1), 100, noise, draw_bernoulli_loss), {kind},
                      kCacheBytes);
    }
  }
  // eta times these losses overflows, so every play is ambiguous in doubles.
  const auto huge = [](std::mt19937& random) {
    return std::ldexp(draw_bernoulli_loss(random), 900);
  };
  check_same_runs(make_random_problem(pruned, 20, "eta = 1e100", huge), {}, kCacheBytes);
  // Three tree levels, and several blocks between consecutive curve rounds.
  const Problem long_problem = make_random_problem(small, 9000, "eta = 0.05", draw_bernoulli_loss);
  for_each_simd_target([&] { check_same_runs(long_problem, {}, 1e6); });
}

}  // namespace ftpl
