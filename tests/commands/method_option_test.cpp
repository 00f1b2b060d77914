// The meaning of an estimator's name in each command.
#include "base/error.h"
#include "commands/cases.h"
#include "commands/hunt.h"

namespace ftpl::testing {
namespace {

// The expected value is that of tests/cases/holed-2d.toml. Each run errs with probability below
// 1e-6.
TEST_CASE("stability, check and ties run the estimator that --method names") {
  const OptionValues options = {{"round", "3"}, {"method", "windows"}, {"draws", "500"}};
  for (const auto& [command, section] :
       {std::pair("stability", "stability"), {"check", "stability"}, {"ties", "ties"}}) {
    INFO(command);
    const Json result = run_case(command, "holed-2d", options);
    CHECK(result.at("target").at("method") == "windows");
    CHECK(result.at(section)[0].at("method") == "windows");
    CHECK(encloses(result.at(section)[0], 0.455143591811));
  }
}

TEST_CASE("commands that cannot use a named estimator reject it") {
  const OptionValues options = {{"method", "cells"}};
  CHECK_THROWS_WITH_AS(run_case("regret", "two-points", options), doctest::Contains("not regret"),
                       InputError);
  CHECK_THROWS_WITH_AS(run_case("ties", "discrete-ties", options),
                       doctest::Contains("not a comparison of tie rules"), InputError);
  const std::filesystem::path game_path = FTPL_SOURCE_DIR "/analysis/game-pennies.toml";
  CHECK_THROWS_WITH_AS(run_with_options("game", game_path, options),
                       doctest::Contains("not a game's gap"), InputError);
}

TEST_CASE("hunt confirms with the named estimator, and records it for the replay") {
  HuntOptions options;
  options.claim = "stability <= 0.5 * eta * G * D";
  options.dimensions = {2};
  options.budget = 0.01;
  options.target.relative_error = 0.1;
  options.method = parse_method("lines");
  const Json entry = hunt({}, options).json().at("hunt");
  CHECK(entry.at("stability").at("method") == "lines");
  CHECK(entry.at("witness").at("check_options").dump().contains(R"("--method","lines")"));
}

}  // namespace
}  // namespace ftpl::testing
