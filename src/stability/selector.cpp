#include "stability/selector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/cancellation.h"
#include "stability/cost_model.h"
#include "stability/estimator.h"
#include "stability/exact/exact_stability.h"
#include "stability/inexact/boundary_proposal.h"
#include "stability/method.h"

namespace ftpl {
namespace {

// A plan with its table row. Both are null if no estimator of a stage applies.
struct PlannedEstimator {
  const StabilityEstimator* estimator = nullptr;
  std::shared_ptr<EstimatorPlan> plan;

  bool is_closed_form() const { return estimator->stage == SelectionStage::kClosedForm; }
  double predict_work() const { return plan->predict_work(); }
  // The prediction by which plans are compared.
  double get_weighted_work() const {
    return predict_work() / (is_closed_form() ? cost_model::kClosedFormPremium : 1);
  }
  std::optional<Stability> run(std::span<const Estimate> enclosure) const {
    std::optional<Stability> result = plan->run(estimator->name, enclosure);
    if (result) result->is_exact = estimator == &get_estimator(Method::kExact);
    return result;
  }
};

std::expected<PlannedEstimator, NotApplicable> plan_estimator(const StabilityEstimator& estimator,
                                                              RoundContext& context) {
  return estimator.make_plan(context).transform([&](std::unique_ptr<EstimatorPlan> plan) {
    return PlannedEstimator{&estimator, std::move(plan)};
  });
}

PlannedEstimator plan_baseline(RoundContext& context) {
  return plan_estimator(get_estimator(Method::kPlain), context).value();
}

// With a density, an exact oracle and a fixed rate, the leader almost surely stays if the round's
// loss is the same at every candidate.
bool has_zero_stability(const RoundContext& context) {
  const Problem& problem = context.problem;
  if (!problem.oracle.exact() || problem.noise.precision != Precision::kDouble ||
      !context.noise.is_continuous() || !context.rates.fixed()) {
    return false;
  }
  if (const RoundOracles* oracles = context.oracle.as_enumerated()) {
    return has_constant_candidate_loss(*oracles);
  }
  return context.oracle.as_external() == nullptr &&
         context.oracle.get_constants().get_loss_range().width() == 0;
}

// Makes plans stage by stage (see SelectionStage), and stops as soon as one predicts less work than
// the next stage's setup.
class EstimatorSelector {
 public:
  explicit EstimatorSelector(RoundContext& context)
      : context_(context), baseline_(plan_baseline(context)) {
    add_stage_plans(SelectionStage::kClosedForm);
    for (const PlannedEstimator& closed_form : plans_)
      closed_form.plan->extend_pilot(get_pilot_budget(closed_form.predict_work()));
  }

  Stability run_cheapest_plan() {
    for (const std::size_t closed_form_count = plans_.size();;) {
      const PlannedEstimator selected = select_plan();
      if (auto result = selected.run(enclosure_)) return std::move(*result);
      // The plan has corrected its prediction, on which the extent of refinement depends.
      plans_.resize(closed_form_count);
      enclosure_.clear();
      context_.release_root_stratum();
    }
  }

 private:
  PlannedEstimator select_plan() {
    const Phase phase("preparing the estimator");
    // Without a list of points there are no strata, and for d = 1 they cost more than the integral.
    const bool is_enumerated = context_.oracle.as_enumerated() != nullptr;
    const double min_stratified_work = is_enumerated && context_.problem.get_dimension() > 1
                                           ? predict_strata_setup_work()
                                           : HUGE_VAL;
    if (predict_best_work() < min_stratified_work) return find_cheapest_plan();

    add_stage_plans(SelectionStage::kPiloted);
    if (is_enumerated && is_worth_stratifying()) {
      const PlannedEstimator stratified = plan_strata();
      if (stratified.plan && is_final(stratified)) return stratified;
      if (!stratified.plan) {
        // In place of the work spent on refinement, a share of the best prediction is available.
        std::vector pending = find_eligible_estimators(SelectionStage::kDeferred);
        plan_deferred_estimators(pending, predict_best_work(),
                                 predict_best_work() / cost_model::kDeferredWorkRatio);
      }
    }
    // With a fixed draw count the variance decides, and the baseline's is the greatest.
    if (plans_.empty() || (!has_fixed_draw_count() && predict_best_work() > get_pilot_threshold()))
      plans_.push_back(baseline_);
    if (plans_.size() > 1) {
      for (const PlannedEstimator& planned : plans_)
        planned.plan->extend_pilot(get_pilot_budget(predict_best_work()));
      return find_cheapest_plan();
    }
    // A closed form may have abandoned its run, and then has no prediction.
    return plans_.front().is_closed_form() ? find_cheapest_plan() : plans_.front();
  }

  // The rows of `stage` whose requirements hold and that `auto` does not skip.
  std::vector<const StabilityEstimator*> find_eligible_estimators(SelectionStage stage) {
    std::vector<const StabilityEstimator*> eligible;
    for (const StabilityEstimator& estimator : get_estimator_table()) {
      if (estimator.stage == stage && estimator.predict_min_work(context_) < HUGE_VAL) {
        eligible.push_back(&estimator);
      }
    }
    return eligible;
  }

  // Does nothing if `estimator` does not apply.
  void add_plan(const StabilityEstimator& estimator) {
    if (auto planned = plan_estimator(estimator, context_)) plans_.push_back(std::move(*planned));
  }

  void add_stage_plans(SelectionStage stage) {
    for (const StabilityEstimator* estimator : find_eligible_estimators(stage))
      add_plan(*estimator);
  }

  // If no plan has a prediction, the first one that samples.
  PlannedEstimator find_cheapest_plan() const {
    const auto cheapest =
        std::ranges::min_element(plans_, {}, &PlannedEstimator::get_weighted_work);
    if (cheapest->get_weighted_work() < HUGE_VAL) return *cheapest;
    const auto sampled = std::ranges::find_if_not(plans_, &PlannedEstimator::is_closed_form);
    return sampled != plans_.end() ? *sampled : baseline_;
  }

  double predict_best_work() const {
    double work = HUGE_VAL;
    for (const PlannedEstimator& planned : plans_)
      work = std::min(work, planned.get_weighted_work());
    return work;
  }

  bool has_fixed_draw_count() const { return context_.design_options.target.draws.has_value(); }

  double get_pilot_budget(double predicted_work) const {
    return cost_model::kPilotWorkFraction *
           std::min(predicted_work, context_.design_options.target.get_work_budget());
  }

  // The predicted work above which the baseline's pilot is worth its cost.
  double get_pilot_threshold() const {
    return context_.oracle.as_enumerated() == nullptr
               ? cost_model::kPlainPilotThreshold
               : cost_model::kPlainPilotPredictedThreshold.evaluate(context_.get_candidate_count());
  }

  double predict_strata_setup_work() const {
    return std::max(cost_model::kNegligibleWork,
                    cost_model::kMinStratifiedWorkPerEntry * context_.get_entry_count());
  }

  bool is_worth_stratifying() {
    const double root_work = context_.predict_root_work();
    for (const PlannedEstimator& planned : plans_) {
      if (planned.is_closed_form()) continue;
      if (has_fixed_draw_count() ||
          planned.predict_work() < cost_model::kPilotedWorkPerRootWork * root_work) {
        return false;
      }
    }
    // The baseline's prediction runs a pilot, so it comes last.
    return root_work <= cost_model::kPlainPilotThreshold ||
           baseline_.predict_work() >= predict_strata_setup_work();
  }

  // Adds and refines the first stratified plan that applies. Returns it, or a null plan.
  PlannedEstimator plan_strata() {
    // There the strata's short pilots are too optimistic to be compared with another plan's.
    if (is_point_cloud(context_, kHighCloudDimension) &&
        predict_best_work() < context_.design_options.target.get_work_budget() / 4) {
      return {};
    }
    for (const StabilityEstimator* estimator :
         find_eligible_estimators(SelectionStage::kStratified)) {
      if (const auto stratified = plan_estimator(*estimator, context_)) {
        refine_plan(*stratified->plan);
        enclosure_ = stratified->plan->get_enclosure();
        plans_.push_back(*stratified);
        return *stratified;
      }
    }
    return {};
  }

  // Whether the strata leave nothing to sample, and no closed form is needed to reach the target.
  // Otherwise such strata are removed from the plans, since their predicted work is 0.
  bool is_final(const PlannedEstimator& stratified) {
    if (!stratified.plan->is_resolved()) return false;
    plans_.pop_back();
    const bool has_closed_form = std::ranges::any_of(plans_, [](const PlannedEstimator& planned) {
      return planned.is_closed_form() && planned.predict_work() < HUGE_VAL;
    });
    return !has_closed_form ||
           context_.make_enclosed_result(enclosure_, stratified.estimator->name).converged;
  }

  void refine_plan(EstimatorPlan& plan) {
    std::vector<const StabilityEstimator*> deferred_estimators;
    for (const StabilityEstimator& estimator : get_estimator_table()) {
      if (estimator.stage == SelectionStage::kDeferred) {
        deferred_estimators.push_back(&estimator);
      }
    }
    const double pilot_threshold =
        cost_model::kPlainPilotSpentThreshold.evaluate(context_.get_candidate_count());
    plan.refine([&](double predicted_work, double spent_work) {
      double best_work = predicted_work;
      if (spent_work > pilot_threshold) {
        best_work = std::min(best_work, baseline_.predict_work());
        plan_deferred_estimators(deferred_estimators, std::min(best_work, predict_best_work()),
                                 spent_work);
      }
      // Refinement rarely makes up a large deficit against another plan, so it gets a smaller
      // budget.
      constexpr double kMinBudgetFactor = 0.1;
      const double other_plan_work = predict_best_work();
      if (other_plan_work < best_work &&
          other_plan_work < context_.design_options.target.get_work_budget())
        return other_plan_work * std::max(kMinBudgetFactor, other_plan_work / predicted_work);
      return std::min(best_work, other_plan_work);
    });
  }

  // Plans the estimators of `pending` whose setup work is now justified, and removes them from it.
  void plan_deferred_estimators(std::vector<const StabilityEstimator*>& pending, double best_work,
                                double spent_work) {
    for (const StabilityEstimator* estimator : std::exchange(pending, {})) {
      const double min_work = estimator->predict_min_work(context_);
      if (best_work <= cost_model::kDeferredMinSpeedup * min_work ||
          spent_work <=
              std::max(cost_model::kDeferredSetupWork, min_work / cost_model::kDeferredWorkRatio)) {
        pending.push_back(estimator);
      } else {
        add_plan(*estimator);
      }
    }
  }

  RoundContext& context_;
  PlannedEstimator baseline_;
  std::vector<PlannedEstimator> plans_;  // those made so far; the closed forms come first
  std::vector<Estimate> enclosure_;      // of the strata, if any were refined
};

Stability run_named_estimator(RoundContext& context) {
  const Method method = context.options.method;
  const auto planned = [&] {
    const Phase phase("preparing the estimator");
    return plan_estimator(get_estimator(method), context);
  }();
  if (!planned) reject_method(method, planned.error().reason);
  planned->plan->refine(
      [](double predicted_work, double /*spent_work*/) { return predicted_work; });
  if (auto result = planned->run(planned->plan->get_enclosure())) return std::move(*result);
  // A named plan is abandoned only on an interrupt. The baseline then returns the trivial
  // intervals.
  return plan_baseline(context).run({}).value();
}

}  // namespace

Stability select_and_run_estimator(const Problem& problem, const RoundOracle& oracle, Rates rates,
                                   const StabilityOptions& options,
                                   const ExecutionContext& execution) {
  RoundContext context(problem, oracle, rates, options, execution);
  if (!context.is_automatic()) return run_named_estimator(context);
  if (has_zero_stability(context)) {
    Stability zero = context.make_enclosed_result(
        std::vector<Estimate>(problem.get_dimension() + 1), get_method_name(Method::kExact));
    zero.is_exact = true;
    return zero;
  }
  return EstimatorSelector(context).run_cheapest_plan();
}

}  // namespace ftpl
