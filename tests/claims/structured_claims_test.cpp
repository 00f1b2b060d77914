// Compares the pointwise claims on the structured route with those on the list of points.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "commands/check.h"
#include "io/config_node.h"
#include "model/domain/exact_coordinates.h"
#include "model/load.h"

namespace ftpl {
namespace {

struct ClaimTestDomain {
  const char* keys;
  std::size_t dimension;
};

constexpr std::array<ClaimTestDomain, 6> kClaimTestDomains{{
    {"dimension = 3\nlower = -0.3\nupper = 0.6\nsize = 4", 3},
    {"simplex = 5\nchoose = 2", 5},
    {"simplex = 3\nresolution = 3", 3},
    {"ranking = 3", 3},
    {"assignment = 2", 4},
    {"paths = [[0, 1], [1, 2], [0, 2], [2, 3], [1, 4]]\nsource = 0\ntarget = 3", 5},
}};

// Two rounds of linear losses, in tenths.
std::string make_claim_test_problem(const ClaimTestDomain& domain, std::string_view noise_keys,
                                    unsigned seed) {
  std::mt19937 generator(seed);
  std::array<std::vector<double>, 2> rows;
  for (std::vector<double>& row : rows) {
    for (std::size_t k = 0; k < domain.dimension; ++k)
      row.push_back(static_cast<double>(generator() % 9) / 10);
  }
  return fmt::format("[domain]\n{}\n[losses]\nlinear = [[{}], [{}]]\n[noise]\neta = 2\n{}",
                     domain.keys, fmt::join(rows[0], ","), fmt::join(rows[1], ","), noise_keys);
}

Problem read_claim_test_problem(const std::string& toml, Route route) {
  return read_problem(ConfigNode::parse(toml, "test", {}), {{}, {}, {}, route});
}

Json check_by_route(const std::string& toml, Route route, const char* claim, const char* shift,
                    std::uint64_t draws) {
  CheckOptions options;
  options.claims = {claim};
  options.rounds = {2};
  if (shift != nullptr) options.shift = shift;
  options.delta = "0.25";
  options.target.draws = draws;
  options.confidence = 1 - 1e-6;
  return check(read_claim_test_problem(toml, route), options).json().at("claims");
}

Rational parse_exact_number(const Json& number) {
  return number.is_string() ? Rational(number.get<std::string>()) : Rational(number.get<double>());
}

// Checks by brute force in rationals that each point of `witness` is a minimizer.
void check_witness_minimizers(const Problem& listed, const Json& witness) {
  const Domain& domain = *listed.domain;
  for (const Json& minimizer : witness.at("minimizers")) {
    const Json& sigma = witness.at(minimizer.at("at").get<std::string>());
    const auto point = minimizer.at("point").get<std::vector<double>>();
    std::vector<Rational> scores(domain.size());
    std::size_t index = domain.size();
    for (PointIndex i = 0; i < domain.size(); ++i) {
      if (get_point_coordinates(domain, i) == point) index = i;
      for (std::size_t t = 1; t < minimizer.at("round").get<std::size_t>(); ++t)
        scores[i] += listed.losses->evaluate_exactly(t, i).to_rational();
      for (std::size_t k = 0; k < domain.dimension(); ++k)
        scores[i] -=
            parse_exact_number(sigma[k]) * get_exact_coordinate(domain, i, k).to_rational();
    }
    REQUIRE(index < domain.size());
    CHECK(scores[index] == std::ranges::min(scores));
    CHECK((minimizer.at("index").is_null() || minimizer.at("index") == index));
  }
  const bool is_below =
      parse_exact_number(witness.at("left")) < parse_exact_number(witness.at("right"));
  CHECK(is_below == (witness.at("relation") == ">="));
}

// Returns the number of violated entries. Each comparison of intervals has a false-alarm rate below
// 2e-6. If `has_same_draws`, both routes must count the same failures.
std::size_t compare_claim_routes(const std::string& toml, const char* claim, const char* shift,
                                 std::uint64_t draws, bool has_same_draws) {
  CAPTURE(toml);
  INFO(std::string(claim), " with the shift ",
       std::string(shift != nullptr ? shift : "as published"));
  const Json expected = check_by_route(toml, Route::kEnumerated, claim, shift, draws);
  const Json actual = check_by_route(toml, Route::kStructured, claim, shift, draws);
  REQUIRE(actual.size() == expected.size());
  std::size_t violation_count = 0;
  for (std::size_t k = 0; k < actual.size(); ++k) {
    CAPTURE(k);
    if (actual[k].at("verdict") == "skipped" && expected[k].at("verdict") == "skipped") continue;
    CHECK(actual[k].at("vacuous") == expected[k].at("vacuous"));
    bool is_bracket_open = false;
    if (actual[k].contains("least_shift")) {
      const Json& bracket = actual[k].at("least_shift");
      CHECK(number(bracket.at("lower")) <= number(expected[k].at("least_shift").at("upper")));
      CHECK(number(bracket.at("upper")) >= number(expected[k].at("least_shift").at("lower")));
      is_bracket_open = actual[k].at("verdict") == "unrefuted" &&
                        number(bracket.at("lower")) <= number(actual[k].at("shift")) &&
                        number(actual[k].at("shift")) <= number(bracket.at("upper"));
    }
    for (const char* key : {"verdict", "exhaustive"}) {
      if (!is_bracket_open) CHECK(actual[k].at(key).dump() == expected[k].at(key).dump());
    }
    const auto get_probability = [&](const Json& entries, const char* key) {
      return entries[k].at("left").at(key).get<double>();
    };
    CHECK(get_probability(actual, "lower") <= get_probability(expected, "upper"));
    CHECK(get_probability(actual, "upper") >= get_probability(expected, "lower"));
    if (has_same_draws)
      CHECK(get_probability(actual, "estimate") ==
            doctest::Approx(get_probability(expected, "estimate")));
    if (actual[k].at("verdict") != "violated") continue;
    ++violation_count;
    check_witness_minimizers(read_claim_test_problem(toml, Route::kEnumerated),
                             actual[k].at("witness"));
  }
  return violation_count;
}

TEST_CASE("structured monotonicity matches the list of points under continuous noise") {
  std::size_t violation_count = 0;
  unsigned seed = 0;
  for (const ClaimTestDomain& domain : kClaimTestDomains) {
    ++seed;
    const std::string toml =
        make_claim_test_problem(domain, seed % 2 == 0 ? "" : "distribution = 'gaussian'", seed);
    violation_count += compare_claim_routes(toml, "monotonicity", "0.05", 1500, false);
    CHECK(compare_claim_routes(toml, "monotonicity", nullptr, 100, true) == 0);
  }
  CHECK(violation_count >= 12);
}

TEST_CASE("structured monotonicity is exact at the ties of discrete noise") {
  std::size_t violation_count = 0;
  unsigned seed = 10;
  for (const ClaimTestDomain& domain : kClaimTestDomains) {
    // With the first, ties are decided from the common denominator; with the second, in rationals.
    for (const char* shift : {"0.1", "0.1 + 1e-16"}) {
      const std::string toml =
          make_claim_test_problem(domain, "distribution = 'discrete'\nvalues = [0, 0.4]", ++seed);
      violation_count += compare_claim_routes(toml, "monotonicity", shift, 50, true);
    }
  }
  CHECK(violation_count >= 12);
}

TEST_CASE("the other pointwise claims count the same failures on both routes") {
  std::size_t violation_count = 0;
  unsigned seed = 30;
  for (const ClaimTestDomain& domain : kClaimTestDomains) {
    for (const char* noise : {"", "distribution = 'discrete'\nvalues = [0, 0.2, 0.4]"}) {
      const std::string toml = make_claim_test_problem(domain, noise, ++seed);
      violation_count += compare_claim_routes(toml, "sn-monotonicity", "0.1", 40, true);
      violation_count += compare_claim_routes(toml, "printed-lemma3-step", nullptr, 40, true);
      CHECK(compare_claim_routes(toml, "sn-monotonicity", nullptr, 40, true) == 0);
      CHECK(compare_claim_routes(toml, "lemma4", nullptr, 40, true) == 0);
    }
  }
  CHECK(violation_count >= 30);
}

TEST_CASE("a chain of terms has the same verdicts on both routes, under bounded noise and none") {
  const std::string toml =
      "[domain]\ndimension = 3\nlower = -1\nupper = 1\nsize = 5\n[losses]\nrounds = 2\n"
      "formula = 'sum((w[k+1] - w[k]^2)^2 / 10 + (-1)^(t + k) * w[k] / t for k in 1:d-1)'\n"
      "[noise]\neta = 0.7\n";
  std::size_t violation_count = 0;
  for (const char* shift : {"0.02", "0.3"}) {
    violation_count +=
        compare_claim_routes(toml + "distribution = 'uniform'", "monotonicity", shift, 500, false);
    violation_count +=
        compare_claim_routes(toml + "distribution = 'none'", "monotonicity", shift, 10, true);
    violation_count += compare_claim_routes(toml, "sn-monotonicity", shift, 60, true);
  }
  violation_count += compare_claim_routes(toml, "printed-lemma3-step", nullptr, 60, true);
  CHECK(violation_count >= 6);
}

TEST_CASE("sn-monotonicity finds its witness among thousands of tied minimizers") {
  // All 8,008 sets tie in round 2, and item 1 is in none of the minimizers of round 3.
  const std::string toml =
      "[domain]\nsimplex = 16\nchoose = 6\n[losses]\nrounds = 2\nformula = '(t == 2) * w1'\n"
      "[noise]\neta = 1\ndistribution = 'none'";
  const Json entries = check_by_route(toml, Route::kStructured, "sn-monotonicity", "0.5", 1);
  CHECK(entries[0].at("verdict") == "violated");
  CHECK(entries[1].at("verdict") == "unrefuted");
}

TEST_CASE("a checkpoint of a problem's listed points is recognized on the structured route") {
  const std::string toml = make_claim_test_problem(kClaimTestDomains[1], "", 1);
  const ProblemSource listed(read_claim_test_problem(toml, Route::kEnumerated));
  const ProblemSource structured(read_claim_test_problem(toml, Route::kStructured));
  CHECK(structured.digest_in_memory(Route::kEnumerated) == listed.digest_in_memory());
}

TEST_CASE("on a cube, monotonicity fails with probability 0 at a shift of the loss's slope") {
  // Coordinate k switches at sigma_k = 0.1 in round 2 and at 0.1 + g_k in round 3.
  const std::string toml =
      "[domain]\ndimension = 3\nlower = 0\nupper = 1\nsize = 2\n[losses]\n"
      "linear = [[0.1, 0.1, 0.1], [0.3, 0.2, 0.7]]\n[noise]\neta = 2";
  const Json entries = check_by_route(toml, Route::kStructured, "monotonicity", "0.3", 200);
  CHECK(entries[0].at("verdict") == "violated");
  CHECK(entries[0].at("witness").at("sigma")[0] == "1/10");
  CHECK(entries[0].at("left").at("estimate").get<double>() < 1e-9);
  CHECK(entries[1].at("verdict") == "holds");
  CHECK(entries[1].at("smallest_shift").get<double>() == doctest::Approx(0.2));
  CHECK(entries[2].at("left").at("estimate").get<double>() ==
        doctest::Approx(std::exp(-0.2) - std::exp(-1.0)));
  CHECK(check_by_route(toml, Route::kStructured, "monotonicity", "0.3 + 1e-20", 200)[0].at(
            "verdict") == "unrefuted");
}

}  // namespace
}  // namespace ftpl
