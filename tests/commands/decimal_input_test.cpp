// Decimal literals in input files and options are interpreted as exact rationals.
#include <fmt/format.h>

#include <random>

#include "bad_input.h"
#include "commands/cases.h"
#include "commands/game.h"

namespace ftpl {
namespace {

using namespace testing;

Json run_toml(const std::string& command, const std::string& toml,
              const OptionValues& option_values = {}) {
  const ScratchDirectory directory;
  return run_with_options(command, directory.write("problem.toml", toml), option_values).json();
}

std::string make_two_point_problem(const std::string& loss, const std::string& noise) {
  return fmt::format(
      "[domain]\npoints = [0, 1]\n[losses]\nformula = '{}'\nrounds = 10\n[noise]\n{}\n", loss,
      noise);
}

std::string make_line_problem(const std::string& loss, int size,
                              const std::string& noise = "eta = 1") {
  return fmt::format(
      "[domain]\ndimension = 1\nlower = 0\nupper = 1\nsize = {}\n[losses]\nformula = '{}'\nrounds "
      "= 1\n[noise]\n{}\n",
      size, loss, noise);
}

std::string get_verdict(const std::string& toml, const std::string& claim,
                        OptionValues option_values = {}) {
  option_values.emplace_back("claim", claim);
  return run_toml("check", toml, option_values).at("claims").at(0).at("verdict");
}

const std::string kZeroOrSevenNoise = "distribution = 'discrete'\nvalues = [0, 7]\neta = 1";

// After nine rounds the two points' losses differ by 6.3, and after ten by 7. The second point
// leads alone at sigma = 7 before round 10, and loses the tie after it.
TEST_CASE("a sum of decimals ties with the noise") {
  const std::vector<std::pair<std::string, std::string>> equivalent_problems = {
      {"0.7*w1", kZeroOrSevenNoise},
      {"7*w1", "distribution = 'discrete'\nvalues = [0, 7]\neta = 0.1"},
      {"0.07*w1", "distribution = 'discrete'\nvalues = [0, 0.21]\neta = 0.3"},
      {"(0.1 + 0.6)*w1 + 1e9", kZeroOrSevenNoise},
      {"w1 > 0 ? 0.7*w1 + w1*log(w1) : 0", kZeroOrSevenNoise},
      {"0.7*w1 + exp(t)", kZeroOrSevenNoise},
      {"w1/3", "distribution = 'discrete'\nvalues = [0, 1]\neta = '3/T'"},
      {"0.03*w1", "quantile = '0.1*3*floor(2*u)'\neta = 1"},
      {"0.7*w1", kZeroOrSevenNoise + "\nprecision = 'float16'"}};
  for (const auto& [loss, noise] : equivalent_problems) {
    INFO(loss, " under ", noise);
    const std::string toml = make_two_point_problem(loss, noise);
    for (const char* method : {"auto", "plain"}) {
      const Json entry =
          run_toml("stability", toml, {{"round", "10"}, {"method", method}, {"rel-error", "0.1"}})
              .at("stability")
              .at(0);
      CHECK(encloses(entry, 0.5));
      CHECK(entry.at("converged") == true);
    }
    const Json ties =
        run_toml("ties", toml, {{"round", "10"}, {"rel-error", "0.1"}, {"max-draws", "4000"}})
            .at("ties")
            .at(0);
    CHECK(encloses(ties.at("tie_probability"), 0.5));
    CHECK(number(ties.at("tie_probability").at("lower")) > 0.4);
  }
}

TEST_CASE("binary tables and rounded scores keep floating-point semantics") {
  // The double 0.7 is below 7/10, so the second point still leads alone after ten rounds.
  Problem problem = parse_problem(make_two_point_problem("0", kZeroOrSevenNoise));
  Matrix losses{10, 2, std::vector<double>(20)};
  for (std::size_t round = 0; round < 10; ++round) losses.row(round)[1] = 0.7;
  problem.losses = make_table_losses(losses);
  CHECK(run_with_options("stability", problem, {{"round", "10"}})
            .json()
            .at("stability")
            .at(0)
            .at("upper") == 0);
  // In float32, 7 - 1e-8 rounds to 7.
  const std::string almost_tied = make_two_point_problem("0.699999999*w1", kZeroOrSevenNoise);
  CHECK(run_toml("stability", almost_tied, {{"round", "10"}}).at("stability").at(0).at("upper") ==
        0);
  CHECK(encloses(
      run_toml("stability", almost_tied + "[oracle]\nprecision = 'float32'", {{"round", "10"}})
          .at("stability")
          .at(0),
      0.5));
}

TEST_CASE("an undecidable tie widens the interval to both outcomes") {
  const std::string toml = make_two_point_problem("exp(log(0.7))*w1", kZeroOrSevenNoise);
  const Json checked = run_toml("check", toml, {{"round", "10"}, {"claim", "stability <= 0.25"}});
  const Json& entry = checked.at("stability").at(0);
  CHECK(encloses(entry, 0));
  CHECK(encloses(entry, 0.5));
  CHECK(number(entry.at("upper")) < 0.6);
  CHECK(entry.at("converged") == false);
  CHECK(checked.at("claims").at(0).at("verdict") == "undecided");
  CHECK(checked.at("claims").at(0).at("reason").get<std::string>().contains("rests on rounding"));
  const Json rule = run_toml("ties", toml, {{"round", "10"}}).at("ties").at(0);
  CHECK(encloses(rule, 0));
  CHECK(encloses(rule, 0.5));
  CHECK(rule.at("tie_probability").at("lower") == 0);
  CHECK(run_toml("regret", toml, {{"draws", "200"}}).at("regret").at(0).at("rests_on_rounding") ==
        true);
  // Round 5 has no near tie.
  CHECK(run_toml("stability", toml, {{"round", "5"}}).at("stability").at(0).at("upper") == 0);
}

// With the loss c w, all points tie at sigma = 0 in round 1, and at sigma = c = G in round 2.
TEST_CASE("a shift of exactly G fails on every grid, and a longer one holds") {
  for (const int size : {2, 4, 6, 11, 13, 51}) {
    for (const char* loss : {"3*w1", "0.7*w1 + 0.1", "sqrt(2)*w1", "w1/7 + 1e-30*w1"}) {
      INFO(size, " points, ", std::string(loss));
      const std::string toml = make_line_problem(loss, size);
      const std::string verdict = get_verdict(toml, "monotonicity-1d", {{"shift", "G"}});
      CHECK(
          (verdict == "violated" || (verdict == "undecided" && std::string(loss) == "sqrt(2)*w1")));
      CHECK(get_verdict(toml, "monotonicity-1d", {{"shift", "1.000001*G"}}) == "holds");
    }
  }
  const std::string toml = make_line_problem("3*w1", 11);
  CHECK(get_verdict(toml, "monotonicity-1d", {{"shift", "G + 1e-30"}}) == "holds");
  const Json constructed = run_toml("ties", toml, {{"shift", "G"}}).at("constructed").at(0);
  CHECK(constructed.at("largest_tie") == 11);
  CHECK(constructed.at("violations") == 1);
}

TEST_CASE("a tie at the end of a bounded support is found") {
  // The points tie at sigma = 10 = 1 / eta in round 2, and at 11 in round 3.
  const std::string toml =
      "[domain]\npoints = [0, 1]\n[losses]\ntable = [[0, 10], [0, 1]]\n[noise]\ndistribution = "
      "'uniform'\neta = 0.1";
  CHECK(get_verdict(toml, "monotonicity-1d", {{"round", "2"}, {"shift", "0.5"}}) == "violated");
}

TEST_CASE("decimals in the shift and in delta are exact") {
  const std::string table =
      "[domain]\npoints = [0, 1, 2]\n[losses]\ntable = [[0, 1, 1000], [0, 1, 11]]\n"
      "[noise]\ndistribution = 'discrete'\nvalues = [0, 1]\neta = 1";
  const Json failed =
      run_toml("check", table, {{"round", "2"}, {"claim", "monotonicity-1d"}, {"shift", "0.1*G"}});
  CHECK(failed.at("claims").at(0).at("verdict") == "violated");
  CHECK(encloses(failed.at("monotonicity").at(0).at("violation"), 0.5));
  // Breakpoints are 0.4 apart and move by 0.3, so a leader falls by one step of 0.1 at most.
  const std::string plane =
      "[domain]\ndimension = 2\nlower = 0\nupper = 0.5\nsize = 6\n[losses]\n"
      "formula = 't == 1 ? 2*(w1^2 + w2^2) : 0.3*(w1 + w2)'\nrounds = 2\n[noise]\neta = 1";
  const auto get_plane_verdict = [&](const char* shift, const char* delta) {
    return get_verdict(plane, "monotonicity",
                       {{"round", "2"}, {"shift", shift}, {"delta", delta}, {"draws", "500"}});
  };
  CHECK(get_plane_verdict("G/10", "0.1") == "holds");
  CHECK(get_plane_verdict("G/10", "0.0999") == "violated");
  CHECK(get_plane_verdict("G", "0") == "violated");  // at ties alone
}

TEST_CASE("claims that hold with equality are decided") {
  const std::string line = make_line_problem("3*w1 + 0.1", 11, "eta = 0.1");
  for (const char* claim :
       {"G <= 3", "G >= 3", "B <= 3.1", "eta * G <= 0.3", "G_max >= 3", "D_sum <= 1"}) {
    INFO(std::string(claim));
    CHECK(get_verdict(line, claim) == "holds");
  }
  CHECK(get_verdict(line, "G < 3") == "violated");
  const std::string tenths =
      "[domain]\npoints = [0.2, 0.3]\n[losses]\nformula = '7*w1'\nrounds = 1\n[noise]\n"
      "distribution = 'discrete'\nvalues = [-1, 7]\nweights = [0.7, 0.3]\neta = 1";
  CHECK(get_verdict(tenths, "stability <= 0.03") == "holds");
  CHECK(get_verdict(tenths, "stability < 0.03") == "violated");
}

TEST_CASE("a constant that overflows double gives a verdict or an error message") {
  const std::string steep =
      "[domain]\npoints = [0, 1e-300, 1]\n[losses]\ntable = [[0, 1e300, 0], [0, 1, "
      "0]]\n[noise]\neta = 1";
  CHECK(get_verdict(steep, "monotonicity-1d", {{"round", "1"}, {"shift", "min(G_max, 1)"}}) !=
        "skipped");
  check_input_error([&] { get_verdict(steep, "monotonicity-1d", {{"shift", "G_max"}}); },
                    "expected a finite number");
}

TEST_CASE("branches in eta and away from the domain are exact") {
  const auto get_total = [](const std::string& eta) {
    return run_toml("stability", make_two_point_problem("w1", "eta = '" + eta + "'"),
                    {{"round", "3"}})
        .at("stability")
        .at(0);
  };
  // The second point leads from Z = 2 on in round 3, and from Z = 0.03 on in round 4.
  CHECK(encloses(get_total("0.1*t <= 0.3 ? 1 : 0.01"), std::exp(-0.03) - std::exp(-2)));
  const auto get_descent_regret = [](const std::string& condition) {
    return run_toml("regret", make_two_point_problem(condition + " ? (w1 - 1)^2 : w1^2", "eta = 1"),
                    {{"learner", "ogd"}, {"step", "0.1"}})
        .at("regret")
        .at(0)
        .at("estimate");
  };
  CHECK(get_descent_regret("0.1*t <= 0.3") == get_descent_regret("t <= 3"));
}

TEST_CASE("rounded input under continuous noise refutes no bound that is attained") {
  const std::string uniform = "distribution = 'uniform'\neta = ";
  struct Case {
    std::string loss, noise, round, value;
    double expected;
  };
  for (const Case& tested : std::vector<Case>{
           {"0.1*w1", uniform + "1", "10", "0.1", 0.1},
           {"w1", uniform + "0.1", "10", "0.1", 0.1},
           {"1000 + 0.1*w1", uniform + "1", "1", "0.1", 0.1},
           {"0.7*w1", uniform + "'1/6.3'", "10", "0", 0},
           {"1e6 + 0.3*w1", "eta = 1", "1", "1 - exp(-0.3)", -std::expm1(-0.3)},
           {"1e12 + 3e-4*w1", "eta = 1000", "1", "1 - exp(-0.3)", -std::expm1(-0.3)},
           {"1e12 + 3e-5*w1", "eta = 10000", "1", "1 - exp(-0.3)", -std::expm1(-0.3)}}) {
    INFO(tested.loss, " under ", tested.noise);
    for (const char* relation : {"stability <= ", "stability >= "}) {
      const Json result = run_toml("check", make_two_point_problem(tested.loss, tested.noise),
                                   {{"round", tested.round}, {"claim", relation + tested.value}});
      CHECK(result.at("claims").at(0).at("verdict") != "violated");
      CHECK(read_estimate(result.at("stability").at(0)).interval().contains(tested.expected));
    }
  }
  CHECK(get_verdict(make_two_point_problem("1e12 + 3e-5*w1", "eta = 1"), "G >= 3e-5",
                    {{"round", "1"}}) == "holds");
}

TEST_CASE("whether a loss is defined is decided on the typed numbers") {
  const auto get_loss = [](const std::string& formula, std::size_t point) {
    double value = 1;
    parse_problem(make_line_problem(formula, 11)).losses->evaluate(1, point, {&value, 1});
    return value;
  };
  CHECK(get_loss("sqrt(0.3 - 3*w1)", 1) == 0);
  check_input_error([&] { get_loss("-log(1 - w1 - 0.3)", 7); }, "expected a finite number");
  check_input_error([&] { get_loss("1/(0.3 - 3*w1)", 1); }, "expected a finite number");
  // An undefined value is neither absorbed by a zero factor nor cancelled.
  for (const char* loss :
       {"sin(w1) * (1/w1)", "w1 * log(w1)", "w1 * sqrt(w1 - 0.5)", "log(w1 - 5) - log(w1 - 5)"}) {
    check_input_error([&] { get_loss(loss, 0); }, "expected a finite number");
  }
}

TEST_CASE("a mask keeps its decimal boundary") {
  const std::string grid = "[domain]\ndimension = 2\nlower = 0\nupper = 1\nsize = 11\nwhere = '";
  const std::string rest = "'\n[losses]\nformula = 'w1'\nrounds = 1";
  CHECK(parse_problem(grid + "w1 + w2 <= 0.3" + rest).domain->size() == 10);
  CHECK(parse_problem(grid + "w1 + w2 - 0.3" + rest).domain->size() == 121 - 4);
  check_input_error([&] { parse_problem(grid + "exp(log(w1 + 1)) <= 1.3" + rest); },
                    "agree up to rounding");
}

TEST_CASE("the oracle reads sigma from CSV as exact decimals") {
  const ScratchDirectory directory;
  const Json rows =
      run_toml("oracle", make_line_problem("0.3*w1", 11),
               {{"round", "2"},
                {"sigma", directory.write("sigma.csv", "s\n0.3\n0.29999999999999\n").string()}})
          .at("oracle")
          .at("rows");
  CHECK(rows.at(0).at("minimizers").size() == 11);
  CHECK(rows.at(1).at("minimizers") == Json::array({0}));
}

// A random problem on integers, and the same one with coordinates divided by 10, losses by 100 and
// hence sigma by 10.
struct ScaledPair {
  std::string integers;
  std::string decimals;
};

ScaledPair make_scaled_pair(std::mt19937_64& generator, const std::string& rule) {
  std::vector<int> coefficients(6);
  for (int& coefficient : coefficients) coefficient = static_cast<int>(generator() % 7) - 3;
  const auto alpha = static_cast<int>(generator() % 3 == 0 ? generator() % 4 : 0);
  const bool varies = generator() % 3 == 0;
  const auto write = [&](double scale) {
    return fmt::format(
        "[domain]\ndimension = 2\nlower = {0}\nupper = {1}\nsize = 4\n[losses]\nrounds = 6\n"
        "formula = 'mod(t, 2) ? ({2}*w1 + {3}*w2)/{8} + {4}*w1*w2 : ({5}*abs(w1 - {9}) + "
        "{6}*w2)/{8} + {7}*w2^2'\n"
        "[noise]\ndistribution = 'discrete'\nvalues = [0, 3, 6, 9]\neta = '{10}{11}'\n"
        "[oracle]\nties = '{12}'\nalpha = {13}\n",
        -1 / scale, 2 / scale, coefficients[0], coefficients[1], coefficients[2] / 2,
        coefficients[3], coefficients[4], coefficients[5] / 2, scale, 1 / scale, 3 * scale,
        varies ? "/2^mod(t, 2)" : "", rule, alpha / (scale * scale));
  };
  return {write(1), write(10)};
}

void check_scaled(const Json& integers, const Json& decimals, double factor) {
  CHECK(number(decimals.at("estimate")) * factor ==
        doctest::Approx(number(integers.at("estimate"))).epsilon(1e-9));
}

TEST_CASE("a decimal problem gives the results of the same problem scaled to integers") {
  std::mt19937_64 generator(13);
  for (const char* rule :
       {"first", "last", "sticky", "random", "w1 + w2", "sticky", "lex-max", "abs(w1 - w2)"}) {
    const ScaledPair pair = make_scaled_pair(generator, rule);
    INFO(pair.decimals);
    const auto run_both = [&](const char* command, const OptionValues& option_values) {
      return std::pair(run_toml(command, pair.integers, option_values),
                       run_toml(command, pair.decimals, option_values));
    };
    const auto [integer_ties, decimal_ties] =
        run_both("ties", {{"round", "5"}, {"shift", "G"}, {"delta", "D/3"}});
    for (std::size_t i = 0; i < integer_ties.at("ties").size(); ++i) {
      check_scaled(integer_ties.at("ties").at(i), decimal_ties.at("ties").at(i), 10);
      check_scaled(integer_ties.at("ties").at(i).at("tie_probability"),
                   decimal_ties.at("ties").at(i).at("tie_probability"), 1);
    }
    for (const char* key : {"tried", "violations", "largest_tie", "surviving_rules"}) {
      CHECK(integer_ties.at("constructed").at(0).at(key) ==
            decimal_ties.at("constructed").at(0).at(key));
    }
    for (const OptionValues& learner :
         {OptionValues{{"learner", "ftl"}}, OptionValues{{"learner", "best-response"}},
          OptionValues{{"learner", "optimistic"}},
          OptionValues{{"learner", "ftrl"}, {"regularizer", "w1^2 + w2^2"}},
          OptionValues{{"method", "plain"}}}) {
      OptionValues option_values = learner;
      option_values.insert(option_values.end(), {{"draws", "64"}, {"claim", "regret <= 1000"}});
      if (learner[0].first == "learner") option_values.emplace_back("method", "plain");
      const auto [integers, decimals] = run_both("regret", option_values);
      check_scaled(integers.at("regret").at(0), decimals.at("regret").at(0), 100);
      check_scaled(integers.at("regret").at(0).at("movement"),
                   decimals.at("regret").at(0).at("movement"), 10);
    }
  }
}

TEST_CASE("a game's decimal payoffs tie as its integer ones do") {
  const auto play = [](const char* table) {
    GameOptions options;
    options.learner = LearnerKind::kFtl;
    return game(parse_game(fmt::format("[game]\nrounds = 300\ntable = {}", table)), options)
        .json()
        .at("game");
  };
  const Json integers = play("[[3, -1, 1], [-2, 4, 0], [1, 0, 2]]");
  const Json decimals = play("[[0.3, -0.1, 0.1], [-0.2, 0.4, 0], [0.1, 0, 0.2]]");
  CHECK(integers.at("x") == decimals.at("x"));
  CHECK(integers.at("y") == decimals.at("y"));
}

TEST_CASE("the regret of one run is exact under a large offset" *
          doctest::test_suite("many draws")) {
  const auto get_regret = [](const std::string& offset) {
    const std::string toml =
        "[domain]\npoints = [0, 1]\n[losses]\nrounds = 500\nrandom = { x = 'uniform(-1, 1)' "
        "}\nformula = '" +
        offset + " + x*w1'";
    return run_toml("regret", toml, {{"learner", "ftl"}}).at("regret").at(0);
  };
  check_scaled(get_regret("0"), get_regret("1e13"), 1);
}

}  // namespace
}  // namespace ftpl
