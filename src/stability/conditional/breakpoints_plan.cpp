// `breakpoints`: conditional Monte Carlo on a structured domain. Pilot runs choose the form of the
// sum and the box of the noise.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/constants/constants.h"
#include "stability/conditional/breakpoint_integrand.h"
#include "stability/cost_model.h"
#include "stability/piloted_plan.h"

namespace ftpl {
namespace {

constexpr double kMinTailProbability = 0x1p-53;

double count_level_steps(const StructuredDomain& domain) {
  double count = 0;
  for (std::size_t k = 0; k < domain.dimension(); ++k)
    count += domain.get_axis(k).get_level_count() - 1;
  return count;
}

bool has_several_columns_per_coordinate(const BreakpointTails& tails) {
  return tails.get_columns().size() > tails.get_steps().size();
}

PlainSampler make_cheapest_sampler(const RoundContext& context, const LevelWeights& weights,
                                   const std::shared_ptr<const BreakpointTails>& tails) {
  const auto make_integrand = [&](BreakpointSum sum) {
    return make_breakpoint_integrand(*context.oracle.as_structured()->problem, tails, weights, sum);
  };
  PlainSampler all_columns(make_integrand(BreakpointSum::kAllColumns), context.noise,
                           context.design_options);
  if (all_columns.predict_work() < cost_model::kPlainPilotThreshold) return all_columns;
  NoiseIntegrand reached = make_integrand(BreakpointSum::kReachedColumns);
  // On a grid a leader reaches most columns, and that sum has no advantage.
  if (has_several_columns_per_coordinate(*tails) &&
      reached.ranges[0].width() >= all_columns.ranges()[0].width())
    return all_columns;
  PlainSampler reached_columns(std::move(reached), context.noise, context.design_options);
  return reached_columns.predict_work() < all_columns.predict_work() ? std::move(reached_columns)
                                                                     : std::move(all_columns);
}

}  // namespace

// `auto` skips a domain whose breakpoints far outnumber the steps of its solver, unless moves are
// so rare that plain draws cost still more.
double predict_min_breakpoints_work(RoundContext& context) {
  const StructuredProblem& problem = *context.oracle.as_structured()->problem;
  const double max_step_count =
      std::max(cost_model::kNegligibleBreakpoints,
               cost_model::kMaxBreakpointsPerQueryWork * problem.solver->predict_query_work());
  const double step_count = count_level_steps(*problem.domain);
  if (problem.solver->get_subset_size() > 0 || step_count <= max_step_count) return 0;
  constexpr double kMaxStepCountForRareMoves = 1 << 18;
  constexpr double kMinWorkPerStep = 2e4;  // over all draws
  const double min_work = kMinWorkPerStep * step_count;
  const bool is_cheaper = step_count <= kMaxStepCountForRareMoves &&
                          !context.design_options.target.draws &&
                          min_work < context.get_plain_sampler().predict_work();
  return is_cheaper ? min_work : HUGE_VAL;
}

PlanResult make_breakpoints_plan(RoundContext& context) {
  const StructuredRound& round = *context.oracle.as_structured();
  const StructuredProblem& problem = *round.problem;
  const std::optional<LevelWeights> weights = find_level_weights(context);
  if (!weights) {
    return std::unexpected(
        NotApplicable{"needs a finite bound on the measure of a move over its l1 length"});
  }
  if (problem.solver->get_subset_size() == 0 &&
      count_level_steps(*problem.domain) > cost_model::kMaxBreakpoints) {
    return std::unexpected(NotApplicable{
        fmt::format("needs at most {} breakpoints for each draw", cost_model::kMaxBreakpoints)});
  }
  const auto make_tails = [&](double tail_probability) {
    return std::make_shared<const BreakpointTails>(round, context.noise, context.rates,
                                                   tail_probability);
  };
  const auto tails = make_tails(kMinTailProbability);
  if (!tails->is_bounded()) {
    return std::unexpected(NotApplicable{
        "needs eta times each cumulative loss to be finite and known up to rounding"});
  }
  PlainSampler sampler = make_cheapest_sampler(context, *weights, tails);
  if (!has_several_columns_per_coordinate(*tails) ||
      sampler.predict_work() < 10 * cost_model::kPlainPilotThreshold) {
    return make_piloted_plan(context, std::move(sampler));
  }
  // A smaller box lets the solver drop more levels. Its bias is a hundredth of the half-width.
  const double max_bias = context.design_options.target.half_width(sampler.get_pilot_mean()) / 100;
  const double max_total = count_level_steps(*problem.domain) * magnitude(weights->weights) *
                           get_magnitude(weights->ratios);
  const double tail_probability =
      max_bias / max_total / (4 * static_cast<double>(problem.domain->dimension() + 1));
  return make_piloted_plan(
      context,
      make_cheapest_sampler(context, *weights,
                            make_tails(std::clamp(tail_probability, kMinTailProbability, 1e-9))));
}

}  // namespace ftpl
