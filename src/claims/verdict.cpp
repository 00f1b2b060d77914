#include "claims/verdict.h"

#include <array>
#include <utility>

#include "formula/exact_real.h"

namespace ftpl {

std::string_view get_verdict_name(Verdict verdict) {
  constexpr std::array kNames = {"holds", "violated", "unrefuted", "undecided", "skipped"};
  return kNames.at(std::to_underlying(verdict));
}

Verdict compare(Interval left, Relation relation, Interval right) {
  if (relation == Relation::kGreater || relation == Relation::kGreaterEqual) std::swap(left, right);
  const bool strict = relation == Relation::kLess || relation == Relation::kGreater;
  if (strict ? left.upper < right.lower : left.upper <= right.lower) return Verdict::kHolds;
  if (strict ? left.lower >= right.upper : left.lower > right.upper) return Verdict::kViolated;
  return Verdict::kUndecided;
}

void apply_exact_truth(const ExactReal& truth, ClaimOutcome& outcome) {
  if (!truth.is_rational()) return;
  outcome.verdict = truth.get_sign() != 0 ? Verdict::kHolds : Verdict::kViolated;
  outcome.reason = "decided in exact arithmetic";
  outcome.tight = outcome.needs_draws = false;
}

void mark_rests_on_rounding(ClaimOutcome& outcome) {
  outcome.verdict = Verdict::kUndecided;
  outcome.reason =
      "the outcome rests on rounding: a tie or an equality cannot be decided in exact arithmetic";
  outcome.rests_on_rounding = true;
}

ClaimOutcome skipped(std::string reason) {
  ClaimOutcome outcome;
  outcome.reason = std::move(reason);
  return outcome;
}

ClaimOutcome judge_failures(Estimate probability, std::optional<Witness> witness,
                            std::uint64_t draws, bool exhaustive) {
  ClaimOutcome outcome;
  outcome.left = probability;
  outcome.draws = draws;
  outcome.exhaustive = exhaustive;
  outcome.witness = std::move(witness);
  if (outcome.witness) {
    outcome.verdict = Verdict::kViolated;
    outcome.reason = "it fails at the witness, in exact arithmetic";
  } else if (exhaustive) {
    outcome.verdict = Verdict::kHolds;
    outcome.reason = "checked for every sigma in the noise's support";
  } else if (draws > 0) {
    outcome.verdict = Verdict::kUnrefuted;
    outcome.reason = "it failed on no draw, which is no proof";
  } else {
    outcome.verdict = Verdict::kUndecided;
    outcome.reason = "the run ended before its first draw";
  }
  return outcome;
}

}  // namespace ftpl
