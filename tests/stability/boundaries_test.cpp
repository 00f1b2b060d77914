#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "last_round.h"
#include "oracle/enumerated/open_segments.h"
#include "oracle/ties/round_tie_breaker.h"
#include "stability/inexact/contender_search.h"

namespace ftpl {
namespace {

// Precisions, tolerances, rules and rates, each of which changes the margin or the oracle's choice.
std::vector<Problem> make_boundary_problems() {
  std::vector<Problem> problems;
  for (std::uint64_t seed = 1; const char* distribution : {"exponential", "gumbel", "uniform",
                                                           "laplace", "logistic", "gaussian"}) {
    problems.push_back(make_perturbed_quadratic_problem(seed == 1 ? 11 : 4, seed, distribution,
                                                        seed % 3 == 0 ? "1 / (t + 2)" : "0.4", 40));
    ++seed;
  }
  problems[1].oracle.alpha = 0.1;
  problems[1].oracle.ties = "last";
  problems[2].noise.precision = Precision::kBfloat16;
  problems[3].noise.precision = Precision::kBfloat16;
  problems[3].oracle.beta = 0.01;
  problems[4].oracle.precision = Precision::kBfloat16;
  problems[4].oracle.ties = "farthest";
  problems[5].noise.covariance = make_noise_covariance(
      {4, 4, {4, 1, 0.5, 0, 1, 1, 0.5, 0.25, 0.5, 0.5, 1, -0.5, 0, 0.25, -0.5, 2}});
  return problems;
}

TEST_CASE("open segments cover every position without a dominant point, and few others") {
  constexpr std::size_t kLineCount = 16;
  constexpr float kMargin = 0.01F;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<float> uniform(0, 1);
  std::size_t required_count = 0;
  std::size_t covered_count = 0;
  for (std::size_t point_count = 1; point_count <= 12; ++point_count) {
    std::vector slopes(point_count, std::vector<float>(kLineCount));
    std::vector<const float*> rows;
    std::array<std::vector<float>, 2> scores;
    for (std::vector<float>& row : slopes) {
      // Every other line has many equal slopes, as on a grid.
      for (std::size_t k = 0; k < kLineCount; ++k)
        row[k] = k % 2 == 0 ? uniform(random) : std::floor(3 * uniform(random)) / 2;
      rows.push_back(row.data());
      scores[0].push_back(uniform(random) / 2);
      scores[1].push_back(scores[0].back() + uniform(random) / 20);
    }
    const std::vector lower(kLineCount, -0.75F);
    const std::vector upper(kLineCount, 0.5F);
    std::vector<OpenSegment> segments;
    append_open_segments({rows,
                          {scores[0].data(), scores[1].data()},
                          static_cast<float>(kMargin + bound_segment_rounding(1)),
                          lower,
                          upper},
                         segments);
    for (std::size_t k = 0; k < kLineCount; ++k) {
      for (int step = -96; step < 64; ++step) {
        const double x = step / 128.0;
        bool has_dominant_point = false;
        for (std::size_t i = 0; i < point_count; ++i) {
          double gap = HUGE_VAL;
          for (std::size_t j = 0; j < point_count; ++j) {
            for (const std::vector<float>& round : scores) {
              const double rise = double{slopes[i][k]} - slopes[j][k];
              if (j != i) gap = std::min(gap, double{round[i]} - round[j] + x * rise);
            }
          }
          has_dominant_point |= gap > kMargin;
        }
        const auto count = std::ranges::count_if(segments, [&](OpenSegment segment) {
          return segment.coordinate == k && segment.begin <= x && x < segment.end;
        });
        if (count != 1) REQUIRE((count == 0 && has_dominant_point));
        required_count += static_cast<std::size_t>(!has_dominant_point);
        covered_count += static_cast<std::size_t>(count);
      }
    }
  }
  CHECK(required_count > 1000);
  CHECK(covered_count < 2 * required_count);
}

TEST_CASE("the contenders contain the tied sets of both rounds") {
  constexpr std::size_t kDrawCount = 500;
  for (const Problem& problem : make_boundary_problems()) {
    const LastRound round(problem);
    const EnumeratedRoundOracle oracle(round.problem, round.oracles);
    const StabilityOptions options;
    const ExecutionContext execution;
    const RoundContext context(round.problem, oracle, round.rates, options, execution);
    const ContenderSearch search(context);
    const std::size_t d = problem.get_dimension();
    std::vector<double> noise(kDrawCount * d);
    context.noise.draw(RandomStream(1, "test"), 0, noise);
    std::vector<double> slacks;
    std::vector<double> magnitudes(d);
    for (std::size_t i = 0; i < kDrawCount; ++i) {
      for (std::size_t k = 0; k < d; ++k) magnitudes[k] = std::abs(noise[i * d + k]);
      slacks.push_back(search.bound_margin(magnitudes, false));
    }
    const CandidateLists lists = search.find_contenders(noise, slacks);
    const RoundTies ties = find_round_ties(round.problem, round.oracles, round.rates, noise);
    std::size_t missing_count = 0;
    for (std::size_t i = 0; i < kDrawCount; ++i) {
      for (const TiedSets* sets : {&ties.before, &ties.after}) {
        for (const PointIndex point : (*sets)[i])
          missing_count += static_cast<std::size_t>(!std::ranges::contains(lists.of(i), point));
      }
    }
    CHECK(missing_count == 0);
    CHECK(lists.points.size() < kDrawCount * problem.domain->size() / 4);
  }
}

// Each of the 12 runs errs with probability at most 2e-7.
TEST_CASE("boundaries agrees with plain draws under every oracle, precision and measure" *
          doctest::test_suite("many draws")) {
  const std::array measures = {Measure::kL1,   Measure::kSwitch, Measure::kL2,
                               Measure::kLinf, Measure::kSwitch, Measure::kLoss};
  for (std::size_t index = 0; const Problem& problem : make_boundary_problems()) {
    CAPTURE(index);
    const LastRound round(problem);
    StabilityOptions options = make_strict_options(100'000, parse_method("boundaries"));
    options.measure = measures.at(index++);
    const Stability actual = round.estimate_by("boundaries", options);
    options.method = Method::kPlain;
    options.target.draws = 600'000;
    const Stability expected = round.estimate(options);
    check_agreement(actual, expected);
    CHECK(actual.total.lower > 0);
  }
}

}  // namespace
}  // namespace ftpl
