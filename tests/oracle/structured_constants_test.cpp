// D, G and B of structured problems, against those of their listed points.
#include <doctest/doctest.h>

#include "bad_input.h"
#include "routed_round.h"

namespace ftpl {
namespace {

void check_overlap(Interval actual, Interval expected) {
  CHECK(actual.lower <= expected.upper);
  CHECK(expected.lower <= actual.upper);
}

void check_narrow_overlap(const Estimate& actual, const Estimate& expected) {
  check_overlap(actual.interval(), expected.interval());
  CHECK(actual.half_width() < 1e-11);
  CHECK(actual.estimate == doctest::Approx(expected.estimate).epsilon(1e-11));
}

TEST_CASE("the constants of a structured problem contain those of its listed points") {
  for (const std::uint64_t seed : {1, 2}) {
    for (const std::string& toml : make_small_structured_problems(seed)) {
      INFO(toml);
      const RoutedRound structured(toml, Route::kStructured);
      const RoutedRound listed(toml, Route::kEnumerated);
      REQUIRE(structured.problem.is_structured());
      const ProblemConstants& domain = structured.decision_problem->get_constants();
      const ProblemConstants& expected_domain = listed.decision_problem->get_constants();
      const RoundConstants& loss = structured.oracle.get_constants();
      const RoundConstants& expected_loss = listed.oracle.get_constants();

      CHECK(compare_exactly(domain.get_exact_diameter(), expected_domain.get_exact_diameter()) ==
            0);
      CHECK(domain.width_sum() == expected_domain.width_sum());
      for (const Norm norm : {Norm::kL1, Norm::kL2, Norm::kLinf}) {
        check_overlap(domain.diameter(norm), expected_domain.diameter(norm));
        check_overlap(loss.estimate_lipschitz(norm).interval(),
                      expected_loss.estimate_lipschitz(norm).interval());
      }
      check_overlap(domain.estimate_max_lipschitz().interval(),
                    expected_domain.estimate_max_lipschitz().interval());
      check_narrow_overlap(domain.estimate_max_magnitude(),
                           expected_domain.estimate_max_magnitude());
      check_narrow_overlap(loss.estimate_magnitude(), expected_loss.estimate_magnitude());
      CHECK(compare_exactly(loss.get_exact_magnitude(), expected_loss.get_exact_magnitude()) == 0);
      if (toml.contains("paths")) continue;
      check_narrow_overlap(loss.estimate_lipschitz(), expected_loss.estimate_lipschitz());
      if (toml.contains("linear")) {
        CHECK(compare_exactly(loss.get_exact_lipschitz(), expected_loss.get_exact_lipschitz()) ==
              0);
      }
    }
  }
}

TEST_CASE("a structured loss that overflows at some point is refused") {
  const RoutedRound round("domain = {simplex = 3, choose = 2}\nlosses.linear = [[1e308, 1e308, 0]]",
                          Route::kStructured);
  check_input_error([&] { round.oracle.get_constants().estimate_lipschitz(); },
                    "scale the losses down");
}

// The farthest rankings are reverses of each other, at the l2 distance sqrt(n (n^2 - 1) / 3).
TEST_CASE("a bracketed diameter is reported by its upper end") {
  const RoutedRound round("domain.ranking = 9\nlosses = {formula = 'w1', rounds = 1}",
                          Route::kStructured);
  const ProblemConstants& constants = round.decision_problem->get_constants();
  const Estimate diameter = constants.estimate_length(constants.diameter(Norm::kL2), 9);
  CHECK(diameter.interval().contains(std::sqrt(240.0)));
  CHECK(diameter.estimate >= std::sqrt(240.0));
}

}  // namespace
}  // namespace ftpl
