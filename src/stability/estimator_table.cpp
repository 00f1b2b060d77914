// The table of stability estimators. docs/methods.md describes each, and docs/extending.md how to
// add one.
#include <fmt/format.h>

#include "stability/estimator.h"

namespace ftpl {

// Each is defined in a *_plan.cpp file in its estimator's directory.
PlanFactory make_plain_plan, make_exact_plan, make_lines_plan, make_cells_plan, make_windows_plan,
    make_thresholds_plan, make_breakpoints_plan, make_crossings_plan, make_multilevel_plan,
    make_contenders_plan, make_boundaries_plan, make_ideal_plan;
WorkPredictor predict_min_exact_work, predict_min_stratified_work, predict_min_windows_work,
    predict_min_thresholds_work, predict_min_breakpoints_work, predict_min_crossings_work,
    predict_min_multilevel_work, predict_min_contenders_work, predict_min_boundaries_work,
    predict_min_ideal_work;

namespace {

using RequirementStatus = std::expected<void, NotApplicable>;

RequirementStatus require_that(bool condition, const char* reason) {
  if (condition) return {};
  return std::unexpected(NotApplicable{reason});
}

RequirementStatus require_exact_oracle(const RoundContext& context) {
  return require_that(context.problem.oracle.exact(),
                      "needs an exact oracle, and [oracle] sets alpha, beta or precision");
}

RequirementStatus require_unrounded_noise(const RoundContext& context) {
  return require_that(context.problem.noise.precision == Precision::kDouble,
                      "needs unrounded noise, and [noise] precision rounds it");
}

RequirementStatus require_density(const RoundContext& context) {
  if (context.noise.is_continuous()) return {};
  return std::unexpected(NotApplicable{fmt::format(
      "needs noise with a known density, and this problem's is {}", context.noise.describe())});
}

RequirementStatus require_independent_noise(const RoundContext& context) {
  return require_that(context.noise.is_independent(),
                      "needs independent noise coordinates, and [noise] has a covariance");
}

RequirementStatus require_l1_measure(const RoundContext& context) {
  return require_that(context.options.measure == Measure::kL1,
                      "needs the l1 measure, and another is selected");
}

RequirementStatus require_displacement_measure(const RoundContext& context) {
  return require_that(context.options.measure != Measure::kLoss,
                      "needs the l1, l2, linf or switch measure, and loss is selected");
}

}  // namespace

std::span<const StabilityEstimator> get_estimator_table() {
  // The first two rows are Method::kPlain and Method::kExact. `lines` precedes `cells` because it
  // has the lower variance wherever it applies.
  static const std::vector<StabilityEstimator> table = {
      {.name = "plain",
       .stage = SelectionStage::kBaseline,
       .plan_factory = make_plain_plan,
       .supports_transform = true},
      // Its preconditions depend on the kind of noise, so make_exact_plan checks them.
      {.name = "exact",
       .stage = SelectionStage::kClosedForm,
       .plan_factory = make_exact_plan,
       .min_work_predictor = predict_min_exact_work,
       .supports_transform = true},
      {.name = "lines",
       .stage = SelectionStage::kStratified,
       .route = Route::kEnumerated,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density,
                        require_independent_noise},
       .plan_factory = make_lines_plan,
       .min_work_predictor = predict_min_stratified_work,
       .supports_transform = true},
      {.name = "cells",
       .stage = SelectionStage::kStratified,
       .route = Route::kEnumerated,
       .requirements = {require_independent_noise},
       .plan_factory = make_cells_plan,
       .min_work_predictor = predict_min_stratified_work,
       .supports_transform = true},
      {.name = "multilevel",
       .stage = SelectionStage::kDeferred,
       .route = Route::kEnumerated,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density,
                        require_l1_measure, require_independent_noise},
       .plan_factory = make_multilevel_plan,
       .min_work_predictor = predict_min_multilevel_work},
      {.name = "windows",
       .stage = SelectionStage::kDeferred,
       .route = Route::kEnumerated,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density},
       .plan_factory = make_windows_plan,
       .min_work_predictor = predict_min_windows_work,
       .supports_transform = true},
      {.name = "thresholds",
       .stage = SelectionStage::kPiloted,
       .route = Route::kEnumerated,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density,
                        require_displacement_measure, require_independent_noise},
       .plan_factory = make_thresholds_plan,
       .min_work_predictor = predict_min_thresholds_work},
      {.name = "breakpoints",
       .stage = SelectionStage::kPiloted,
       .route = Route::kStructured,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density},
       .plan_factory = make_breakpoints_plan,
       .min_work_predictor = predict_min_breakpoints_work,
       .supports_transform = true},
      {.name = "crossings",
       .stage = SelectionStage::kClosedForm,
       .route = Route::kStructured,
       .requirements = {require_exact_oracle, require_unrounded_noise, require_density,
                        require_l1_measure, require_independent_noise},
       .plan_factory = make_crossings_plan,
       .min_work_predictor = predict_min_crossings_work},
      {.name = "contenders",
       .stage = SelectionStage::kPiloted,
       .requirements = {require_density, require_independent_noise},
       .plan_factory = make_contenders_plan,
       .min_work_predictor = predict_min_contenders_work,
       .supports_transform = true},
      {.name = "ideal",
       .stage = SelectionStage::kPiloted,
       .requirements = {require_density},
       .plan_factory = make_ideal_plan,
       .min_work_predictor = predict_min_ideal_work,
       .supports_transform = true},
      {.name = "boundaries",
       .stage = SelectionStage::kPiloted,
       .route = Route::kEnumerated,
       .requirements = {require_density},
       .plan_factory = make_boundaries_plan,
       .min_work_predictor = predict_min_boundaries_work,
       .supports_transform = true},
  };
  return table;
}

}  // namespace ftpl
