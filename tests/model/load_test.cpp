#include "model/load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <numeric>
#include <random>

#include "bad_input.h"
#include "base/control_group.h"
#include "fuzz/readers.h"

namespace ftpl {
namespace {

using Numbers = std::vector<double>;

const std::string kTwoPoints = "[domain]\npoints = [[0], [1]]\n[losses]\n";

Domain parse_test_domain(const std::string& keys, const Overrides& overrides = {}) {
  return *parse_problem("[domain]\n" + keys + "\n[losses]\nformula = '0'\nrounds = 1", {},
                        overrides)
              .domain;
}

Numbers copy_coordinate(const Domain& domain, std::size_t k) {
  return {domain.coordinate(k).begin(), domain.coordinate(k).end()};
}

Numbers evaluate_round_loss(const Problem& problem, std::size_t round) {
  return RoundCursor(problem.domain, problem.losses).advance_to(round).loss;
}

TEST_CASE("grid coordinates are correctly rounded decimals, and the last one varies fastest") {
  const Domain grid = parse_test_domain("lower = [0, 0.3]\nupper = [1, 0.8]\nsize = [2, 51]");
  for (std::size_t i = 0; i <= 50; ++i) {
    CHECK(grid.at(51 + i, 0) == 1);
    CHECK(grid.at(51 + i, 1) == std::stod(fmt::format("0.{}", 30 + i)));
  }
  const Numbers angles = copy_coordinate(
      parse_test_domain("dimension = 1\nlower = '-pi'\nupper = 'pi'", {101, {}}), 0);
  CHECK(angles[100] == M_PI);
  for (std::size_t i = 0; i <= 100; ++i) CHECK(angles[i] == -angles[100 - i]);
  CHECK(copy_coordinate(parse_test_domain("dimension = 1\nlower = 0\nupper = 4e-300\nsize = 5"),
                        0) == Numbers{0, 1e-300, 2e-300, 3e-300, 4e-300});
  CHECK(parse_test_domain("lower = [0, 2]\nupper = [1, 2]\nsize = 3").size() == 3);
}

TEST_CASE("[domain] reads masked grids, point lists, simplices and top-k sets") {
  const Domain ring = parse_test_domain(
      "dimension = 2\nlower = -1\nupper = 1\nsize = 3\nwhere = 'abs(w1) + abs(w2) == 1'");
  CHECK(copy_coordinate(ring, 0) == Numbers{-1, 0, 0, 1});
  CHECK(copy_coordinate(ring, 1) == Numbers{0, -1, 1, 0});
  CHECK(ring.axes().empty());
  CHECK(parse_test_domain("dimension = 2\nlower = 0\nupper = 99\nsize = 100\nwhere = 'w1 < w2'")
            .size() == 4950);
  CHECK(parse_test_domain("points = [[0, 1], [0, 5], [2, 1], [2, 5]]").axes() ==
        std::vector<Numbers>{{0, 2}, {1, 5}});
  CHECK(parse_test_domain("points = [[0, 1], [0, 5], [2, 1]]").axes().empty());
  CHECK(parse_test_domain("points = [[7, 7]]").size() == 1);
  CHECK(copy_coordinate(parse_test_domain("simplex = 3"), 1) == Numbers{0, 1, 0});
  CHECK(copy_coordinate(parse_test_domain("simplex = 4\nchoose = 2"), 1) ==
        Numbers{1, 0, 0, 1, 1, 0});
}

TEST_CASE("[losses] reads formulas with data, linear losses and expert losses") {
  const ScratchDirectory directory;
  directory.write("in/d.csv", "day,food exp,x\n2024-01-01,2,10\n2024-01-02,3,20\n2024-01-03,,30\n");
  const std::string data = kTwoPoints + "data = 'in/d.csv'\nformula = ";
  CHECK(evaluate_round_loss(
            load_problem(directory.write("p.toml", data + "'x * w1 + t / T'"), {{}, 2}), 2) ==
        Numbers{1, 21});
  check_input_error([&] { parse_problem(data + "'food_exp'", directory.path()); },
                    "line 4, column 2");
  check_input_error(
      [&] { parse_problem(data + "'x'\nrandom.x = 'normal(0, 1)'", directory.path()); },
      "rename the column");

  CHECK(evaluate_round_loss(
            parse_problem("[domain]\nsimplex = 3\nchoose = 2\n[losses]\nlinear = [[1, 2, "
                          "4]]\ntransform = '-x^2'"),
            1) == Numbers{-5, -17, -20});
  const Problem wide =
      parse_problem("[domain]\nlower = [0, 0]\nupper = 6\nsize = 7\n[losses]\nlinear = [[7, 1]]");
  Numbers counted(49);
  std::ranges::iota(counted, 0);
  CHECK(evaluate_round_loss(wide, 1) == counted);

  const std::string experts = "[losses]\nexperts = [[4, 8, 16]]";
  CHECK(evaluate_round_loss(parse_problem(experts), 1) == Numbers{4, 8, 16, 4});
  CHECK(evaluate_round_loss(parse_problem(experts, {}, {3, {}}), 1) ==
        Numbers{4, 6, 8, 10, 8, 6, 16, 10, 4});
  CHECK(evaluate_round_loss(parse_problem(experts + "\n[domain]\npoints = [[1, 0], [0.25, 0]]"),
                            1) == Numbers{16, 7});
}

TEST_CASE("a random variable depends on the seed, its name and the round alone") {
  const auto get_fifth_loss = [](const std::string& keys) {
    return evaluate_round_loss(parse_problem(kTwoPoints + "formula = 'w1 ? a : b'\n" + keys), 5);
  };
  const std::string both = "random = { a = 'uniform(0, 1)', b = 'uniform(0, 1)' }\nrounds = 5\n";
  const Numbers values = get_fifth_loss(both);
  CHECK(values[0] != values[1]);
  CHECK(get_fifth_loss(
            "random = { c = 'normal(0, 1)', b = 'uniform(0, 1)', a = 'uniform(0, 1)' }\nrounds = "
            "5e4") == values);
  CHECK(get_fifth_loss(both + "seed = 4294967296") != values);
}

// Six standard errors on each of 14 means: a false alarm about once in 10^7 seeds.
TEST_CASE("random variables have the mean and variance of their distributions") {
  struct DistributionCase {
    const char* call;
    double mean;
    double variance;
  };
  for (const DistributionCase& law :
       {DistributionCase{"uniform(-1, max(1, 5))", 2, 3}, DistributionCase{"normal(1, 2)", 1, 4},
        DistributionCase{"bernoulli(1/4)", 0.25, 0.1875},
        DistributionCase{"exponential(2)", 0.5, 0.25}, DistributionCase{"laplace(0, 2)", 0, 8},
        DistributionCase{"rademacher()", 0, 1}, DistributionCase{"integer(1, 4)", 2.5, 1.25}}) {
    const Problem problem = parse_problem(
        fmt::format("{}formula = 'w1 ? (z - {})^2 : z'\nrounds = 7e4\nrandom.z = '{}'", kTwoPoints,
                    law.mean, law.call));
    ExactSums sums(2);
    sums.add(*problem.losses, 1, 70'000);
    CHECK(std::abs(sums.rounded()[0] / 7e4 - law.mean) < 6 * std::sqrt(law.variance / 7e4));
    // No distribution here has a kurtosis above 9.
    CHECK(std::abs(sums.rounded()[1] / 7e4 / law.variance - 1) < 6 * std::sqrt(8 / 7e4));
  }
}

const std::string kEverySection = "title = 'All'\n" + kTwoPoints + R"toml(formula = 'x * w1 + t'
rounds = 4
random = { x = 'uniform(-1, 1)' }
[noise]
distribution = 'gumbel'
eta = 't * T + d'
precision = 'float16'
[oracle]
ties = 'last'
alpha = 0.5
[claims]
z = 'stability <= 1'
a = 'stability <= 2'
)toml";

TEST_CASE("parse_problem reads [noise], [oracle] and [claims]") {
  const Problem problem = parse_problem("\xEF\xBB\xBF" + kEverySection);
  CHECK(problem.title == "All");
  CHECK(problem.noise.law->name() == "gumbel");
  CHECK(problem.noise.precision == Precision::kFloat16);
  CHECK(get_rates(problem, 2).before == 9);
  CHECK(get_rates(problem, 2).after == 13);
  CHECK(problem.oracle.ties == "last");
  CHECK(problem.oracle.alpha == 0.5);
  CHECK(problem.claims.at(0).name == "z");
  CHECK(problem.claims.at(1).source_location == "the problem, line 17, claims.a");
}

TEST_CASE("each error in a problem file is reported with its line and key") {
  const std::string table = kTwoPoints + "table = [[0, 1]]\n";
  const std::string formula = kTwoPoints + "rounds = 2\nformula = ";
  const std::string grid = "[losses]\nformula = 0\nrounds = 1\n[domain]\nlower = 0\nupper = 1\n";
  const std::vector<std::pair<std::string, std::string>> error_cases{
      {"", "the section [losses] is missing"},
      {table + "[noise]\neta = 0,5", "line 6, column 8: \"eta = 0,5\" is not valid TOML"},
      {table + "[noise]\n\u03B7 = 1", "line 6, column 1"},
      {fmt::format("{} = 1", fmt::join(std::vector(200'000, 'a'), ".")), "nested too deeply"},
      {"[.a]", "line 1, column 2"},
      {"a = [1, }", "is not valid TOML"},
      {table + "[nosie]", "line 5, nosie: unknown key (did you mean 'noise'?)"},
      {table + "[noise]\netta = 1", "line 6, noise.etta: unknown key (did you mean 'eta'?)"},
      {table + "[noise]\neta = -1", "noise.eta: expected a positive rate"},
      {table + "[noise]\neta = true", "found true"},
      {table + "[noise]\neta = 'x'", "line 6, noise.eta: "},
      {table + "[noise]\neta = '1 - t'", "is 0 at t = 1"},
      {table + "[noise]\ndistribution = 'gausian'", "did you mean 'gaussian'?"},
      {table + "[oracle]\nalpha = -1", "not negative"},
      {table, "no rate"},
      {table + "rounds = 2", "only 1 rows"},
      {table + "rounds = '1'",
       "losses.rounds: expected a whole number from 1 to 100000000, found the text \"1\""},
      {table + "seed = 1", "does not go with table"},
      {table + "linear = [[1]]", "does not go with table"},
      {table + "transform = 'log(x)'",
       "round 1, column 1: the transform log(x) gives -inf for x = 0"},
      {kTwoPoints + "table = [[0, 1], [4, nan]]", "(round 2, point 1)"},
      {kTwoPoints + "table = [[0, 1], [4]]", "expected a row of 2 numbers"},
      {kTwoPoints + "table = [[0], [1]]", "transposed"},
      {kTwoPoints + "table = 'absent.csv'", "losses.table: cannot read absent.csv"},
      {kTwoPoints + "experts = [[1, 2, 3]]", "3 experts need a domain in 2 dimensions"},
      {formula + "'log(w1)'",
       "line 5, losses.formula: the loss is infinite in round 1 at point 0 (w = [0])"},
      {formula + "'x'\nrandom.x = 'normal(0)'", "losses.random.x: expected normal(mean"},
      {formula + "'x'\nrandom.x = 'bernouli(1)'", "did you mean 'bernoulli'?"},
      {formula + "'t'\nrandom.t = 'bernoulli(1)'", "losses.random.t"},
      {grid + "dimension = 2", "the key size is missing"},
      {grid + "dimension = 2\nsize = [3]", "one for each of the 2 coordinates"},
      {grid + "dimension = 1\nsize = 1", "size of 2 or more"},
      {grid + "dimension = 1\nsize = 2.5", "found 2.5"},
      {grid + "dimension = 1\nsize = 3\nwhere = 'w1 > 1'", "holds at none"},
      {grid + "dimension = 1\nsize = 3\nwhere = 'log(-1 - w1)'", "undefined at [0]"},
      {grid + "points = [[1]]", "does not go with points"},
      {grid + "dimension = 1000\nsize = 1000\nwhere = 1", "exceeding the limit"},
      {grid + "dimension = 100001\nsize = 2", "from 1 to 100000"},
  };
  for (const auto& error_case : error_cases) {
    CAPTURE(error_case.first);
    const auto use = [&] {
      const Problem problem = parse_problem(error_case.first);
      evaluate_round_loss(problem, 1);
      get_rates(problem, 1);
    };
    check_input_error(use, error_case.second);
  }
  check_input_error([] { parse_test_domain("points = [[0, 1], [2, 2], [-0.0, 1]]"); },
                    "point 2 (w = [-0, 1]) repeats point 0");
  check_input_error([] { parse_test_domain("points = [[1e200]]"); }, "at most 1e+150");
  check_input_error([] { parse_test_domain("lower = [1]\nupper = 1.0000000000000002\nsize = 9"); },
                    "distinct");
  check_input_error(
      [] { parse_problem("[domain]\nsimplex = 1000\nchoose = 500\n[losses]\ntable = [[0]]"); },
      "exceeding the limit");
  check_input_error([] { parse_test_domain("simplex = 3", {5, {}}); }, "not a grid");
}

TEST_CASE("a problem above the memory limit is rejected before allocation") {
  rlimit old{};
  REQUIRE(getrlimit(RLIMIT_AS, &old) == 0);
  rlimit capped = old;
  capped.rlim_cur =
      static_cast<rlim_t>(1024 * read_kernel_value("/proc/self/status", "VmSize:").value() + 2e8);
  REQUIRE(setrlimit(RLIMIT_AS, &capped) == 0);
  const auto list_points = [](const std::string& keys) {
    parse_problem("[domain]\n" + keys + "\n[losses]\ntable = [[0]]");
  };
  check_input_error([&] { list_points("dimension = 3\nlower = 0\nupper = 1\nsize = 200"); },
                    "needs 768 MB of memory");
  check_input_error([&] { list_points("simplex = 6000"); }, "of memory");
  check_input_error(
      [] { parse_problem(kTwoPoints + "formula = 'x'\nrandom.x = 'normal(0, 1)'\nrounds = 1e8"); },
      "of memory");
  REQUIRE(setrlimit(RLIMIT_AS, &old) == 0);
}

TEST_CASE("a mutated problem file is rejected or yields a valid problem") {
  constexpr std::string_view kAlphabet = "[]{}'=,.-e0129 \nwtx(";
  const ScratchDirectory empty;
  std::mt19937_64 random(4);
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = kEverySection;
    text.replace(random() % text.size(), random() % 2, 1, kAlphabet[random() % kAlphabet.size()]);
    accepted += fuzz::try_problem(text, empty.path()) ? 1 : 0;
  }
  CHECK(accepted > 100);
}

}  // namespace
}  // namespace ftpl
