// Tests a user's solver through the C++ API. The false-alarm probability is below 1e-6 per sampled
// run.
#include "ftpl/user_oracle.h"

#include <cmath>
#include <thread>

#include "bad_input.h"
#include "commands/cases.h"
#include "commands/check.h"
#include "commands/regret.h"
#include "commands/stability.h"
#include "commands/ties.h"

namespace ftpl::testing {
namespace {

// Minimizes over the unit cube where each loss is `slope` times the sum of the coordinates.
UserOracle make_threshold_oracle(std::size_t dimension, double slope = 1) {
  return {.solve =
              [slope](std::size_t round, const Matrix& sigmas) {
                Matrix points = sigmas;
                const double threshold = slope * static_cast<double>(round - 1);
                for (double& value : points.values) value = value > threshold ? 1 : 0;
                return points;
              },
          .box = std::vector(dimension, Interval{0, 1})};
}

CheckOptions make_first_round_options() {
  CheckOptions options;
  options.rounds = {1};
  options.etas = {0.5};
  options.target.draws = 20'000;
  options.confidence = 1 - 1e-6;
  return options;
}

TEST_CASE("--strict judges every declared round of a user's oracle, and fails on a skipped claim") {
  CheckOptions options = make_first_round_options();
  options.rounds = {};
  options.target.draws = 100;
  options.strict = true;
  options.claims = {"stability <= 2"};
  UserOracle oracle = make_threshold_oracle(1);
  CHECK(check({oracle, {}}, options).json().at("claims").size() == 1);
  oracle.rounds = 20;
  const Result declared = check({oracle, {}}, options);
  CHECK(declared.json().at("claims").size() == 20);
  CHECK(declared.exit_status() == kDone);
  options.claims.emplace_back("monotonicity-1d");
  CHECK(check({oracle, {}}, options).exit_status() == kClaimFailed);
}

TEST_CASE("a user's oracle matches the closed form and runs only on the calling thread") {
  UserOracle oracle = make_threshold_oracle(2);
  oracle.solve = [solve = oracle.solve, caller = std::this_thread::get_id()](std::size_t round,
                                                                             const Matrix& sigmas) {
    if (std::this_thread::get_id() != caller) throw std::logic_error("called on another thread");
    return solve(round, sigmas);
  };
  const Json serial = stability({oracle, {}}, make_first_round_options()).json().at("stability");
  CHECK(encloses(serial[0], 2 * (1 - std::exp(-0.5))));
  CHECK(read_estimate(serial[0]).half_width() < 0.04);

  UserOracle thread_safe_oracle = make_threshold_oracle(2);
  thread_safe_oracle.thread_safe = true;
  CHECK(stability({thread_safe_oracle, {}}, make_first_round_options()).json().at("stability") ==
        serial);
}

TEST_CASE("claims on a user's oracle use its declared constants") {
  UserOracle oracle = make_threshold_oracle(2);
  const auto claim = [&](const char* name) {
    return find_claim_entry(check({oracle, {}}, make_first_round_options()).json(), name);
  };
  CHECK(claim("sharp").at("verdict") == "skipped");
  oracle.lipschitz = 1;
  CHECK(near(claim("sharp").at("bound"), 0.5 * 1 * 2 * 2));
  CHECK(claim("sharp").at("verdict") == "holds");
  CHECK(claim("lemma3").at("reason") == "needs B, which the oracle does not declare");
  oracle.lipschitz = 0.1;
  CHECK(claim("sharp").at("verdict") == "violated");
}

// The double of 0.1 is above 1/10, and that of 0.3 is below 3/10.
TEST_CASE("the declared constants of a user's oracle are the decimals typed") {
  for (const char* typed : {"0.1", "0.3"}) {
    UserOracle oracle = make_threshold_oracle(1);
    oracle.lipschitz = oracle.magnitude = std::stod(typed);
    const auto judge = [&](const std::string& left) -> std::string {
      CheckOptions options = make_first_round_options();
      options.target.draws = 16;
      options.claims = {left + " " + typed};
      return check({oracle, {}}, options).json().at("claims").at(0).at("verdict");
    };
    for (const std::string name : {"G", "B", "G_max", "B_max"}) {
      INFO(name, " = ", std::string(typed));
      CHECK(judge(name + " <=") == "holds");
      CHECK(judge(name + " >=") == "holds");
      CHECK(judge(name + " <") == "violated");
      CHECK(judge(name + " >") == "violated");
    }
    oracle.lipschitz = oracle.magnitude = std::nullopt;
    oracle.linear = {1, 1, {std::stod(typed)}};
    for (const std::string name : {"G", "B", "A"}) {
      CHECK(judge(name + " <=") != "violated");
      CHECK(judge(name + " >=") != "violated");
    }
  }
}

// The first loss of two-points has slope 1, so this solver errs for sigma between 1 and 2.
TEST_CASE("a user's oracle is compared with the exact oracle on an enumerated problem") {
  const Json result =
      check({make_threshold_oracle(1, 2), load_case("two-points")}, make_first_round_options())
          .json();
  const Json& misses = result.at("misses");
  CHECK(misses[0].at("probability").at("estimate") == 0);
  CHECK(encloses(misses[1].at("probability"), std::exp(-0.5) - std::exp(-1)));
  CHECK(find_claim_entry(result, "sharp").at("verdict") == "skipped");
}

// On {0, 1}^2, the threshold oracle keeps 0 at a tie, which is the least point.
TEST_CASE("ties identifies the rule of a user's oracle, whose loss function gives the reference") {
  UserOracle oracle = make_threshold_oracle(2);
  oracle.rounds = 3;
  oracle.loss = [caller = std::this_thread::get_id()](std::size_t, const Matrix& points) {
    if (std::this_thread::get_id() != caller) throw std::logic_error("called on another thread");
    std::vector<double> losses(points.rows);
    for (std::size_t i = 0; i < points.rows; ++i) losses[i] = points.row(i)[0] + points.row(i)[1];
    return losses;
  };
  Problem square;
  square.domain = std::make_shared<Domain>(Domain::grid({{0, 1}, {0, 1}}));
  TiesOptions options;
  static_cast<SweepOptions&>(options) = make_first_round_options();
  options.rounds = {2};
  options.target.draws = 200;
  const Json entry = ties({oracle, square}, options).json().at("solver").at(0);
  CHECK(entry.at("matching_rules") == Json{"first", "lex-min"});
  CHECK(entry.at("repeatable") == true);
  CHECK(encloses(entry.at("farthest"), 2 * (std::exp(-0.5) - std::exp(-1))));
}

// With l_t(w) = w and w* = 0, round t costs P(sigma > t - 1).
TEST_CASE("the regret of a user's oracle with linear losses matches the closed form") {
  UserOracle oracle = make_threshold_oracle(1);
  oracle.linear = {3, 1, {1, 1, 1}};
  RegretCommandOptions options;
  options.etas = {0.5};
  options.target.draws = 4000;
  options.confidence = 1 - 1e-6;
  const Json entry = regret({oracle, {}}, options).json().at("regret").at(0);
  CHECK(encloses(entry, 1 + std::exp(-0.5) + std::exp(-1)));
  CHECK(read_estimate(entry).half_width() < 0.2);
}

TEST_CASE("invalid answers of a user's oracle are rejected, and its exceptions propagate") {
  UserOracle oracle = make_threshold_oracle(2);
  const auto estimate = [&] { stability({oracle, {}}, make_first_round_options()); };
  oracle.box[1].upper = 0.5;
  check_input_error(estimate, "w2 = 1");
  oracle.solve = [](std::size_t, const Matrix&) { return Matrix{1, 2, {0, 0}}; };
  check_input_error(estimate, "shape");
  oracle.solve = [](std::size_t, const Matrix&) -> Matrix { throw std::domain_error("mine"); };
  CHECK_THROWS_AS(estimate(), std::domain_error);
}

}  // namespace
}  // namespace ftpl::testing
