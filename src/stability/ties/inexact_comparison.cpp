#include "stability/ties/inexact_comparison.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "stability/cost_model.h"
#include "stability/inexact/boundary_proposal.h"
#include "stability/inexact/contender_proposal.h"
#include "stability/inexact/ideal_plan.h"
#include "stability/inexact/stratum_proposal.h"

namespace ftpl {

std::optional<TieRuleComparison> compare_through_ideal(RoundContext& context,
                                                       std::span<const TieRuleSpec> rules) {
  const StabilityEstimator& ideal = get_estimator(parse_method("ideal"));
  if (ideal.predict_min_work(context) == HUGE_VAL) return std::nullopt;
  IdealPlan plan(context);
  if (plan.predict_work() > cost_model::kPlainPilotThreshold &&
      !(plan.predict_work() < plan_direct_sampling(context).plan->predict_work())) {
    return std::nullopt;
  }
  const std::optional<Stability> common = plan.try_run(ideal.name);
  if (!common) return std::nullopt;
  const double probability = plan.get_disagreement_probability();
  const Interval range = context.get_quantity_ranges()[0];
  const Estimate difference = to_estimate((range - range) * Interval::point(probability));
  TieRuleComparison comparison{
      {}, {0, 0, probability}, false, common->rests_on_rounding, common->total, common->total};
  for (const TieRuleSpec& rule : rules) {
    comparison.rules.push_back({rule.name(), common->total,
                                comparison.rules.empty() ? Estimate{} : difference, common->method,
                                common->draws, common->converged});
  }
  return comparison;
}

std::unique_ptr<TieRuleSampler> make_proposal_sampler(RoundContext& context,
                                                      const RuleEvaluatorInputs& inputs,
                                                      const TieRuleSampler& plain) {
  // A rule that replays earlier rounds may be efficient only in large batches.
  if (plain.min_block_size() > 1) return nullptr;
  // The draws needed are about proportional to the mean weight of those that move.
  const auto make_if_cheaper = [&](std::unique_ptr<const NoiseProposal> proposal,
                                   const char* name) {
    constexpr std::size_t kPilotDraws = 256;
    const std::vector<double> weights = proposal->draw(kFirstPilotDraw, kPilotDraws).weights;
    const double mean_weight =
        std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0) /
        std::accumulate(weights.begin(), weights.end(), 1e-300);
    auto sampler = std::make_unique<TieRuleSampler>(inputs, std::move(proposal), name);
    return mean_weight * sampler->cost() < plain.cost() ? std::move(sampler) : nullptr;
  };
  if (context.noise.is_continuous() && context.noise.is_independent()) {
    if (auto proposal = make_contender_proposal(context, false)) {
      if (auto sampler = make_if_cheaper(std::move(*proposal), "contenders")) return sampler;
    }
  }
  if (context.oracle.as_enumerated() == nullptr) return nullptr;
  if (is_boundary_sampling_promising(context)) {
    if (auto sampler = make_if_cheaper(make_boundary_proposal(context), "boundaries"))
      return sampler;
  }
  if (!context.noise.is_independent()) return nullptr;
  PlainSampler& single_rule = context.get_plain_sampler();
  auto proposal = make_stratum_proposal(
      context, single_rule.predict_work() / single_rule.cost() * plain.cost());
  if (!proposal) return nullptr;
  return std::make_unique<TieRuleSampler>(inputs, std::move(proposal), "cells");
}

}  // namespace ftpl
