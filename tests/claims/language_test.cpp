// The claim language, against closed forms and brute force. A sampled check has a false-alarm rate
// below 1e-6.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "commands/check.h"
#include "ftpl/commands/ties.h"
#include "ftpl/user_oracle.h"
#include "io/config_node.h"
#include "model/load.h"

namespace ftpl {
namespace {

// On {0, 2}, w_2 = 2 if sigma > 0.5, and w_3 = 2 if sigma > 2. l_2(2) = 3.
constexpr const char* kTwoPointProblem =
    "domain.points = [0, 2]\nlosses.linear = [[0.5], [1.5]]\nnoise.eta = 0.4\nconstants.c = 0.1\n";
const double kTwoPointHigh = std::exp(-0.2);
const double kTwoPointNextHigh = std::exp(-0.8);
const double kTwoPointMove = kTwoPointHigh - kTwoPointNextHigh;

// Coordinate k is 0.3 in round 2 if sigma_k > 0.1, and in round 3 if sigma_k > 0.1 + g_k.
constexpr const char* kCubeProblem =
    "domain = {dimension = 3, lower = 0, upper = 0.3, size = 2}\n"
    "losses.linear = [[0.1, 0.1, 0.1], [0.3, 0.2, 0.7]]\nnoise.eta = 2\n";
constexpr std::array kCubeGradient = {0.3, 0.2, 0.7};
constexpr std::array kBothRoutes = {Route::kEnumerated, Route::kStructured};

double get_cube_move_probability(std::size_t k) {
  return std::exp(-0.2) * -std::expm1(-2 * kCubeGradient.at(k));
}

Problem read_language_problem(const std::string& toml, Route route = Route::kEnumerated) {
  return read_problem(ConfigNode::parse(toml, "test", {}), {{}, {}, {}, route});
}

CheckOptions make_language_options(const std::string& claim) {
  CheckOptions options;
  options.claims = {claim};
  options.rounds = {2};
  options.confidence = 1 - 1e-6;
  options.target.relative_error = 0.1;
  return options;
}

Json judge_text(const ProblemSource& problem, const std::string& claim, const char* shift = nullptr,
                std::optional<std::uint64_t> draws = {}) {
  CheckOptions options = make_language_options(claim);
  if (shift != nullptr) options.shift = shift;
  options.target.draws = draws;
  return check(problem, options).json().at("claims");
}

std::string get_verdict(const ProblemSource& problem, const std::string& claim,
                        const char* shift = nullptr, std::optional<std::uint64_t> draws = {}) {
  return judge_text(problem, claim, shift, draws).at(0).at("verdict");
}

void check_interval(const Json& interval, double expected, double max_width) {
  INFO(interval.dump(), " should contain ", expected);
  CHECK(number(interval.at("lower")) <= expected + 1e-12);
  CHECK(number(interval.at("upper")) >= expected - 1e-12);
  CHECK(number(interval.at("upper")) - number(interval.at("lower")) <= max_width);
}

std::string get_refusal(const std::string& toml, const std::string& claim) {
  try {
    judge_text(read_language_problem(toml), claim, nullptr, 50);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST_CASE("expectations on two points match their closed forms, by every method") {
  const std::vector<std::pair<const char*, double>> expectations = {
      {"E[move^2]", 4 * kTwoPointMove},
      {"E[exp(move)]", 1 + std::expm1(2) * kTwoPointMove},
      {"P[move > 1]", kTwoPointMove},
      {"P[move >= 20 * c]", kTwoPointMove},
      {"E[loss]", 3 * kTwoPointHigh},
      {"E[loss^2]", 9 * kTwoPointHigh},
      {"E[loss - next_loss]", 3 * kTwoPointMove},
      {"E[eta * w_next[1] + 1]", 0.8 * kTwoPointNextHigh + 1},
      {"P[w[1] > 0 && sigma[1] < 1]", kTwoPointHigh - std::exp(-0.4)},
      {"E[min(sigma[1], 1)]", -std::expm1(-0.4) / 0.4},
      {"E[w_next_shifted[1]]", 2 * std::exp(-0.4)},
      {"E[w[1] * w_other[1]]", 4 * kTwoPointHigh * kTwoPointHigh},
      {"total_variation", kTwoPointMove},
      {"max_log_ratio", std::log((1 - kTwoPointNextHigh) / (1 - kTwoPointHigh))}};
  for (const Method method : {Method::kAuto, Method::kPlain}) {
    for (const auto& [text, expected] : expectations) {
      CAPTURE(std::string(text));
      CheckOptions options = make_language_options(fmt::format("{} <= 100", text));
      options.method = method;
      options.shift = "10 * c";
      const Json claim =
          check(read_language_problem(kTwoPointProblem), options).json().at("claims")[0];
      check_interval(claim.at("expectations").at(text), expected, 0.4 * expected);
      CHECK(claim.at("verdict") == "holds");
    }
  }
}

TEST_CASE("A, loss_range, D1 and the constants have their exact values on both routes") {
  for (const Route route : kBothRoutes) {
    const Problem cube =
        read_language_problem(std::string(kCubeProblem) + "constants.m = '1/3'", route);
    for (const char* equal : {"A - 1.2", "loss_range - 0.36", "D1 - 0.9", "3 * m - 1"}) {
      CAPTURE(std::string(equal));
      CHECK(get_verdict(cube, fmt::format("{} <= 0", equal)) == "holds");
      CHECK(get_verdict(cube, fmt::format("{} < 0", equal)) == "violated");
    }
  }
  const std::string line = "domain.points = [0, 1, 2]\nnoise.eta = 1\nlosses.rounds = 2\n";
  CHECK(judge_text(read_language_problem(line + "losses.formula = '1 - t * w1 / 4'"), "A <= 1")[0]
            .at("values")
            .at("A") == 0.5);
  CHECK(judge_text(read_language_problem(line + "losses.formula = 'w1^2'"), "A <= 1")[0].at(
            "reason") == "needs a linear loss, for A");
}

TEST_CASE("a free k gives one outcome per coordinate, and a sum one term per index") {
  for (const Route route : kBothRoutes) {
    const Problem cube = read_language_problem(kCubeProblem, route);
    const Json claims = judge_text(cube, "P[w[k] - w_next[k] >= D_k] <= 0.45");
    REQUIRE(claims.size() == 3);
    double total = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      check_interval(claims[k].at("left"), get_cube_move_probability(k), 0.15);
      CHECK(claims[k].at("verdict") == (k == 2 ? "violated" : "holds"));
      total += get_cube_move_probability(k);
    }
    const Json sum = judge_text(cube, "sum(P[w[j] != w_next[j]] for j in 1:d) <= 2")[0];
    check_interval(sum.at("left"), total, 0.3);
    CHECK(sum.at("expectations").size() == 3);
    const Json neighbours = judge_text(cube, "E[w[k] * w[k+1]] <= 1");
    check_interval(neighbours[1].at("left"), 0.09 * std::exp(-0.4), 0.02);
    CHECK(neighbours[2].at("verdict") == "skipped");
  }
}

TEST_CASE("a threshold on the move is compared exactly, as typed") {
  // 0.3 + 0.3 + 0.3 is below 0.9 in doubles.
  const double all_move =
      get_cube_move_probability(0) * get_cube_move_probability(1) * get_cube_move_probability(2);
  for (const Route route : kBothRoutes) {
    const Problem cube = read_language_problem(kCubeProblem, route);
    check_interval(judge_text(cube, "P[move >= 0.9] <= 1")[0].at("left"), all_move, all_move / 4);
    CHECK(get_verdict(cube, "P[move > 0.9] <= 0") == "holds");
  }
}

TEST_CASE("sampling continues until a claim that is just true or just false is decided") {
  const Problem problem = read_language_problem(kTwoPointProblem);
  for (const double factor : {0.97, 1.03}) {
    const char* expected = factor > 1 ? "holds" : "violated";
    CHECK(get_verdict(problem, fmt::format("E[loss^2] <= {}", factor * 9 * kTwoPointHigh)) ==
          expected);
    CHECK(get_verdict(problem, fmt::format("E[loss^2]^2 <= {} * P[sigma[1] > 2]",
                                           std::pow(factor * 9 * kTwoPointHigh, 2) /
                                               kTwoPointNextHigh)) == expected);
  }
}

TEST_CASE("the difference of the sides decides a multiplicative bound at a small rate") {
  // E[loss] / E[next_loss] - 1 is 1.03e-6 here, far below the error of either mean.
  const Problem problem = read_language_problem(
      "domain = {dimension = 3, lower = 0, upper = 1, size = 2}\nnoise.eta = 1e-6\n"
      "losses.linear = [[5e5, 5e5, 5e5], [0.3, 0.6, 1.4]]",
      Route::kStructured);
  const double excess = 1e-6 * (0.09 + 0.36 + 1.96) / 2.3;
  for (const double factor : {0.7, 1.4}) {
    const Json claim =
        judge_text(problem, fmt::format("E[loss] <= (1 + {}) * E[next_loss]", factor * excess))[0];
    CHECK(claim.at("verdict") == (factor > 1 ? "holds" : "violated"));
    const double difference = (1 - factor) * excess * 2.3 * std::exp(-0.5);
    check_interval(claim.at("difference"), difference, 2 * std::abs(difference));
  }
}

TEST_CASE("under discrete noise an expectation is exact, and follows the tie rule") {
  // sigma is 0.1, 0.3 or 0.4, and the thresholds are 0.1 and 0.4.
  const std::string toml =
      "domain = {dimension = 1, lower = 0, upper = 1, size = 2}\nlosses.linear = [[0.1], [0.3]]\n"
      "noise = {eta = 10, distribution = 'discrete', values = [1, 3, 4], weights = [1, 2, 7]}\n";
  for (const Route route : kBothRoutes) {
    const Problem first = read_language_problem(toml, route);
    const Problem last = read_language_problem(toml + "oracle.ties = 'last'", route);
    CHECK(get_verdict(first, "P[move > 0] <= 0.9") == "holds");
    CHECK(get_verdict(first, "P[move > 0] < 0.9") == "violated");
    check_interval(judge_text(last, "P[move > 0] <= 1")[0].at("left"), 0.3, 1e-12);
    check_interval(judge_text(first, "E[w_next_shifted[1]] <= 1", "0.1")[0].at("left"), 0.7, 1e-12);
    check_interval(judge_text(last, "E[w_next_shifted[1]] <= 1", "0.1")[0].at("left"), 0.9, 1e-12);

    const Json tied = judge_text(first, "w_next_shifted[k] >= w[k]", "0.3")[0];
    CHECK(tied.at("verdict") == "violated");
    check_interval(tied.at("left"), 0.1, 1e-12);
    CHECK(tied.at("witness").at("sigma")[0] == "1/10");
    CHECK(get_verdict(first, "w_next_shifted[k] >= w[k]", "0.3 + 1e-18") == "holds");
  }

  TiesOptions options;
  options.rounds = {2};
  options.claims = {"P[move > 0] <= 0.5", "stability <= 0.5"};
  const Json result = ties(read_language_problem(toml), options).json();
  const std::map<std::string, double> expected = {
      {"first", 0.9}, {"last", 0.3}, {"nearest", 0.2}, {"farthest", 1}};
  std::size_t checked_count = 0;
  for (const Json& claim : result.at("claims")) {
    const auto rule = expected.find(claim.value("rule", ""));
    if (rule == expected.end()) continue;
    check_interval(claim.at("left"), rule->second, 1e-9);
    CHECK(claim.at("verdict") == (rule->second < 0.5 ? "holds" : "violated"));
    ++checked_count;
  }
  CHECK(checked_count == 8);
}

// In coordinate k, w_2 may be high from a threshold on, and w_3 may be low up to g_k above it. So a
// shift of exactly g_k fails at that threshold alone.
TEST_CASE("a claim that fails only at a tie is violated on listed points") {
  const Problem line = read_language_problem(kTwoPointProblem);
  const Json entry = judge_text(line, "w_next_shifted[1] >= w[1]", "1.5", 500).at(0);
  CHECK(entry.at("verdict") == "violated");
  CHECK(entry.at("witness").at("sigma") == Json{0.5});
  CHECK(get_verdict(line, "w_next_shifted[1] >= w[1]", "1.5000001", 500) == "unrefuted");

  const Json cube =
      judge_text(read_language_problem(kCubeProblem), "w_next_shifted[k] >= w[k]", "0.7", 500);
  CHECK(cube.at(0).at("verdict") == "unrefuted");
  CHECK(cube.at(2).at("verdict") == "violated");
  CHECK(cube.at(2).at("witness").at("sigma").at(2) == "1/10");
}

TEST_CASE("a claim about every sigma is violated with a witness, proved, or unrefuted") {
  for (const Route route : kBothRoutes) {
    const Problem cube = read_language_problem(kCubeProblem, route);
    // It fails where 0.1 < sigma_k < 0.1 + g_k - shift.
    const Json claims = judge_text(cube, "w_next_shifted[k] >= w[k] - move / 10", "0.25", 3000);
    for (const std::size_t k : {0, 2}) {
      CHECK(claims[k].at("verdict") == "violated");
      check_interval(claims[k].at("left"),
                     std::exp(-0.2) * -std::expm1(-2 * (kCubeGradient.at(k) - 0.25)), 0.15);
      const double sigma = claims[k].at("witness").at("sigma")[k];
      CHECK((0.1 < sigma && sigma < kCubeGradient.at(k) - 0.15));
      CHECK(claims[k].at("witness").at("left") == 0);
    }
    CHECK(claims[1].at("verdict") == "unrefuted");
    CHECK(number(claims[1].at("left").at("upper")) < 0.02);

    for (const char* claim :
         {"move <= D1", "w[2] <= 0.3", "sigma[1] >= 0", "loss - next_loss >= 0"})
      CHECK_MESSAGE(get_verdict(cube, claim) == "holds", claim);
    for (const char* claim : {"move < 0.9", "w[2] < 0.3", "sigma[1] < 2", "loss <= next_loss",
                              "w_shifted[1] + w_next_shifted[2] < 0.6"})
      CHECK_MESSAGE(get_verdict(cube, claim, nullptr, 500) == "violated", claim);
    CHECK(get_verdict(cube, "(loss - next_loss) / move <= G if move > 0", nullptr, 500) ==
          "unrefuted");
    CHECK(get_verdict(cube, "loss - next_loss <= G * move", nullptr, 500) ==
          (route == Route::kEnumerated ? "holds" : "unrefuted"));
    CHECK(get_verdict(cube, "loss - next_loss < G * move if move > 0", nullptr, 500) == "violated");
  }
}

TEST_CASE("a claim about every sigma covers each answer of an approximate oracle") {
  // With a slack of 1, w_2 = 0 is allowed up to sigma = 1, and w_3 = 2 from sigma = 1.5.
  const Problem problem = read_language_problem(std::string(kTwoPointProblem) + "oracle.alpha = 1");
  CHECK(get_verdict(problem, "w[1] >= w_next[1]", nullptr, 500) == "unrefuted");
  check_interval(judge_text(problem, "w[1] > 0", nullptr, 2000)[0].at("left"), -std::expm1(-0.4),
                 0.2);
}

TEST_CASE("claims are judged on the answers of a user's solver") {
  UserOracle oracle;
  oracle.box = {{0, 2}};
  oracle.solve = [](std::size_t round, const Matrix& sigmas) {
    Matrix points = sigmas;
    for (double& value : points.values) value = value > (round == 2 ? 0.5 : 2) ? 2 : 0;
    return points;
  };
  const ProblemSource solver(
      oracle, read_settings_sections(ConfigNode::parse("noise.eta = 0.4", "test", {})));
  check_interval(judge_text(solver, "E[move^2] <= 4")[0].at("left"), 4 * kTwoPointMove, 0.4);
  check_interval(judge_text(solver, "E[w_next_shifted[1]] <= 4", "1")[0].at("left"),
                 2 * std::exp(-0.4), 0.4);
  CHECK(get_verdict(solver, "w_next_shifted[k] >= w[k]", "1", 500) == "violated");
  CHECK(get_verdict(solver, "w_next_shifted[k] >= w[k]", "1.5", 500) == "unrefuted");
  CHECK(get_verdict(solver, "w_next_shifted[k] >= w[k]") == "skipped");
  CHECK(get_verdict(solver, "E[loss] <= 1") == "skipped");
}

TEST_CASE("a claim that cannot be judged is refused with the cause") {
  const std::vector<std::pair<const char*, const char*>> refusals = {
      {"E[sigma[1]] <= 1", "it is unbounded, as sigma[1] is in [0, inf]"},
      {"E[loss / move] <= 1", "a division by 0 is possible"},
      {"E[log(w[1])] <= 1", "'log' may be undefined, as w[1] is in [0, 2]"},
      {"1 / move >= 0", "a side has no finite value at some sigma"},
      {"P[move] <= 1", "has no condition"},
      {"E[(w[1] - E[w[1]])^2] <= 1", "a mean cannot be inside"},
      {"move <= E[move]", "both the mean E[move] and a per-draw variable"},
      {"E(move) <= 1", "write E[...]"},
      {"E[w] <= 1", "write w1 or w[k]"},
      {"E[w[2]] <= 1", "the index of w[2] is 2"},
      {"E[w[move]] <= 1", "depends on move"},
      {"E[mvoe] <= 1", "'move'"},
      {"stability <= 1 if eta < 1", "'if' needs a claim about every sigma"}};
  for (const auto& [claim, cause] : refusals)
    CHECK_MESSAGE(get_refusal(kTwoPointProblem, claim).contains(cause),
                  get_refusal(kTwoPointProblem, claim));
  CHECK(get_refusal(std::string(kTwoPointProblem) + "constants.G = 1", "G <= 1")
            .contains("constants.G: claims already have the name"));
  CHECK(get_verdict(read_language_problem(kTwoPointProblem), "E[move / alpha] <= 1") == "skipped");
}

}  // namespace
}  // namespace ftpl
