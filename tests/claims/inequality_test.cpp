#include "claims/inequality.h"

#include <doctest/doctest.h>

#include <cmath>

#include "claims/scaling.h"

namespace ftpl {
namespace {

ClaimOutcome judge_on_interval(const char* text, double lower, double upper) {
  return Inequality(text, {"x"}).judge([&](std::size_t) { return to_estimate({lower, upper}); });
}

TEST_CASE("a verdict must hold for every value in the interval") {
  CHECK(judge_on_interval("x <= 2", 1, 2).verdict == Verdict::kHolds);
  CHECK(judge_on_interval("x < 2", 1, 2).verdict == Verdict::kUndecided);
  CHECK(judge_on_interval("x > 2", 1, 2).verdict == Verdict::kViolated);
  CHECK(judge_on_interval("x >= 2", 1, 2).verdict == Verdict::kUndecided);
  CHECK(judge_on_interval("x >= 1", 1, 2).verdict == Verdict::kHolds);
  CHECK(judge_on_interval("x <= 0.5", 1, 2).verdict == Verdict::kViolated);
  // True at both ends and false in the middle, then the reverse.
  CHECK(judge_on_interval("(x - 1.5)^2 >= 0.125", 1, 2).verdict == Verdict::kUndecided);
  CHECK(judge_on_interval("(x - 1.5)^2 <= 0.125", 1, 2).verdict == Verdict::kUndecided);
  CHECK(judge_on_interval("1 / x <= 5", -1, 2).verdict == Verdict::kUndecided);
}

TEST_CASE("rounding error gives an undecided verdict without requesting draws") {
  const ClaimOutcome outcome = judge_on_interval("x + 0.2 <= 0.3 - 0.1 + x", 0.1, 0.1);
  CHECK(outcome.verdict == Verdict::kUndecided);
  CHECK_FALSE(outcome.needs_draws);
  CHECK(outcome.reason.contains("tight"));
  CHECK(!judge_on_interval("x * x <= 2 * x * x", 1e-200, 1e-200).reason.contains("tight"));
  CHECK(judge_on_interval("x <= 1.5", 1, 2).needs_draws);
  CHECK(judge_on_interval("x <= 1 / 0", 1, 2).verdict == Verdict::kSkipped);
}

TEST_CASE("a bound is tight only where both sides are narrow") {
  const auto judge_exact = [](const char* text, double lower, double upper) {
    const ClaimOutcome outcome =
        Inequality(text, {"x"})
            .judge([&](std::size_t) { return to_estimate({lower, upper}); }, true);
    CHECK(outcome.verdict == Verdict::kUndecided);
    CHECK(outcome.reason.contains("tight") == outcome.tight);
    return outcome.tight;
  };
  CHECK(judge_exact("x <= 7", 7 - 1e-9, 7 + 1e-9));
  CHECK(judge_exact("x - 7 <= 0", 7 - 1e-9, 7 + 1e-9));
  CHECK_FALSE(judge_exact("x <= 7", -2, 8));
  CHECK_FALSE(judge_exact("x - 7 <= 0", -2, 8));
  CHECK_FALSE(judge_exact("x <= 0", -1e-20, 3e-20));
  CHECK_FALSE(judge_exact("x + 1e17 - 1e17 <= 7", 3, 3));
}

TEST_CASE("the power law range is the longest prefix with consistent slopes") {
  const auto select = [](const std::vector<double>& values, double relative_error = 0) {
    std::map<double, Estimate> curve;
    for (const double y : values) {
      curve[std::exp2(curve.size())] = {y, y * (1 - relative_error), y * (1 + relative_error)};
    }
    const PowerLawRange range = select_power_law_range(curve);
    return std::pair(range.x, range.is_power_law);
  };
  using Range = std::pair<std::vector<double>, bool>;
  CHECK(select({1, 2, 4, 5, 5, 5, 5, 5}) == Range{{1, 2, 4}, true});
  CHECK(select({0, 1, 8, 16, 32, 64, 1}) == Range{{2, 4}, false});
  CHECK(select({0, 4, 8, 16, 32, 1}) == Range{{2, 4, 8, 16}, true});
  CHECK(select({1, 2, 3, 3, 3, 3}) == Range{{1, 2}, false});
  CHECK(select({1, 2.2, 4, 8.8}) == Range{{1, 2}, false});
  CHECK(select({1, 2.2, 4, 8.8}, 0.06) == Range{{1, 2, 4, 8}, true});
  CHECK(select({1, 2}) == Range{{1, 2}, false});
  CHECK(select({0, 1, 2, 4}, 1) == Range{{2, 4, 8}, false});
}

TEST_CASE("fit_exponent returns the least-squares slope and its bounds") {
  const std::vector<double> x = {1, 2, 4};
  const auto fit = fit_exponent(x, std::vector<Estimate>{{3, 1.5, 6}, {12, 0, 99}, {48, 48, 48}});
  REQUIRE(fit);
  CHECK(fit->estimate == doctest::Approx(2));
  CHECK(fit->lower == doctest::Approx(1.5));
  CHECK(fit->upper == doctest::Approx(2.5));
  CHECK_FALSE(fit_exponent(x, std::vector<Estimate>{{0, 0, 1}, {1, 1, 1}, {1, 1, 1}}));
  CHECK_FALSE(fit_exponent(std::vector<double>{2, 2}, std::vector<Estimate>{{1, 1, 1}, {2, 2, 2}}));
}

}  // namespace
}  // namespace ftpl
