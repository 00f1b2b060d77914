#include "commands/rate_range.h"

#include <cmath>

#include "bad_input.h"
#include "commands/cases.h"
#include "commands/stability.h"

namespace ftpl::testing {

TEST_CASE("a range of rates is geometric, and formulas with a colon are unchanged") {
  using Rates = std::vector<FormulaText>;
  CHECK(expand_rate_ranges({"1e-3:1:4", "theory"}) == Rates{"0.001", "0.01", "0.1", "1", "theory"});
  CHECK(expand_rate_ranges({" 0.25 : 4 : 5"}) == Rates{"0.25", "0.5", "1", "2", "4"});
  CHECK(expand_rate_ranges({"1:10"}) == Rates{"1", "3.16227766017", "10"});
  CHECK(expand_rate_ranges({"1:1.1"}) == Rates{"1", "1.1"});
  const Rates formulas = {"t > 1 ? 0.1 : 0.2", "1 / sum(k for k in 1:d)", "(t > 1 ? 1 : 2) / T"};
  CHECK(expand_rate_ranges(formulas) == formulas);
}

TEST_CASE("an invalid range of rates names its cause") {
  for (const auto& [range, cause] : {std::pair{"0:1", "above 0"},
                                     {"-1:1:3", "above 0"},
                                     {"1:inf", "finite"},
                                     {"1/T:1", "finite numbers"},
                                     {":1", "finite numbers"},
                                     {"1:0.1", "FIRST < LAST"},
                                     {"1:1:3", "FIRST < LAST"},
                                     {"0.1:1:1", "COUNT from 2 to 1000"},
                                     {"0.1:1:2.5", "whole COUNT"},
                                     {"0.1:1:", "whole COUNT"},
                                     {"0.1:1:1e9", "COUNT from 2 to 1000"},
                                     {"1:1.000000000001:9", "first ten digits"},
                                     {"1:2:3:4", "three fields"}}) {
    CAPTURE(range);
    check_input_error([&] { expand_rate_ranges({range}); }, cause);
  }
}

TEST_CASE("commands that sweep rates accept a range, and the others refuse it") {
  SweepOptions options;
  options.etas = {"0.01:1:3"};
  options.rounds = {1};
  const Result result = stability(get_case_path("two-points"), options);
  REQUIRE(result.json().at("stability").size() == 3);
  CHECK(encloses(result.json().at("stability")[1], 1 - std::exp(-0.1)));
  const OptionValues range = {{"eta", "0.01:1:3"}};
  CHECK(run_case("regret", "two-points", range).at("regret").at(1).at("eta") == 0.1);
  check_input_error([&] { run_with_options("hunt", {}, {range[0], {"claim", "lemma3"}}); },
                    "3 rates");
  const std::filesystem::path game = FTPL_SOURCE_DIR "/analysis/game-pennies.toml";
  check_input_error([&] { run_with_options("game", game, range); }, "3 rates");
}

}  // namespace ftpl::testing
