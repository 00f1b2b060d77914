// Checks of the monotonicity claims, equations 3 and 4.
#include <algorithm>
#include <cmath>

#include "claims/exact_values.h"
#include "claims/stability/checks.h"
#include "claims/stability/exact_monotonicity.h"
#include "claims/stability/monotonicity_decision.h"
#include "claims/stability/structured_witness.h"
#include "model/noise/joint_noise.h"
#include "monotonicity/least_shift/shift_search.h"
#include "monotonicity/structured_monotonicity.h"

namespace ftpl {
namespace {

// The ratio of the draws that estimate a failure's probability to the draws that search for one.
constexpr std::uint64_t kFailureDrawsFactor = 128;

std::vector<MonotonicityResult> find_failures(const ClaimContext& context,
                                              const SamplingContext& sampling,
                                              const RoundOracles& oracles,
                                              MonotonicityOptions options) {
  const auto run_check = [&] {
    return check_monotonicity(context.problem, oracles, context.rates.before, options,
                              sampling.execution);
  };
  if (options.target.draws || options.target.max_draws) return run_check();

  // Both runs read the same confidence sequences, so they share the error probability.
  options.target.max_draws = sampling.get_default_sample_count;
  std::vector<MonotonicityResult> results = run_check();
  if (std::ranges::none_of(
          results, [](const MonotonicityResult& m) { return m.witness && !m.exhaustive; })) {
    return results;
  }
  options.target.max_draws = kFailureDrawsFactor * sampling.get_default_sample_count;
  std::vector<MonotonicityResult> refined = run_check();
  for (std::size_t k = 0; k < results.size(); ++k) {
    // An interrupted second run may have fewer draws than the first.
    if (refined[k].draws >= results[k].draws && (refined[k].witness || !results[k].witness)) {
      results[k] = std::move(refined[k]);
    }
  }
  return results;
}

// A coordinate that cannot decrease by more than delta needs no shift.
ShiftDecision make_vacuous_decision() { return {{0, 0}, true}; }

// The budget of the search for the least shift follows that of the draws.
double get_search_effort(const SamplingContext& sampling) {
  const auto draws = std::max(sampling.target.draws.value_or(0), sampling.get_default_sample_count);
  return std::clamp(static_cast<double>(draws) / 8192, 1.0 / 64, 128.0);
}

ClaimOutcomes check_enumerated_round(const ClaimContext& context, const SamplingContext& sampling,
                                     const MonotonicityOptions& options,
                                     const std::vector<bool>& is_vacuous) {
  constexpr std::size_t kMinSweptPointCount = 4096;
  const ExactMonotonicity exact(context, sampling.oracle.get_enumerated(), options);
  const std::vector<MonotonicityResult> results =
      find_failures(context, sampling, exact.get_oracles(), options);
  std::vector<ShiftDecision> decisions(
      results.size(), decide_by_constants(context, options, options.delta.enclose().lower));
  for (std::size_t k = 0; k < results.size(); ++k) {
    if (is_vacuous[k]) decisions[k] = make_vacuous_decision();
  }
  if (context.problem.domain->size() >= kMinSweptPointCount)
    decisions[0].intersect(exact.decide_by_sweep(results[0]));
  if (!is_interrupted(sampling.execution) && !context.problem.has_undecided_loss()) {
    search_least_shifts(context.problem, exact.get_oracles(), context.rates.before, options,
                        results, get_search_effort(sampling), decisions);
  }
  ClaimOutcomes outcomes;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const std::optional<Witness> witness =
        results[k].witness.and_then([&](const MonotonicityWitness& failure) {
          return exact.confirm_failure(failure.sigma, k);
        });
    ClaimOutcome& outcome = outcomes.emplace_back(
        judge_failures(results[k].violation, witness, results[k].draws, results[k].exhaustive));
    if (!witness && (results[k].witness || !exact.confirms_success(results[k], decisions[k]))) {
      mark_undecided_by_rounding(outcome);
    }
    outcome.smallest_shift = results[k].smallest_shift;
    const auto confirm_failure = [&](const std::vector<ExactReal>& sigma) {
      std::vector<Rational> rationals(sigma.size());
      std::ranges::transform(sigma, rationals.begin(), &ExactReal::to_rational);
      return exact.confirm_failure(rationals, k);
    };
    const bool is_loss_known = is_vacuous[k] || !context.problem.has_undecided_loss();
    apply_decision(is_loss_known ? decisions[k] : ShiftDecision(), options.shift.enclose(),
                   confirm_failure, outcome);
  }
  return outcomes;
}

ClaimOutcomes check_structured_round(const ClaimContext& context, const SamplingContext& sampling,
                                     const MonotonicityOptions& options,
                                     const std::vector<bool>& is_vacuous) {
  const StructuredRound& round = *sampling.oracle.as_structured();
  const StructuredDomain& domain = *round.problem->domain;
  std::vector<std::size_t> coordinates;
  std::vector<ShiftDecision> decisions(domain.dimension(), make_vacuous_decision());
  ShiftDecision axis_decision;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    if (k == 0 || &domain.get_axis(k) != &domain.get_axis(k - 1)) {
      const LevelAxis& axis = domain.get_axis(k);
      const ExactReal level_count(static_cast<double>(find_min_drop(axis, options.delta)));
      axis_decision =
          decide_by_constants(context, options, (axis.step * level_count).enclose().lower);
    }
    if (!is_vacuous[k]) decisions[k] = axis_decision;
    if (!is_vacuous[k] || options.method == Method::kPlain) coordinates.push_back(k);
  }
  if (auto limit = find_breakpoint_limit(domain); limit && !coordinates.empty()) {
    if (!std::ranges::all_of(decisions, &ShiftDecision::holds) ||
        context.problem.has_undecided_loss()) {
      return {skipped(limit->reason)};
    }
    // No draw is needed for the probability of a failure that cannot occur.
    ClaimOutcomes outcomes(decisions.size(), judge_failures({}, std::nullopt, 0, false));
    for (std::size_t k = 0; k < outcomes.size(); ++k)
      apply_decision(decisions[k], options.shift.enclose(), {}, outcomes[k]);
    return outcomes;
  }
  const StructuredMonotonicityCheck check(round, JointNoise(context.problem), context.rates.before,
                                          options);
  const std::vector<StructuredMonotonicityResult> results =
      check_structured_monotonicity(check, coordinates, options, sampling.get_default_sample_count,
                                    decisions, sampling.execution);
  ClaimOutcomes outcomes;
  for (std::size_t k = 0; k < results.size(); ++k) {
    const StructuredMonotonicityResult& result = results[k];
    const std::optional<Witness> witness =
        result.witness.transform([&](const StructuredFailure& failure) {
          return make_monotonicity_witness(domain, failure, k, options);
        });
    ClaimOutcome& outcome = outcomes.emplace_back(
        judge_failures(result.violation, witness, result.draws, result.exhaustive));
    if (result.evidence == ViolationEvidence::kProved) {
      if (!witness) mark_violated_without_witness(outcome);
    } else if (result.evidence == ViolationEvidence::kPossible ||
               (!is_vacuous[k] && round.problem->losses->has_undecided_value())) {
      mark_undecided_by_rounding(outcome);
    }
    outcome.smallest_shift = result.smallest_shift;
    const auto confirm_failure =
        [&](const std::vector<ExactReal>& sigma) -> std::optional<Witness> {
      double work = 0;
      const std::optional<StructuredFailure> failure = check.find_failure(sigma, k, work);
      if (!failure || !failure->is_decided) return std::nullopt;
      return make_monotonicity_witness(domain, *failure, k, options);
    };
    const bool is_loss_known = is_vacuous[k] || !context.problem.has_undecided_loss();
    apply_decision(is_loss_known ? std::move(decisions[k]) : ShiftDecision(), check.get_shift(),
                   confirm_failure, outcome);
  }
  return outcomes;
}

}  // namespace

ClaimOutcomes check_monotonicity_claim(const ClaimContext& context,
                                       const SamplingContext& sampling) {
  MonotonicityOptions options = make_monotonicity_options(context);
  options.method = sampling.method;
  options.target = sampling.target;
  options.seed = sampling.seed;
  options.error_probability = sampling.error_probability;
  std::vector<bool> is_vacuous(context.dimension());
  for (std::size_t k = 0; k < is_vacuous.size(); ++k)
    is_vacuous[k] = compare_exactly(options.delta, context.constants.get_exact_width(k)) >= 0;
  ClaimOutcomes outcomes = sampling.oracle.as_structured() != nullptr
                               ? check_structured_round(context, sampling, options, is_vacuous)
                               : check_enumerated_round(context, sampling, options, is_vacuous);
  const double shift = options.shift.to_double();
  const double delta = options.delta.to_double();
  for (std::size_t k = 0; k < outcomes.size() && outcomes[k].verdict != Verdict::kSkipped; ++k) {
    outcomes[k].coordinate = k;
    outcomes[k].shift = shift;
    outcomes[k].delta = delta;
    outcomes[k].vacuous = is_vacuous[k];
  }
  return outcomes;
}

}  // namespace ftpl
