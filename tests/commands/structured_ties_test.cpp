#include <fmt/ranges.h>

#include <map>

#include "bad_input.h"
#include "commands/cases.h"
#include "io/table.h"
#include "routed_problems.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

using namespace testing;

// The result by the enumerated route, then by the structured one.
std::array<Json, 2> run_by_both_routes(const std::string& command, const std::string& toml,
                                       const OptionValues& options) {
  return {run_with_options(command, read_by_route(toml, Route::kEnumerated), options).json(),
          run_with_options(command, read_by_route(toml, Route::kStructured), options).json()};
}

Problem read_constant_problem(const std::string& domain_keys, std::size_t dimension,
                              const std::string& noise_keys = "distribution = 'none'") {
  return read_by_route(
      fmt::format("[domain]\n{}\n[losses]\nlinear = [[{}]]\n[noise]\n{}", domain_keys,
                  fmt::join(std::vector(dimension, 0), ","), noise_keys),
      Route::kStructured);
}

std::string make_sigma_csv(std::size_t row_count, std::size_t dimension) {
  std::mt19937 random(3);
  std::string csv;
  for (std::size_t i = 1; i <= row_count * dimension; ++i) {
    csv += std::array{"0.0", "0.1", "0.3", "-0.1"}.at(random() % 4);
    csv += i % dimension == 0 ? '\n' : ',';
  }
  return csv;
}

TEST_CASE("oracle gives the same points, counts and indices by both routes") {
  const ScratchDirectory directory;
  for (const TiedDomainCase& domain : kTiedDomainCases) {
    const std::string sigma = directory.write("sigma.csv", make_sigma_csv(30, domain.dimension));
    const std::string toml = make_tied_problem_text(domain, 5, 1) + "[noise]\neta = '1 / t'";
    for (const char* rule : {"last", "sticky"}) {
      CAPTURE(toml);
      auto [expected, actual] =
          run_by_both_routes("oracle", toml, {{"sigma", sigma}, {"ties", rule}});
      const bool has_indices = domain.keys.contains("choose") || domain.keys.contains("size");
      for (Json& row : expected["oracle"]["rows"]) {
        CHECK(row["minimizer_count"] == row["minimizers"].size());
        if (!has_indices) row["index"] = row["minimizers"] = nullptr;
      }
      for (Json& point : expected["oracle"]["most_frequent"]) {
        if (!has_indices) point["index"] = nullptr;
      }
      CHECK(actual["oracle"] == expected["oracle"]);
    }
  }
}

TEST_CASE("oracle counts a huge tied set, and writes points where there are no indices") {
  const ScratchDirectory directory;
  const Problem problem = read_constant_problem("simplex = 100\nchoose = 50", 100);
  const std::string sigma =
      directory.write("sigma.csv", fmt::format("{}\n", fmt::join(std::vector(100, 0.5), ",")));
  const std::filesystem::path points = std::filesystem::path(sigma).replace_filename("points.npy");
  for (int run = 0; run < 2; ++run) {
    const Json result =
        run_with_options("oracle", problem, {{"sigma", sigma}, {"points", points.string()}}).json();
    CHECK(result["oracle"]["rows"][0]["minimizer_count"] == "100891344545564193334812497256");
  }
  std::vector<double> expected(100);
  std::fill_n(expected.begin(), 50, 1);
  CHECK(read_table(points).matrix().values == expected);
  CHECK_THROWS_WITH(run_with_options("oracle", problem, {{"sigma", sigma}, {"points", sigma}}),
                    doctest::Contains("holds no points"));
  CHECK_THROWS_WITH(
      run_with_options("oracle", problem, {{"sigma", sigma}, {"indices", points.string() + "2"}}),
      doctest::Contains("have no indices"));
}

TEST_CASE("ties gives the same exact stabilities and constructed ties by both routes" *
          doctest::test_suite("many draws")) {
  const std::array measures = {"l1", "l2", "linf", "loss", "switch"};
  unsigned seed = 0;
  std::size_t violation_count = 0;
  for (const TiedDomainCase& domain : kTiedDomainCases) {
    for (const bool has_noise : {false, true}) {
      if (has_noise && domain.dimension > 6) continue;
      const std::string toml =
          make_tied_problem_text(domain, 3, ++seed) + "[noise]\neta = 10\n" +
          (has_noise ? "distribution = 'discrete'\nvalues = [0, 1]\nweights = [2, 1]"
                     : "distribution = 'none'");
      CAPTURE(toml);
      const auto [expected, actual] = run_by_both_routes(
          "ties", toml,
          {{"round", "3"}, {"measure", measures.at(seed % 5)}, {"shift", "0.1"}, {"delta", "0"}});
      for (std::size_t r = 0; r < expected["ties"].size(); ++r) {
        const Json& entry = actual["ties"].at(r);
        CAPTURE(entry);
        CHECK(entry["method"] == "exact");
        for (const char* key : {"lower", "upper"})
          CHECK(number(entry[key]) ==
                doctest::Approx(number(expected["ties"][r][key])).epsilon(1e-10));
        CHECK(encloses(entry["tie_probability"],
                       number(expected["ties"][r]["tie_probability"]["estimate"])));
      }
      for (const char* key :
           {"tried", "at_sigma", "at_shifted", "at_both", "exhaustive", "largest_tie",
            "least_slack", "violations", "fails_without_tie", "surviving_rules"}) {
        CAPTURE(key);
        CHECK(actual["constructed"][0][key] == expected["constructed"][0][key]);
      }
      violation_count += actual["constructed"][0]["violations"].get<std::size_t>();
    }
  }
  CHECK(violation_count > 0);
}

TEST_CASE("ties agrees by both routes on a chain whose losses are irrational") {
  for (const char* term : {"cos(t * w[k]) * w[k+1]^2", "log(2 + abs(w[k] - w[k+1]) * t)"}) {
    const std::string toml = fmt::format(
        "[domain]\ndimension = 3\nlower = -1\nupper = 1\nsize = 3\n[losses]\nrounds = 3\n"
        "formula = 'sum({} for k in 1:d-1)'\n"
        "[noise]\neta = 10\ndistribution = 'discrete'\nvalues = [-1, 0, 1]",
        term);
    CAPTURE(toml);
    const auto [expected, actual] = run_by_both_routes("ties", toml, {{"round", "3"}});
    CHECK(number(actual["ties"][0]["tie_probability"]["lower"]) > 0.1);
    for (std::size_t r = 0; r < expected["ties"].size(); ++r) {
      CHECK(actual["ties"].at(r)["method"] == "exact");
      CHECK(encloses(actual["ties"].at(r), number(expected["ties"][r]["estimate"])));
    }
  }
}

TEST_CASE("ties samples the rules on the same draws by both routes, on any number of threads") {
  const std::string toml = make_tied_problem_text(kTiedDomainCases[3], 4, 2) +
                           "[noise]\ndistribution = 'discrete'\nvalues = [0, 1, 2]\neta = 10";
  const OptionValues options = {{"round", "4"}, {"draws", "100"}, {"shift", "0"}};
  const auto [expected, actual] = run_by_both_routes("ties", toml, options);
  for (std::size_t r = 0; r < expected["ties"].size(); ++r)
    CHECK(near(actual["ties"].at(r)["estimate"], number(expected["ties"][r]["estimate"])));
  const ThreadLimit limit(1);
  const Json serial =
      run_with_options("ties", read_by_route(toml, Route::kStructured), options).json();
  CHECK(serial["ties"] == actual["ties"]);
  CHECK(serial["constructed"] == actual["constructed"]);
}

// Coordinate 1 joins the top 5 at a sigma_1 that is 0.7 higher in round 2 than in round 1.
TEST_CASE("constructed ties refute a shift that fails only on a set of probability 0") {
  const std::string toml = fmt::format(
      "[domain]\nsimplex = 60\nchoose = 5\n[losses]\nlinear = [[0.7, {}]]\n[noise]\neta = 0.5",
      fmt::join(std::vector(59, 0), ","));
  const auto construct = [&](const char* shift) {
    return run_with_options("ties", read_by_route(toml, Route::kStructured),
                            {{"shift", shift}, {"delta", "0"}, {"draws", "100"}})
        .json()["constructed"][0];
  };
  const Json failing = construct("0.7");
  CHECK(failing["witness"]["coordinate"] == 1);
  CHECK(failing["least_slack"] == -1);
  CHECK(failing["fails_without_tie"] == false);
  CHECK(failing["largest_tie"] >= 4);
  // An order of the coordinates breaks both ties in the same way.
  for (const char* rule : {"first", "last"})
    CHECK(std::ranges::contains(failing["surviving_rules"], rule));
  CHECK_FALSE(std::ranges::contains(failing["surviving_rules"], "random"));
  const Json holding = construct("0.7000000001");
  CHECK(holding["witness"].is_null());
  for (const char* key : {"at_sigma", "at_shifted", "at_both"}) CHECK(holding[key] > 0);
}

// After a loss on the diagonal, the derangements of 30 items tie.
TEST_CASE("an intractable rule is bounded by ties, and refused elsewhere only if its tie occurs") {
  std::vector<int> diagonal(900);
  for (std::size_t i = 0; i < 30; ++i) diagonal[31 * i] = 1;
  const auto read_with_noise = [&](const char* distribution) {
    return read_by_route(fmt::format("[domain]\nassignment = 30\n[losses]\nlinear = [[{}]]\n"
                                     "[noise]\neta = 't'\ndistribution = '{}'",
                                     fmt::join(diagonal, ","), distribution),
                         Route::kStructured);
  };
  const Problem tied = read_with_noise("none");
  const Json result = run_with_options("ties", tied, {{"max-draws", "32"}}).json();
  std::map<std::string, Json> entries;
  for (const Json& entry : result["ties"]) entries[entry["rule"]] = entry;
  CHECK(entries["random"]["method"] == "bracket");
  CHECK(entries["random"]["skipped"].get<std::string>().contains("tied assignments"));
  CHECK(read_estimate(entries["random"]).interval() == Interval{0, 60});
  CHECK(read_estimate(entries["farthest"]).interval() == Interval{60, 60});

  const ScratchDirectory directory;
  const std::string sigma =
      directory.write("sigma.csv", fmt::format("{}\n", fmt::join(std::vector(900, 0), ",")));
  const Json queries = run_with_options("oracle", tied, {{"sigma", sigma}, {"round", "2"}}).json();
  CHECK(queries["oracle"]["rows"][0].value("minimizer_count_is_lower_bound", false));

  const OptionValues options = {{"ties", "random"}, {"draws", "10"}};
  CHECK_THROWS_WITH(run_with_options("stability", tied, options),
                    doctest::Contains("'random' is intractable in round 1"));
  CHECK_NOTHROW(run_with_options("stability", read_with_noise("exponential"), options));
}

}  // namespace
}  // namespace ftpl
