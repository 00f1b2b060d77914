// `lines`: stratified sampling with conditional Monte Carlo along each coordinate.
#include <fmt/format.h>

#include <utility>

#include "stability/conditional/conditional_integrand.h"
#include "stability/stratified/stratified_plan.h"

namespace ftpl {

PlanResult make_lines_plan(RoundContext& context) {
  constexpr double kMaxRelativeRoundingError = 1e-3;
  const Stratum* shared_root = context.get_root_stratum();
  if (shared_root == nullptr) return make_magnitude_error();
  const auto resampler = make_line_resampler(context);
  auto integrand =
      std::make_unique<ConditionalIntegrand>(context.get_geometry(), *shared_root, resampler,
                                             resampler ? context.get_plain_sampler().cost() : 0);
  Stratum root_stratum = *shared_root;
  context.setup_work += integrand->prepare(root_stratum, nullptr);
  double rounding_error = 0;
  double max_value = 0;
  for (std::size_t q = 1; q < root_stratum.ranges.size(); ++q) {
    rounding_error += root_stratum.rounding[q];
    max_value += root_stratum.ranges[q].upper;
  }
  if (rounding_error <= kMaxRelativeRoundingError * max_value) {
    return make_stratified_plan(context, std::move(integrand), std::move(root_stratum));
  }
  return std::unexpected(NotApplicable{fmt::format(
      "needs a rounding error of at most {} times the largest value of a draw, and in "
      "round {} they are {:.3g} and {:.3g}; --method cells has no such limit",
      kMaxRelativeRoundingError, context.oracle.get_round(), rounding_error, max_value)});
}

}  // namespace ftpl
