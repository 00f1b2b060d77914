// Checks of the note on online gradient descent, in its corrected and printed forms.
#include <fmt/format.h>

#include <cmath>

#include "claims/regret/regret_checks.h"

namespace ftpl {
namespace {

constexpr Interval kTwo{2, 2};

Interval enclose_comparator_norm_squared(const GradientDescentRun::PrefixSummary& prefix) {
  Interval sum;
  for (const double value : prefix.best) {
    sum = sum + Interval::point(value) * Interval::point(value);
  }
  return sum;
}

Interval get_horizon(const RegretClaimContext& context) {
  return Interval::point(static_cast<double>(context.learner.strategy.rounds()));
}

// `weight` is the coefficient of ||x*||^2; its square root is that of x* in the completed square.
ClaimOutcome judge_descent_identity(const GradientDescentRun& descent, Interval weight) {
  const GradientDescentRun::PrefixSummary& full_run = descent.prefixes.back();
  const Interval half_step = Interval::point(descent.step) / kTwo;
  Interval right = half_step * descent.gradient_norm_squared_sum +
                   weight * enclose_comparator_norm_squared(full_run);
  for (std::size_t k = 0; k < full_run.best.size(); ++k) {
    const Interval term = sqrt(half_step) * descent.gradient_sum[k] +
                          sqrt(weight) * Interval::point(full_run.best[k]);
    right = right - term * term;
  }
  const Interval left = descent.linear_regret;
  if (!std::isfinite(left.width() + right.width())) return skipped("a side overflows");
  ClaimOutcome outcome;
  outcome.left = to_estimate(left);
  outcome.right = to_estimate(right);
  const bool are_disjoint = left.upper < right.lower || right.upper < left.lower;
  outcome.verdict = are_disjoint ? Verdict::kViolated : Verdict::kHolds;
  outcome.reason = are_disjoint ? "the two sides differ by more than rounding"
                                : "the two sides agree up to rounding";
  return outcome;
}

ClaimOutcome judge_convex_bound(const GradientDescentRun& descent, Interval bound) {
  if (const auto round = descent.prefixes.back().nonconvex_round) {
    return skipped(
        fmt::format("needs losses that are convex between x_t and x*; round {}'s is not", *round));
  }
  // Rounding can make convex losses nonconvex by linearization_error, which must not refute the
  // bound.
  Estimate regret = descent.regret.curve.back().regret;
  regret.lower =
      (Interval::point(regret.lower) - Interval::point(descent.linearization_error)).lower;
  ClaimOutcome outcome = judge_at_most(regret, to_estimate(bound), true);
  outcome.vacuous = outcome.right.estimate >= descent.loss_range.lower;
  return outcome;
}

}  // namespace

Interval compute_ogd_bound(double step, const GradientDescentRun::PrefixSummary& prefix) {
  const Interval eta = Interval::point(step);
  const Interval rounds = Interval::point(static_cast<double>(prefix.rounds));
  return eta * prefix.max_gradient_norm_squared * rounds / kTwo +
         enclose_comparator_norm_squared(prefix) / (kTwo * eta);
}

ClaimOutcome check_ogd(RegretClaimContext& context) {
  const GradientDescentRun& descent = *context.descent;
  return judge_convex_bound(descent, compute_ogd_bound(descent.step, descent.prefixes.back()));
}

ClaimOutcome check_ogd_identity(RegretClaimContext& context) {
  return judge_descent_identity(*context.descent,
                                Interval::point(0.5) / Interval::point(context.descent->step));
}

ClaimOutcome check_printed_ogd_identity(RegretClaimContext& context) {
  return judge_descent_identity(*context.descent, kTwo / Interval::point(context.descent->step));
}

ClaimOutcome check_printed_ogd_step(RegretClaimContext& context) {
  const GradientDescentRun printed =
      run_gradient_descent(context.learner.problem, parse_step(kPrintedStep), context.execution);
  if (context.step_given && std::abs(context.descent->step / printed.step - 1) > 1e-9) {
    return skipped(fmt::format("needs the printed step, {}, or no --step", printed.step));
  }
  // `radius` and `gradient_bound` bound ||x*|| and the gradient norms, as the note requires of M
  // and L.
  ClaimOutcome outcome = judge_convex_bound(printed, Interval::point(printed.radius) *
                                                         Interval::point(printed.gradient_bound) *
                                                         sqrt(get_horizon(context)));
  if (outcome.reason.empty())
    outcome.reason = fmt::format("on a run with the step {}", printed.step);
  return outcome;
}

}  // namespace ftpl
