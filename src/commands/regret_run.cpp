#include "commands/regret_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "claims/regret/regret_checks.h"
#include "commands/learner_options.h"
#include "learning/regret/external_model.h"
#include "model/section_readers.h"
#include "oracle/external/external_solver.h"

namespace ftpl {
namespace {

LearnerRule make_learner_rule(const RegretCommandOptions& options, std::size_t dimension) {
  LearnerRule rule{options.learner, options.fresh_noise};
  if (!rule.objective.regularizer) return rule;
  const std::string default_regularizer =
      fmt::format("sqrt(T) * ({}^2)", fmt::join(make_coordinate_names('w', dimension), "^2 + "));
  try {
    rule.regularizer.emplace(options.regularizer.value_or(default_regularizer),
                             get_regularizer_variables(dimension));
  } catch (const InputError& error) {
    throw_option_error("regularizer", "{}", error.what());
  }
  return rule;
}

// An interruption skips the claim, and preserves the regret estimate.
ClaimOutcome check_unless_cancelled(const Claim& claim, RegretClaimContext& regret_case) {
  try {
    return claim.check_learner(regret_case);
  } catch (const Cancelled&) {
    return skipped("the run was interrupted");
  }
}

class RegretRun {
 public:
  explicit RegretRun(const RegretStep& step)
      : step_(step),
        model_(step.problem.external_solver ? make_external_regret_model(step.problem)
                                            : make_regret_model(step.problem)),
        strategy_(step.problem, make_learner_rule(step.options, step.problem.get_dimension()),
                  step.problem.get_round_count(), step.options.seed),
        setting_{step.problem, model_->get_constants(), strategy_, model_.get()},
        rounds_(get_curve_rounds(strategy_.rounds())) {
    strategy_.ties().require_causal("regret");
    if (!step.problem.external_solver)
      check_memory_for_regret(step.problem, strategy_, step.options.method);
    for (const Claim& claim : step.claims) {
      if (!claim.bounds.empty() && !find_skip_reason(claim)) bounds_.push_back(&claim);
    }
    const bool is_gradient_descent = strategy_.rule().kind == LearnerKind::kOgd;
    if (!bounds_.empty() || (strategy_.random() && !is_gradient_descent)) {
      const auto uses_lipschitz = [](const Claim* claim) {
        return needs_lipschitz(claim->bounds.front());
      };
      sums_ = model_->accumulate_constants(std::ranges::any_of(bounds_, uses_lipschitz),
                                           step.execution);
      if (strategy_.has_default_eta()) {
        const long double full_range =
            std::sqrt(sums_.back().range_squared / static_cast<long double>(strategy_.rounds()));
        strategy_.scale_default_eta(1, model_->compute_regret_range(full_range),
                                    [&] { return model_->get_loss_rounding(); });
      }
    }
    if (is_gradient_descent) {
      descent_ = run_gradient_descent(step.problem, parse_step(step.rate.value_or(kTheoryStep)),
                                      step.execution);
      regret_ = descent_->regret;
      return;
    }
    RegretOptions options = make_regret_options(0.75);
    options.undecided = [&](const Regret& current_estimate) {
      return std::ranges::any_of(bounds_, [&](const Claim* claim) {
        return evaluate_bound(*claim, current_estimate, rounds_.size() - 1).needs_draws;
      });
    };
    regret_ = estimate_regret(*model_, strategy_, sums_, options, step.execution);
    widen_for_undecided_ties(*model_, strategy_, step.execution, regret_);
  }

  RegretRecord make_record() const {
    RegretRecord record = describe_learner();
    for (std::size_t point = 0; point < rounds_.size(); ++point)
      record.curve.push_back(make_curve_point(point));
    record.has_penalty = regret_.has_penalty;
    record.is_penalty_unbounded = regret_.penalty_unbounded;
    record.method = regret_.method;
    record.draws = regret_.draws;
    record.required_draws = regret_.required_draws;
    // An exact method has no stopping rule, but its rounding error may exceed the target.
    record.converged = regret_.method == RegretMethod::kExact
                           ? step_.options.target.is_reached(regret_.curve.back().regret)
                           : regret_.converged;
    record.rests_on_rounding = regret_.rests_on_rounding;

    const bool named = !step_.options.claims.empty();
    // Lemma 1 (unless whole runs were sampled) and Theorem 2 each need one additional sampling run.
    RegretClaimContext regret_case{setting_,
                                   regret_,
                                   sums_,
                                   descent_ ? &*descent_ : nullptr,
                                   descent_ && step_.rate,
                                   named,
                                   make_regret_options(0.125),
                                   step_.options.seed,
                                   step_.execution,
                                   step_.entries};
    for (const Claim& claim : step_.claims) {
      const std::optional<std::string> skip_reason = find_skip_reason(claim);
      record.verdicts.emplace_back(
          &claim, skip_reason            ? skipped(*skip_reason)
                  : claim.bounds.empty() ? check_unless_cancelled(claim, regret_case)
                                         : evaluate_bound(claim, regret_, rounds_.size() - 1));
    }
    for (auto& [claim, outcome] : record.verdicts) {
      if (!step_.problem.external_solver || claim->origin == Origin::kUser ||
          outcome.verdict != Verdict::kViolated)
        continue;
      outcome.reason =
          "your oracle breaks it, so it is less accurate than declared or its constants are "
          "larger; this does not refute the theorem";
    }
    record.online_to_batch = regret_case.batch;
    return record;
  }

 private:
  std::optional<std::string> find_skip_reason(const Claim& claim) const {
    const ExternalSolver* solver = step_.problem.external_solver.get();
    if (auto reason = find_failed_premise(claim, setting_); reason || solver == nullptr)
      return reason;
    if (claim.check_learner == check_theorem2)
      return "needs resampled rounds, which your oracle cannot play";
    if (solver->has_reference() || claim.bounds.empty()) return std::nullopt;
    const Inequality& bound = claim.bounds.front();
    if (!solver->get_declaration().lipschitz && needs_lipschitz(bound))
      return "needs G, which the oracle does not declare";
    if (!solver->get_declaration().magnitude && (bound.uses("B_max") || bound.uses("sum_G_root_B")))
      return "needs B, which the oracle does not declare";
    return std::nullopt;
  }

  RegretOptions make_regret_options(double error_fraction) const {
    const double step_error_probability =
        (1 - step_.options.confidence) / static_cast<double>(step_.entries);
    return {step_.options.method, step_.options.target, error_fraction * step_error_probability};
  }

  ClaimOutcome evaluate_bound(const Claim& claim, const Regret& regret, std::size_t point) const {
    ClaimOutcome outcome =
        judge_regret_bound(claim.bounds.front(), setting_, sums_[point], rounds_[point],
                           regret.curve[point], regret.method == RegretMethod::kExact);
    if (regret.rests_on_rounding && outcome.verdict == Verdict::kUndecided)
      mark_rests_on_rounding(outcome);
    return outcome;
  }

  RegretRecord describe_learner() const {
    const LearnerRule& rule = strategy_.rule();
    RegretRecord record{rule.kind, {}, make_rate_record(strategy_, step_.rate == kTheoryEta)};
    if (strategy_.is_noisy()) record.fresh_noise = strategy_.has_fresh_noise();
    if (rule.regularizer) record.regularizer = rule.regularizer->text();
    if (descent_) {
      const GradientDescentRun::PrefixSummary& run = descent_->prefixes.back();
      record.rate = {descent_->step, step_.rate.value_or(kTheoryStep), false, !step_.rate};
      record.descent = {run.best, std::sqrt(run.max_gradient_norm_squared.upper)};
    }
    return record;
  }

  RegretCurvePoint make_curve_point(std::size_t point) const {
    RegretCurvePoint result{rounds_[point], regret_.curve[point]};
    for (const Claim* claim : bounds_) {
      if (claim->origin == Origin::kUser) continue;
      result.bounds.emplace_back(claim->name,
                                 evaluate_bound(*claim, regret_, point).right.estimate);
    }
    if (descent_ && !descent_->prefixes[point].nonconvex_round) {
      const Interval bound = compute_ogd_bound(descent_->step, descent_->prefixes[point]);
      result.bounds.emplace_back("ogd", to_estimate(bound).estimate);
    }
    if (!sums_.empty() && !descent_)
      result.bounds.emplace_back("trivial", sums_[point].range.upper);
    return result;
  }

  const RegretStep& step_;
  std::unique_ptr<RegretModel> model_;
  Strategy strategy_;
  LearnerContext setting_;
  std::vector<std::size_t> rounds_;
  std::vector<const Claim*> bounds_;  // the bounds whose premises hold
  std::vector<LossConstantSums> sums_;
  std::optional<GradientDescentRun> descent_;
  Regret regret_;
};

}  // namespace

RegretRecord run_regret_step(const RegretStep& step) { return RegretRun(step).make_record(); }

}  // namespace ftpl
