#include "learning/regret/single_run.h"

#include <cmath>

#include "learning/default_eta.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Recovers the exact sum from `rounded`, its enclosure on the rounded input, if bound.denominator
// determines it; otherwise widens `rounded` by bound.error.
Estimate recover_sum(Interval rounded, const RoundingBound& bound) {
  if (bound.error == 0 && rounded.width() == 0) return to_estimate(rounded);
  const Estimate widened = to_estimate(widen(rounded, bound.error));
  if (!can_resolve(bound.denominator, widened.upper - widened.lower)) return widened;
  const ExactReal exact = round_to_multiple(ExactReal(widened.estimate), bound.denominator);
  return {exact.to_double(), exact.enclose().lower, exact.enclose().upper};
}

// Recomputes the regret and stability in `curve` from the exact losses of `run`.
void recompute_losses(const Adversary& adversary, const Trajectory& run,
                      std::span<RegretTerms<Estimate>> curve) {
  const auto get_loss = [&](std::size_t round, PointIndex point) {
    Cancellation::check();
    return adversary.rows().get_exact().evaluate(
        adversary.key(round, round > 1 ? run.plays[round - 2] : 0), point);
  };
  ExactReal incurred_loss;
  ExactReal stability;
  ExactReal best_total;
  std::size_t round = 1;
  std::size_t best_round = 1;
  for (std::size_t index = 0; const std::size_t end : get_curve_rounds(adversary.rounds())) {
    for (; round <= end; ++round) {
      const ExactReal loss = get_loss(round, run.plays[round - 1]);
      incurred_loss = incurred_loss + loss;
      if (run.plays[round] != run.plays[round - 1])
        stability = stability + loss - get_loss(round, run.plays[round]);
    }
    if (index > 0 && run.best_points[index] != run.best_points[index - 1]) {
      best_total = {};
      best_round = 1;
    }
    for (; best_round <= end; ++best_round)
      best_total = best_total + get_loss(best_round, run.best_points[index]);
    curve[index].regret = to_estimate((incurred_loss - best_total).enclose());
    curve[index++].stability = to_estimate(stability.enclose());
  }
}

}  // namespace

Regret recover_single_run(std::span<const RegretTerms<Interval>> curve, const RoundingBound& loss,
                          const Strategy& strategy) {
  Regret regret;
  regret.has_penalty = strategy.has_fixed_penalty();
  const RoundingBound coordinate = strategy.has_exact_ties()
                                       ? strategy.get_scale().coordinates
                                       : RoundingBound{.range = {}, .denominator = 0};
  for (std::size_t index = 0; const std::size_t end : get_curve_rounds(strategy.rounds())) {
    const RegretTerms<Interval>& terms = curve[index++];
    const double term_count = 2 * static_cast<double>(end);
    const auto d = static_cast<double>(strategy.dimension());
    regret.curve.push_back(
        {recover_sum(terms.regret, bound_sums(loss, term_count)),
         recover_sum(terms.stability, bound_sums(loss, terms.movement.upper == 0 ? 0 : term_count)),
         regret.has_penalty
             ? recover_sum(terms.penalty, bound_sums(strategy.get_regularizer_bound(), 2))
             : Estimate{},
         clamp_to_nonnegative(
             recover_sum(terms.movement,
                         bound_sums(coordinate, terms.movement.upper == 0 ? 0 : term_count * d)))});
  }
  return regret;
}

Regret compute_single_run(const Problem& problem, const Strategy& strategy) {
  constexpr double kNegligibleError = 1e-6;
  const Adversary adversary(problem, 0);
  const Trajectory run = simulate_trajectory(strategy, adversary, 0, true);
  const RoundingBound loss = strategy.has_exact_ties()
                                 ? problem.losses->get_horizon_bound()
                                 : RoundingBound{.range = {}, .denominator = 0};
  Regret regret = recover_single_run(run.curve, loss, strategy);
  const Estimate& total = regret.curve.back().regret;
  if (loss.error > 0 && !(total.half_width() <= kNegligibleError * std::abs(total.estimate))) {
    recompute_losses(adversary, run, regret.curve);
  }
  return regret;
}

}  // namespace ftpl
