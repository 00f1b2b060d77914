#include "claims/stability/tie_claims.h"

#include <algorithm>

#include "claims/exact_values.h"
#include "claims/judge.h"
#include "claims/stability/constructed_tie_check.h"
#include "model/noise/discrete_distribution.h"
#include "model/noise/joint_noise.h"

namespace ftpl {
namespace {

constexpr std::uint64_t kSupplementaryDraws = 256;
constexpr std::uint64_t kCrossCheckDraws = 8;  // of a structured round, if the claim is proved

bool is_proved_everywhere(const ClaimOutcomes& outcomes) {
  return std::ranges::all_of(outcomes, [](const ClaimOutcome& outcome) {
    return outcome.verdict == Verdict::kHolds && outcome.exhaustive;
  });
}

Rational to_witness_rational(const ExactNumber& number) {
  return std::visit([](const auto& value) { return Rational(value); }, number);
}

// With a shift of 0 every tie would count as a violation, so only the counts are returned.
TieCheckResult count_ties(const ClaimContext& context, const SamplingContext& sampling) {
  const Problem& problem = context.problem;
  if (!problem.oracle.exact() || problem.noise.precision != Precision::kDouble ||
      !context.rates.fixed()) {
    return {};
  }
  MonotonicityOptions counting_options;
  counting_options.target = sampling.target;
  counting_options.seed = sampling.seed;
  counting_options.delta = context.constants.get_exact_diameter();
  counting_options.exact_eta = get_exact_eta(context);
  TieCheckResult findings = ConstructedTieCheck(context, sampling, counting_options).run();
  findings.least_slack.reset();
  findings.surviving_rules.clear();
  return findings;
}

}  // namespace

const Claim& get_monotonicity_claim(std::size_t dimension) {
  return *std::ranges::find(get_claim_catalogue(),
                            dimension == 1 ? "monotonicity-1d" : "monotonicity", &Claim::name);
}

TieVerdict judge_at_ties(const ClaimContext& context, const SamplingContext& sampling) {
  const Problem& problem = context.problem;
  const Claim& claim = get_monotonicity_claim(context.dimension());
  TieVerdict verdict;
  verdict.skipped = find_failed_premise(claim, context);
  if (verdict.skipped) {
    verdict.outcomes = {skipped(*verdict.skipped)};
    verdict.findings = count_ties(context, sampling);
    return verdict;
  }
  SamplingContext reduced_sampling = sampling;
  reduced_sampling.method = context.dimension() == 1 || JointNoise(problem).is_discrete()
                                ? Method::kAuto
                                : Method::kPlain;
  bool is_proved = false;
  if (sampling.oracle.as_structured() != nullptr && JointNoise(problem).is_continuous()) {
    reduced_sampling.target.draws = kCrossCheckDraws;
    reduced_sampling.execution.checkpoint = nullptr;
    verdict.outcomes = claim.check(context, reduced_sampling);
    is_proved = is_proved_everywhere(verdict.outcomes);
    reduced_sampling.execution.checkpoint = sampling.execution.checkpoint;
  }
  reduced_sampling.target.draws = kSupplementaryDraws;
  if (is_proved) {
    for (ClaimOutcome& outcome : verdict.outcomes) outcome.left = {};
  } else {
    verdict.outcomes = claim.check(context, reduced_sampling);
  }
  if (verdict.outcomes.front().verdict == Verdict::kSkipped) {
    verdict.skipped = verdict.outcomes.front().reason;
    return verdict;
  }
  std::vector<std::pair<std::vector<Rational>, std::size_t>> seed_points;
  for (const ClaimOutcome& outcome : verdict.outcomes) {
    if (!outcome.witness) continue;
    std::vector<Rational>& sigma =
        seed_points.emplace_back(std::vector<Rational>(), *outcome.coordinate).first;
    for (const ExactNumber& value : outcome.witness->sigma)
      sigma.push_back(to_witness_rational(value));
  }

  verdict.claim_parameters = make_monotonicity_options(context);
  verdict.claim_parameters.target = sampling.target;
  verdict.claim_parameters.seed = sampling.seed;
  const ConstructedTieCheck tie_check(context, sampling, verdict.claim_parameters);
  verdict.findings = tie_check.run(seed_points, is_proved);
  const auto update_outcome = [](ClaimOutcome& outcome, Estimate probability,
                                 const std::optional<Witness>& witness) {
    const ClaimOutcome exact = judge_failures(probability, witness, 0, true);
    outcome.verdict = exact.verdict;
    outcome.reason = exact.reason;
    outcome.left = probability;
    outcome.witness = witness;
  };
  if (const auto& failure = verdict.findings.failure) {
    const std::size_t k = failure->coordinate;
    ClaimOutcome& outcome = verdict.outcomes[k];
    verdict.witness = tie_check.confirm_failure(*failure);
    if (verdict.witness) {
      update_outcome(outcome, outcome.left, verdict.witness);
    } else {
      if (!outcome.witness) mark_undecided_by_rounding(outcome);
      verdict.findings.failure.reset();
      verdict.findings.exhaustive = false;
      verdict.rests_on_rounding = true;
    }
  } else if (std::ranges::any_of(verdict.outcomes, [](const ClaimOutcome& outcome) {
               return outcome.witness || outcome.rests_on_rounding;
             })) {
    // The check encountered a tie of irrational numbers, which no constructed tie reproduces.
    verdict.findings.exhaustive = false;
    verdict.rests_on_rounding = true;
  } else if (verdict.findings.exhaustive) {
    for (ClaimOutcome& outcome : verdict.outcomes) {
      update_outcome(outcome, {}, std::nullopt);
      outcome.exhaustive = true;
    }
  }
  return verdict;
}

ClaimOutcomes judge_worst_case_tie_rule(const Claim& claim, const ClaimContext& context,
                                        Estimate farthest, bool rests_on_rounding) {
  if (const auto skip_reason = find_failed_premise(claim, context)) return {skipped(*skip_reason)};
  Claim total_claim = claim;
  std::erase_if(total_claim.inequalities,
                [](const RoundInequality& inequality) { return inequality.uses("stability_k"); });
  Stability stability;
  stability.total = farthest;
  stability.rests_on_rounding = rests_on_rounding;
  return judge_bounds(total_claim, context, stability);
}

}  // namespace ftpl
