#include "stability/input_rounding.h"

#include <doctest/doctest.h>

#include <cmath>

#include "last_round.h"
#include "routed_round.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

TEST_CASE("an interrupted run keeps its interval and gets the allowance for rounded input") {
  const LastRound round(parse_problem(
      "domain.points = [0, 1]\nlosses = { formula = '0.1*w1', rounds = 3 }\nnoise.eta = 1"));
  Stability stability;
  stability.total = {0.25, 0.25, 0.25};
  stability.coordinates = {stability.total};
  Cancellation cancellation([] { return true; }, {}, {.grace_period = {}});
  const Cancellation::Scope scope(&cancellation);
  cancellation.poll();
  REQUIRE_THROWS_AS(Cancellation::check(), Cancelled);
  allow_for_input_rounding(round.problem, EnumeratedRoundOracle(round.problem, round.oracles),
                           round.rates, {}, stability);
  CHECK(stability.total.lower < 0.25);
  CHECK(stability.total.upper > 0.25);
  CHECK(stability.total.half_width() < 1e-13);
}

// Subtracting 1e11 leaves each term with an error that is a visible part of the target.
TEST_CASE("plain draws on a structure continue until the allowance for rounded input fits") {
  const RoutedRound round(
      "domain = {dimension = 3, lower = 0, upper = 1, size = 4}\nnoise.eta = 1\nlosses = "
      "{formula = 'sum(abs(w[k] + 1e11 + 0.1) - 1e11 for k in 1:d)', rounds = 1}",
      Route::kStructured);
  const Stability actual =
      round.estimate({.method = Method::kPlain,
                      .target = {.relative_error = 0.02, .draws = {}, .max_draws = {}},
                      .total_error_probability = 1e-7,
                      .undecided = {}});
  CHECK(actual.input_error > 1e-3);
  CHECK(actual.converged);
  CHECK(actual.total.interval().contains(3 * -std::expm1(-1.0)));
}

}  // namespace
}  // namespace ftpl
