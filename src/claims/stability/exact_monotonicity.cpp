#include "claims/stability/exact_monotonicity.h"

#include <algorithm>
#include <cmath>

#include "claims/exact_values.h"
#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "model/noise/joint_noise.h"
#include "monotonicity/tie_noise_space.h"
#include "oracle/enumerated/exact.h"

namespace ftpl {
namespace {

// Limits on the exact loss evaluations of exact oracles: about 0.3 s if they can change a verdict,
// and about 5 ms if they only count ties.
constexpr double kMaxEvaluationsForVerdict = 1e5;
constexpr double kMaxEvaluationsForCounts = 2e3;

// Minimizers p and q before and after the shift satisfy shift (p_k - q_k) <= |l_t(p) - l_t(q)|. The
// result only selects the arithmetic; the check runs in both cases.
bool may_fail(const ClaimContext& context, const MonotonicityOptions& options) {
  const double shift = options.shift.enclose().lower;
  if (context.dimension() == 1 && shift > context.round_constants.estimate_lipschitz().upper)
    return false;
  const auto [least, greatest] = context.round_constants.get_loss_range();
  const double range = greatest - least + 2 * context.round_constants.get_loss_error();
  return !(shift * options.delta.enclose().lower > range * (1 + 0x1p-40));
}

}  // namespace

ExactMonotonicity::ExactMonotonicity(const ClaimContext& context, const RoundOracles& oracles,
                                     const MonotonicityOptions& options, bool counts_ties)
    : context_(context),
      oracles_(oracles),
      options_(options),
      chosen_oracles_(&oracles),
      is_input_exact_(false),
      may_fail_(may_fail(context, options)) {
  if (oracles.after->get_exact_totals() != nullptr || (!may_fail_ && !counts_ties)) return;
  const Problem& problem = context.problem;
  const RoundingBound& losses = problem.losses->get_horizon_bound();
  is_input_exact_ = losses.error == 0 && get_coordinate_error(*problem.domain) == 0 &&
                    options.shift.is_rational();
  if (is_input_exact_ || !losses.is_rational || !options.shift.is_rational() ||
      !get_coordinate_bounds(*problem.domain).back().is_rational) {
    return;
  }
  const ExactTotals totals(problem.losses, oracles.round.after, context.round);
  if (static_cast<double>(totals.count_evaluations() * problem.domain->size()) <=
      (may_fail_ ? kMaxEvaluationsForVerdict : kMaxEvaluationsForCounts)) {
    chosen_oracles_ = &get_exact_oracles();
  }
}

const RoundOracles& ExactMonotonicity::get_exact_oracles() const {
  if (is_input_exact_ || oracles_.after->get_exact_totals() != nullptr) return oracles_;
  if (!exact_oracles_) exact_oracles_ = make_exact_oracles(context_.problem, oracles_.round);
  return *exact_oracles_;
}

std::optional<Witness> ExactMonotonicity::confirm_failure(const std::vector<Rational>& sigma,
                                                          std::size_t k) const {
  const MonotonicityCheck check(get_exact_oracles(), JointNoise(context_.problem),
                                context_.rates.before, k, options_);
  std::vector<ExactReal> exact_sigma = restore_irrational_atoms(check.get_noise(), sigma);
  clamp_to_irrational_ends(make_support_ends(check.get_joint_noise(), get_exact_eta(context_)),
                           exact_sigma);
  const std::optional<MonotonicityWitness> failure = check.at(exact_sigma);
  if (!failure || !failure->is_decided) return std::nullopt;
  return make_monotonicity_witness(*context_.problem.domain, *failure, k, options_);
}

bool ExactMonotonicity::confirms_success(const MonotonicityResult& result,
                                         const ShiftDecision& decision) const {
  if (context_.problem.losses->has_undecided_value()) return false;
  if (!result.exhaustive) return true;
  if (!may_fail_ || is_input_exact_ || chosen_oracles_->after->get_exact_totals() != nullptr) {
    return true;
  }
  // For d > 1 the check is exhaustive only if delta >= D_k, which is decided exactly.
  if (context_.dimension() > 1) return true;
  // Rounding may have moved the start of a violation beyond the upper end of the support.
  if (std::isfinite(JointNoise(context_.problem).get_marginal(0).support().upper) &&
      !decision.holds)
    return false;
  return result.smallest_shift &&
         options_.shift.enclose().lower > *result.smallest_shift + bound_sweep_error();
}

ShiftDecision ExactMonotonicity::decide_by_sweep(const MonotonicityResult& result) const {
  const JointNoise noise(context_.problem);
  const NoiseDistribution& marginal = noise.get_marginal(0);
  if (context_.dimension() > 1 || !result.exhaustive || !result.smallest_shift ||
      marginal.get_family() == NoiseFamily::kOther || std::isfinite(marginal.support().upper)) {
    return {};
  }
  // The sweep rounds a length up by a relative 1e-11 at most.
  const Interval lowest = SupportEnds(marginal, get_exact_eta(context_)).enclose(0);
  const double error = bound_sweep_error() + 1e-10 * *result.smallest_shift +
                       (std::isfinite(lowest.lower) ? lowest.width() : 0);
  if (!std::isfinite(error)) return {};
  ShiftDecision decision{{std::max(*result.smallest_shift - error, 0.0), HUGE_VAL}};
  decision.limit_from_above(*result.smallest_shift + error, options_.shift.enclose());
  return decision;
}

// The breakpoints are slopes of convex hulls, whose perturbation is bounded by that of the slopes
// between adjacent points.
double ExactMonotonicity::bound_sweep_error() const {
  const Domain& domain = *context_.problem.domain;
  const double total_error =
      context_.problem.losses->get_horizon_bound().error * static_cast<double>(context_.round);
  double steepest = 0;
  for (const auto& sums : {oracles_.round.before, oracles_.round.after}) {
    steepest = std::max(steepest, lipschitz(domain, sums->rounded(), Norm::kL1).constant.upper);
  }
  return 8 * (total_error + steepest * get_coordinate_error(domain)) / bound_min_distance(domain);
}

void mark_undecided_by_rounding(ClaimOutcome& outcome) {
  mark_rests_on_rounding(outcome);
  outcome.exhaustive = false;
  outcome.left.lower = 0;
}

}  // namespace ftpl
