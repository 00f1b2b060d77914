// Checks of Lemma 1, of the step that follows it in the proof of Theorem 1, and of Theorem 2.
#include <algorithm>

#include "claims/regret/regret_checks.h"
#include "learning/regret/regret_sampler.h"
#include "model/losses/formula_losses.h"

namespace ftpl {
namespace {

constexpr std::uint64_t kDrawsForExactMethod = 1024;
constexpr double kDefaultWholeRunWork = 5e6;
constexpr double kRequestedWholeRunWork = 5e8;
constexpr const char* kNeedsDraws = "needs draws, which --method exact rules out";

// The sampled result on which pointwise statements are checked. Null if --method exact forbids
// sampling.
const Regret* get_sampled_regret(RegretClaimContext& context) {
  const RegretMethod method = context.regret.method;
  if (method != RegretMethod::kExact && method != RegretMethod::kSampledRounds)
    return &context.regret;
  if (context.options.method == Method::kExact) return nullptr;
  if (!context.sampled_regret) {
    RegretOptions options = context.options;
    const StoppingRule& target = options.target;
    // A whole run can cost as much as the estimate of the regret.
    const double max_work =
        context.claims_named || target.draws ? kRequestedWholeRunWork : kDefaultWholeRunWork;
    options.target.draws = target.draws.value_or(
        std::min(kDrawsForExactMethod, target.max_draws.value_or(kDrawsForExactMethod)));
    context.sampled_regret = sample_whole_runs(*context.learner.model, context.learner.strategy,
                                               context.sums, options, max_work, context.execution);
  }
  return &*context.sampled_regret;
}

// w* is the minimizer of round T + 1 at sigma = 0.
Witness make_trajectory_witness(const RegretClaimContext& context, const ReplayedRun& run,
                                double left, double right) {
  return {{run.sigma.begin(), run.sigma.end()},
          std::vector<ExactNumber>(run.sigma.size(), 0.0),
          {{1, false, run.first_play.index, run.first_play.coordinates},
           {context.learner.strategy.rounds() + 1, true, run.best.index, run.best.coordinates}},
          left,
          "<=",
          right};
}

// `confirm` builds the witness from the failing draw, re-simulated in interval arithmetic.
template <typename Confirm>
ClaimOutcome judge_draws(RegretClaimContext& context, FailureStatistics Regret::* statement,
                         const Confirm& confirm) {
  const Regret* sampled_regret = get_sampled_regret(context);
  if (sampled_regret == nullptr) return skipped(kNeedsDraws);
  const FailureStatistics& failures = sampled_regret->*statement;
  std::optional<Witness> witness;
  if (failures.witness) {
    witness = confirm(context.learner.model->replay(context.learner.strategy, *failures.witness));
  }
  return judge_failures(failures.probability, witness, sampled_regret->draws, false);
}

}  // namespace

ClaimOutcome check_lemma1(RegretClaimContext& context) {
  if (!context.learner.strategy.random()) {
    const RegretTerms<Estimate>& terms = context.regret.curve.back();
    return judge_at_most(terms.regret,
                         to_estimate(terms.stability.interval() + terms.penalty.interval()), true);
  }
  return judge_draws(context, &Regret::lemma1,
                     [&](const ReplayedRun& run) -> std::optional<Witness> {
                       for (const RegretTerms<Interval>& terms : run.curve) {
                         const double right = (terms.stability + terms.penalty).upper;
                         if (terms.regret.lower > right)
                           return make_trajectory_witness(context, run, terms.regret.lower, right);
                       }
                       return std::nullopt;
                     });
}

ClaimOutcome check_printed_theorem1_step(RegretClaimContext& context) {
  return judge_draws(context, &Regret::theorem1_step, [&](const ReplayedRun& run) {
    return make_trajectory_witness(context, run, run.initial_distance.lower,
                                   context.learner.constants.diameter(Norm::kLinf).upper);
  });
}

ClaimOutcome check_theorem2(RegretClaimContext& context) {
  const double default_work = std::min(1e9, 4e9 / static_cast<double>(context.entry_count));
  constexpr double kTypicalDraws = 2048;
  const Problem& problem = context.learner.problem;
  const Strategy& strategy = context.learner.strategy;
  if (context.options.method == Method::kExact) {
    return skipped(kNeedsDraws);
  }
  RegretOptions options = context.options;
  if (!context.claims_named) {
    const auto* formula = dynamic_cast<const FormulaLosses*>(problem.losses.get());
    if (formula == nullptr || !formula->uses_samples() ||
        predict_online_to_batch_cost(strategy) * kTypicalDraws > default_work) {
      return skipped(
          "runs unasked only on small problems with `random` or `data`; name it by --claim");
    }
    options.target = {};
  }
  const double work = context.claims_named ? options.target.get_work_budget() : default_work;
  const OnlineToBatchResult& batch = context.batch.emplace(
      estimate_online_to_batch(problem, strategy, context.seed, options, work, context.execution));

  // Both sides use the same draws (common random numbers), so the verdict uses their paired
  // difference.
  ClaimOutcome outcome = judge_at_most({}, batch.margin, false);
  outcome.left = batch.excess_risk;
  outcome.right = batch.average_regret;
  return outcome;
}

}  // namespace ftpl
