#include "claims/judge.h"

#include <algorithm>

#include "base/error.h"
#include "claims/language/mean_claim.h"
#include "claims/language/pointwise_claim.h"
#include "io/error_context.h"

namespace ftpl {
namespace {

constexpr std::uint64_t kNamedClaimDrawCount = 100'000;

// Whether `bound` is at least the largest total stability that any learner can have.
bool is_vacuous_total_bound(double bound, const ClaimContext& context) {
  const auto exceeds_diameter = [&](Norm norm) {
    // Every diameter is between the l-infinity diameter and the sum of widths, which are cheap.
    if (bound < context.constants.diameter(Norm::kLinf).lower) return false;
    return bound >= context.constants.width_sum().upper ||
           bound >= context.constants.diameter(norm).lower;
  };
  switch (context.measure) {
    case Measure::kL1:
      return exceeds_diameter(Norm::kL1);
    case Measure::kL2:
      return exceeds_diameter(Norm::kL2);
    case Measure::kLinf:
      return exceeds_diameter(Norm::kLinf);
    case Measure::kLoss: {
      const auto [min_loss, max_loss] = context.round_constants.get_loss_range();
      return bound >= max_loss - min_loss;
    }
    case Measure::kSwitch:
      break;
  }
  return bound >= 1;
}

// Interval arithmetic cannot decide a bound that holds with equality; exact arithmetic may.
void decide_exactly(const Inequality& bound, const ClaimContext& context,
                    const Stability& stability, std::size_t k, ClaimOutcome& outcome) {
  const bool uses_stability = bound.uses("stability") || bound.uses("stability_k");
  if (uses_stability && stability.rests_on_rounding) {
    mark_rests_on_rounding(outcome);
    outcome.tight = outcome.needs_draws = false;
    return;
  }
  if (uses_stability && stability.denominator == 0 && stability.total.interval() != Interval{})
    return;
  bound.decide_exactly(
      [&](std::size_t variable) { return get_exact_variable(variable, context, stability, k); },
      outcome);
}

// Whether the worst effect of rounding the input could overturn `verdict`.
bool rests_on_input_rounding(const Inequality& bound, const ClaimContext& context,
                             const Stability& stability, std::size_t k, Verdict verdict) {
  if (verdict == Verdict::kUndecided || stability.input_error == 0) return false;
  const auto get_widened = [&](std::size_t variable) {
    Estimate value = get_variable_value(variable, context, stability, k);
    if (!get_claim_variables()[variable].starts_with("stability")) return value;
    const Interval ends = widen(value.interval(), stability.input_error);
    return Estimate{value.estimate, value.lower < 0 ? ends.lower : std::max(ends.lower, 0.0),
                    ends.upper};
  };
  return bound.judge(get_widened).verdict != verdict;
}

ClaimOutcome judge_bound(const Inequality& bound, const ClaimContext& context,
                         const Stability& stability, const ClaimVariableCache& values,
                         std::optional<std::size_t> coordinate) {
  const std::size_t k = coordinate.value_or(0);
  ClaimOutcome outcome = bound.judge([&](std::size_t variable) { return values.get(variable, k); },
                                     stability.is_exact);
  outcome.coordinate = coordinate;
  outcome.needs_draws &= bound.uses("stability") || bound.uses("stability_k");
  if (outcome.verdict == Verdict::kSkipped) return outcome;
  if (rests_on_input_rounding(bound, context, stability, k, outcome.verdict)) {
    mark_rests_on_rounding(outcome);
  } else if (outcome.verdict == Verdict::kUndecided) {
    decide_exactly(bound, context, stability, k, outcome);
  }
  const double limit = bound.get_greater_side(outcome).estimate;
  if (bound.bounds_above("stability")) outcome.vacuous = is_vacuous_total_bound(limit, context);
  if (bound.bounds_above("stability_k"))
    outcome.vacuous = limit >= context.constants.width(k).lower;
  return outcome;
}

ClaimOutcomes judge_constant_sides(const CompiledInequality& inequality,
                                   const ClaimContext& context, const Stability& stability) {
  const Inequality& bound = inequality.sides.value();
  const ClaimVariableCache values(context, stability);
  if (inequality.is_valid_coordinate.empty())
    return {judge_bound(bound, context, stability, values, std::nullopt)};
  ClaimOutcomes outcomes;
  for (std::size_t k = 0; k < context.dimension(); ++k)
    outcomes.push_back(judge_bound(bound, context, stability, values, k));
  return outcomes;
}

// Adds the constants that the text uses and the outcome lacks.
void add_constant_values(const RoundInequality& inequality, const ClaimContext& context,
                         ClaimOutcomes& outcomes) {
  const Stability unused;
  const ClaimVariableCache values(context, unused);
  const std::vector<std::string>& names = get_claim_variables();
  for (ClaimOutcome& outcome : outcomes) {
    if (outcome.verdict == Verdict::kSkipped) continue;
    for (std::size_t variable = 0; names[variable] != "stability"; ++variable) {
      const std::string& name = names[variable];
      if (name == "k" || !inequality.uses(name) ||
          std::ranges::contains(outcome.values, name, &std::pair<std::string, double>::first))
        continue;
      outcome.values.emplace_back(name,
                                  values.get(variable, outcome.coordinate.value_or(0)).estimate);
    }
    for (const auto& [name, value] : inequality.get_constants()) {
      if (inequality.uses(name)) outcome.values.emplace_back(name, value.to_double());
    }
  }
}

ClaimOutcomes judge_pointwise_claim(const Claim& claim, const CompiledInequality& inequality,
                                    const ClaimContext& context, const SamplingContext& sampling) {
  const bool is_own = claim.origin == Origin::kUser;
  ClaimOutcomes outcomes = judge_pointwise_inequality(
      inequality, context, sampling,
      {is_own ? "pointwise claim" : claim.name,
       is_own || claim.only_when_named ? kNamedClaimDrawCount
                                       : sampling.get_default_sample_count / 2,
       !claim.is_sampled_only, is_own});
  if (!claim.vacuous_if || outcomes.front().verdict == Verdict::kSkipped) return outcomes;
  const ClaimOutcomes conditions =
      judge_constant_sides(*claim.vacuous_if->compile(context.dimension()), context, {});
  for (std::size_t k = 0; k < outcomes.size(); ++k)
    outcomes[k].vacuous = conditions[conditions.size() == 1 ? 0 : k].verdict == Verdict::kHolds;
  return outcomes;
}

ClaimOutcomes judge_inequality(const Claim& claim, const RoundInequality& inequality,
                               const ClaimContext& context, const SamplingContext& sampling,
                               const Stability& stability) {
  const auto compiled = inequality.compile(context.dimension());
  ClaimOutcomes outcomes =
      compiled->pointwise       ? judge_pointwise_claim(claim, *compiled, context, sampling)
      : compiled->terms.empty() ? judge_constant_sides(*compiled, context, stability)
                                : judge_mean_inequality(*compiled, context, sampling, stability);
  if (claim.origin == Origin::kUser) add_constant_values(inequality, context, outcomes);
  std::optional<double> shift;
  std::optional<double> delta;
  for (ClaimOutcome& outcome : outcomes) {
    const std::optional<std::size_t> k = outcome.coordinate;
    if (k && !compiled->is_valid_coordinate[*k]) {
      outcome = skipped("needs every index to be from 1 to d");
      outcome.coordinate = k;
    }
    if (outcome.verdict == Verdict::kSkipped || !inequality.uses_site(NoiseSite::kShifted))
      continue;
    if (!shift) shift = get_exact_shift(context).to_double();
    if (!delta && claim.has_delta) delta = context.delta();
    outcome.shift = shift;
    outcome.delta = delta;
  }
  return outcomes;
}

}  // namespace

ClaimContext make_claim_context(const Claim& claim, const ClaimContext& context) {
  ClaimContext result = context;
  if (claim.has_one_rate) result.rates.after = result.rates.before;
  if (!claim.has_shift && claim.origin != Origin::kUser) result.claim_parameters.shift.reset();
  if (!claim.default_shift.empty())
    result.claim_parameters.default_shift.emplace(claim.default_shift, get_claim_variables());
  return result;
}

ClaimOutcomes judge_bounds(const Claim& claim, const ClaimContext& context,
                           const Stability& stability) {
  ClaimOutcomes outcomes;
  for (const RoundInequality& inequality : claim.inequalities) {
    outcomes.append_range(with_error_context(fmt::format("claim '{}'", claim.name), [&] {
      return judge_constant_sides(*inequality.compile(context.dimension()),
                                  make_claim_context(claim, context), stability);
    }));
  }
  return outcomes;
}

ClaimOutcomes judge_claim(const Claim& claim, const ClaimContext& context,
                          const SamplingContext& sampling, const Stability& stability) {
  if (claim.check != nullptr) return claim.check(context, sampling);
  const ClaimContext claim_context = make_claim_context(claim, context);
  const std::size_t count = claim.inequalities.size();
  ClaimOutcomes outcomes;
  for (std::size_t index = 0; index < count; ++index) {
    SamplingContext share = sampling;
    share.error_probability /= static_cast<double>(count);
    if (count > 1) share.execution = make_subcontext(sampling.execution, index, count);
    outcomes.append_range(with_error_context(fmt::format("claim '{}'", claim.name), [&] {
      return judge_inequality(claim, claim.inequalities[index], claim_context, share, stability);
    }));
  }
  return outcomes;
}

}  // namespace ftpl
