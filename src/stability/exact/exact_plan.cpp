// `exact`: a sum over the support of a discrete distribution, or integration for d = 1 and d = 2.
// On a separable grid, either applies to each coordinate.
#include <cmath>
#include <utility>

#include "model/domain/exact_coordinates.h"
#include "model/noise/joint_noise.h"
#include "oracle/geometry/weighted_sites.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/cost_model.h"
#include "stability/estimator.h"
#include "stability/exact/enumeration.h"
#include "stability/exact/exact_stability.h"
#include "stability/exact/experts/discrete_experts.h"
#include "stability/exact/experts/expert_plan.h"
#include "stability/exact/experts/expert_round.h"
#include "stability/exact/separable/separable_stability.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

// A common denominator of every displacement, or 0 if none is known.
double get_displacement_denominator(const Problem& problem, const RoundOracle& oracle,
                                    Measure measure) {
  if (measure == Measure::kL2) return 0;
  if (const StructuredRound* round = oracle.as_structured()) {
    double denominator = measure == Measure::kLoss ? round->loss->get_denominator() : 1;
    for (std::size_t k = 0; k < problem.get_dimension(); ++k) {
      denominator = get_common_denominator(
          denominator, get_denominator(round->problem->domain->get_axis(k).step));
    }
    return denominator;
  }
  if (oracle.get_enumerated().before->get_exact_totals() == nullptr) return 0;
  const double denominator = get_coordinate_bounds(*problem.domain).back().denominator;
  if (measure != Measure::kLoss) return denominator;
  return get_common_denominator(denominator, problem.losses->get_horizon_bound().denominator);
}

// A common denominator of a sum over the noise vectors of a discrete distribution.
double get_mean_denominator(const Problem& problem, const RoundOracle& oracle,
                            const TieRuleSpec& rule, Measure measure) {
  if (rule.uses_random()) return 0;
  const JointNoise noise(problem);
  double denominator = get_displacement_denominator(problem, oracle, measure);
  for (std::size_t k = 0; k < problem.get_dimension(); ++k) {
    denominator = multiply_denominators(
        denominator, as_discrete(noise.get_base())->get_probability_denominator());
  }
  return denominator;
}

// The work depends on the sizes of the tied sets, which only the enumeration finds. It therefore
// always starts, and stops at its own work budget.
class EnumerationPlan final : public EstimatorPlan {
 public:
  explicit EnumerationPlan(const RoundContext& context) : context_(context) {}

  double predict_work() override { return is_abandoned_ ? HUGE_VAL : 0; }

  std::optional<Stability> run(const std::string& method,
                               std::span<const Estimate> /*enclosure*/) override {
    const Problem& problem = context_.problem;
    const StabilityOptions& options = context_.options;
    const TieRuleSpec rule(problem);
    const std::optional<std::vector<Estimate>> quantities = sum_quantities(rule);
    if (!quantities) {
      is_abandoned_ = true;
      return std::nullopt;
    }
    Stability stability = make_stability(*quantities, method);
    stability.covers_input_rounding = context_.oracle.as_structured() != nullptr;
    stability.denominator = get_mean_denominator(problem, context_.oracle, rule, options.measure);
    stability.enclosure = stability.total.interval();
    stability.converged = options.target.is_reached(stability.total);
    return stability;
  }

 private:
  std::optional<std::vector<Estimate>> sum_quantities(const TieRuleSpec& rule) const {
    constexpr double kMaxEnumeratedExpertVectors = 4096;
    if ((!context_.is_automatic() || !context_.options.target.draws) &&
        DiscreteNoiseVectors(context_.noise).count() > kMaxEnumeratedExpertVectors) {
      if (auto quantities = sum_discrete_experts(context_)) return quantities;
    }
    const auto sums = enumerate_tie_rules(context_.problem, context_.oracle, context_.rates,
                                          {&rule, 1}, context_.options, context_.execution);
    if (!sums) return std::nullopt;
    if (const auto& refusal = sums->refusals[0]) rule.refuse(*refusal, context_.oracle.get_round());
    return sums->rules[0];
  }

  const RoundContext& context_;
  bool is_abandoned_ = false;
};

class IntegrationPlan final : public EstimatorPlan {
 public:
  explicit IntegrationPlan(const RoundContext& context)
      : context_(context),
        predicted_work_(predict_exact_work(context.problem, context.oracle.get_enumerated())) {
    if (context.is_automatic()) {
      max_overlay_work_ =
          cost_model::kOverlayAllowance + cost_model::kOverlayWorkFactor * predicted_work_;
    }
  }

  double predict_work() override { return predicted_work_; }

  // A point that leads among all candidates also leads among a subset, so the fraction of a subset
  // that leads overestimates theirs.
  void extend_pilot(double max_work) override {
    constexpr std::size_t kProbeSize = cost_model::kLeaderProbeSize;
    if (context_.problem.get_dimension() != 2 || has_probed_ ||
        max_work < cost_model::kExactPlane.evaluate(kProbeSize)) {
      return;
    }
    has_probed_ = true;
    WeightedSites sites = get_weighted_sites(*context_.oracle.get_enumerated().before);
    if (sites.indices.size() < 2 * kProbeSize) return;
    std::vector<SiteIndex> subset;
    for (std::size_t i = 0; i < kProbeSize; ++i) {
      // An irregular offset within each block avoids a single column of a grid.
      const std::size_t block_size = sites.indices.size() / kProbeSize;
      subset.push_back(sites.indices[i * block_size + i * i * 7919 % block_size]);
    }
    sites.indices = subset;
    const PowerDiagram diagram(sites, context_.rates.before, {-100, 100});
    const double non_leader_work =
        cost_model::kExactWorkPerNonLeader * 2 * context_.get_candidate_count();
    predicted_work_ = std::lerp(std::min(non_leader_work, predicted_work_), predicted_work_,
                                std::min(static_cast<double>(diagram.nodes()) / kProbeSize, 1.0));
  }

  std::optional<Stability> run(const std::string& /*method*/,
                               std::span<const Estimate> /*enclosure*/) override {
    auto result = try_exact_stability(context_.problem, context_.oracle.get_enumerated(),
                                      context_.rates, context_.options.measure, max_overlay_work_,
                                      context_.options.transform);
    if (!result) {
      predicted_work_ += result.error().work;
      max_overlay_work_ = HUGE_VAL;
      return std::nullopt;
    }
    // `--method exact` asks for nine digits, and `auto` only for the target.
    if (context_.is_automatic() && context_.options.target.is_reached(result->total)) {
      result->converged = true;
    }
    return std::move(*result);
  }

 private:
  const RoundContext& context_;
  double predicted_work_;
  double max_overlay_work_ = HUGE_VAL;
  bool has_probed_ = false;
};

}  // namespace

// A fixed draw count is a request for sampling. Where enumerate_tie_rules runs, it checks that.
double predict_min_exact_work(RoundContext& context) {
  const bool enumerates_vectors =
      context.noise.is_discrete() && context.oracle.as_enumerated() != nullptr;
  return !enumerates_vectors && context.design_options.target.draws ? HUGE_VAL : 0;
}

PlanResult make_exact_plan(RoundContext& context) {
  // For two listed experts, the error bounds of the power diagram are proved ones.
  const bool has_cells =
      context.oracle.as_enumerated() != nullptr && !check_exact_applicable(context.problem);
  if (!has_cells && !context.noise.is_discrete() && context.oracle.as_external() == nullptr) {
    const std::vector<std::size_t> indices = find_unit_vector_indices(context.problem);
    if (!indices.empty()) return make_expert_plan(context, indices);
  }
  // Only IntegrationPlan applies a transform.
  if (context.options.transform) {
    if (has_cells) return std::make_unique<IntegrationPlan>(context);
    return std::unexpected(
        NotApplicable{"needs listed points, d <= 2 and a density for a function of the move"});
  }
  if (context.oracle.as_structured() != nullptr) {
    PlanResult separable_plan = make_separable_plan(context);
    if (separable_plan || !context.noise.is_discrete()) return separable_plan;
  } else if (context.oracle.as_enumerated() == nullptr) {
    return std::unexpected(NotApplicable{"needs a domain whose points are few enough to list"});
  }
  if (context.noise.is_discrete()) return std::make_unique<EnumerationPlan>(context);
  if (auto reason = check_exact_applicable(context.problem)) {
    return std::unexpected(NotApplicable{std::move(*reason)});
  }
  return std::make_unique<IntegrationPlan>(context);
}

}  // namespace ftpl
