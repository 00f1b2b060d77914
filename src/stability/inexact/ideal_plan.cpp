#include "stability/inexact/ideal_plan.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "montecarlo/checkpoint.h"
#include "stability/inexact/boundary_proposal.h"
#include "stability/inexact/disagreement.h"
#include "stability/inexact/tie_slack.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

// The fraction of the total's error probability that bounds the probability of a disagreement.
constexpr double kDisagreementErrorShare = 0.2;

StoppingRule scale_errors(StoppingRule target, double factor) {
  target.relative_error *= factor;
  target.absolute_error *= factor;
  return target;
}

// While it exists, get_design_target maps `scale_errors(target, factor)` to the checkpoint's first
// target times `design_factor`.
class ScaledCheckpointTargets {
 public:
  ScaledCheckpointTargets(Checkpoint* checkpoint, double factor, double design_factor)
      : checkpoint_(checkpoint) {
    if (checkpoint == nullptr) return;
    saved_ = {std::exchange(checkpoint->target, scale_errors(checkpoint->target, factor)),
              std::exchange(checkpoint->first_target,
                            scale_errors(checkpoint->first_target, design_factor))};
  }
  ScaledCheckpointTargets(const ScaledCheckpointTargets&) = delete;
  ScaledCheckpointTargets& operator=(const ScaledCheckpointTargets&) = delete;
  ~ScaledCheckpointTargets() {
    if (checkpoint_ != nullptr) std::tie(checkpoint_->target, checkpoint_->first_target) = saved_;
  }

 private:
  Checkpoint* checkpoint_;
  std::pair<StoppingRule, StoppingRule> saved_;
};

}  // namespace

// A disagreement is about as much rarer than a move as the inexactness is less than the spread of
// the round's losses, and it must be rarer by more than the relative error.
bool IdealPlan::is_promising(const RoundContext& context) {
  const Problem& problem = context.problem;
  const StoppingRule& target = context.design_options.target;
  if (is_ideal(problem) || target.draws) return false;
  const double typical_sigma =
      get_magnitude(context.noise.get_quantile_hull(0.25)) / context.rates.before;
  const double inexactness =
      TieSlack(problem.oracle)
          .evaluate(static_cast<double>(problem.get_dimension()) * typical_sigma, typical_sigma) +
      RoundingError(problem.noise.precision).evaluate(typical_sigma);
  const double change = context.oracle.get_constants().get_loss_range().width() +
                        typical_sigma * std::abs(context.rates.before / context.rates.after - 1);
  return inexactness < std::max(target.relative_error, 0.01) / 50 * std::min(change, typical_sigma);
}

IdealPlan::IdealPlan(RoundContext& context)
    : context_(context),
      ideal_problem_(context.problem),
      quantity_ranges_(context.get_quantity_ranges()),
      disagreement_probability_(bound_disagreement_probability(context)) {
  ideal_problem_.noise.precision = Precision::kDouble;
  ideal_problem_.oracle = {};
  if (const RoundOracles* oracles = context.oracle.as_enumerated()) {
    ideal_oracles_ = make_oracles(ideal_problem_, oracles->round);
    ideal_oracle_.emplace(ideal_problem_, ideal_oracles_);
  }
  choose_allowance_share(run_ideal_pilot());
}

const RoundOracle& IdealPlan::get_ideal_oracle() const {
  if (ideal_oracle_) return *ideal_oracle_;
  return context_.oracle;
}

double IdealPlan::run_ideal_pilot() {
  constexpr double kPilotError = 0.15;
  constexpr double kMaxPilotWork = 1e8;
  constexpr std::uint64_t kPilotSeedMask = 0x9e3779b97f4a7c15;
  StabilityOptions options = context_.design_options;
  options.method = Method::kAuto;
  options.seed ^= kPilotSeedMask;
  options.undecided = nullptr;
  options.total_error_probability = 0.2;
  options.target = {.relative_error = kPilotError,
                    .absolute_error = options.target.absolute_error,
                    .draws = {},
                    .max_draws = static_cast<std::uint64_t>(
                        std::max(4096.0, kMaxPilotWork / context_.get_plain_sampler().cost()))};
  double sampling_work = 0;
  ExecutionContext execution = context_.execution;
  execution.checkpoint = nullptr;
  execution.progress = nullptr;
  execution.observe_work = [&](double completed, double remaining) {
    sampling_work = completed + remaining;
  };
  const Stability pilot =
      estimate_stability(ideal_problem_, get_ideal_oracle(), context_.rates, options, execution);
  min_mean_ = std::max({0.0, pilot.total.lower, -pilot.total.upper});
  const double ratio =
      pilot.total.half_width() / context_.design_options.target.half_width(pilot.total.estimate);
  // The work is between linear in the ratio, where strata are refined or the range dominates, and
  // quadratic.
  return sampling_work == 0 ? 0 : sampling_work * std::pow(ratio, pilot.enclosure ? 1.5 : 1.8);
}

double IdealPlan::get_affordable_probability(const StoppingRule& target) const {
  return target.half_width(min_mean_) / quantity_ranges_[0].width();
}

// If no draw disagrees.
double IdealPlan::predict_disagreement_draws(double probability) const {
  const double error_probability =
      kDisagreementErrorShare * context_.options.total_error_probability;
  return -1.4 * std::log(error_probability) / probability;
}

void IdealPlan::choose_allowance_share(double ideal_work) {
  const double affordable = get_affordable_probability(context_.design_options.target);
  if (!(affordable > 0)) return;
  const auto try_share = [&](double share, double disagreement_work) {
    const double work = disagreement_work + ideal_work / ((1 - share) * (1 - share));
    if (!(share < 1 && work < predicted_work_)) return;
    allowance_share_ = share;
    predicted_work_ = work;
  };
  try_share(1.01 * disagreement_probability_ / affordable + 0.01, 0);
  const double cost = DisagreementSampler(context_, ideal_problem_, get_ideal_oracle()).cost();
  for (const double share : {0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8})
    try_share(share, cost * predict_disagreement_draws(share * affordable));
}

Stability IdealPlan::add_allowance(Stability ideal, const std::string& method) const {
  const auto widen_mean = [&](Interval mean, std::size_t q) {
    const Interval range = quantity_ranges_[q];
    const Interval widened = mean + (range - range) * Interval::point(disagreement_probability_);
    return get_hull(mean,
                    {std::max(widened.lower, range.lower), std::min(widened.upper, range.upper)});
  };
  Stability stability = std::move(ideal);
  for (std::size_t q = 0; q < quantity_ranges_.size(); ++q) {
    Estimate& mean = q == 0 ? stability.total : stability.coordinates[q - 1];
    const Interval ends = widen_mean(mean.interval(), q);
    mean = {mean.estimate, ends.lower, ends.upper};
  }
  if (stability.enclosure) stability.enclosure = widen_mean(*stability.enclosure, 0);
  stability.method = method;
  stability.is_exact = false;
  stability.covers_input_rounding = true;
  stability.converged = context_.options.target.is_reached(stability.total);
  return stability;
}

std::optional<Stability> IdealPlan::run(const std::string& method,
                                        std::span<const Estimate> enclosure) {
  if (std::optional<Stability> stability = try_run(method)) return stability;
  const auto [name, plan] = plan_direct_sampling(context_);
  return plan->run(name, enclosure);
}

std::optional<Stability> IdealPlan::try_run(const std::string& method) {
  const StabilityOptions& requested = context_.options;
  const double affordable = get_affordable_probability(requested.target);
  const double allowed = allowance_share_ * affordable;
  const double proved_probability = disagreement_probability_;
  std::uint64_t draws = 0;
  const std::optional<std::uint64_t> fixed_draws = requested.target.draws;
  if (fixed_draws ? proved_probability * static_cast<double>(*fixed_draws) > 1
                  : allowed > 0 && proved_probability > allowed) {
    const DisagreementSampler sampler(context_, ideal_problem_, get_ideal_oracle());
    RunPlan plan;
    // The relative error ends the run early where disagreements are frequent.
    plan.target = {
        .relative_error = 0.5,
        .absolute_error = 0.45 * allowed,
        .draws = fixed_draws,
        .max_draws = requested.target.max_draws.value_or(static_cast<std::uint64_t>(
            std::clamp(requested.target.get_work_budget() / sampler.cost(), 1024.0, 0x1p60)))};
    // Only the upper end is used.
    plan.error_probability = {2 * kDisagreementErrorShare * requested.total_error_probability};
    const RunOutcome outcome = ftpl::run(sampler, plan, make_subcontext(context_.execution, 0, 2));
    disagreement_probability_ = std::min(proved_probability, outcome.means[0].upper);
    draws = outcome.draws;
  }
  const double max_share = (1 + allowance_share_) / 2;
  const double share = disagreement_probability_ / affordable;
  if (!(share <= max_share) && context_.is_automatic() && !is_interrupted(context_.execution)) {
    return std::nullopt;
  }

  const double factor =
      1 - (share <= max_share ? std::max(share, allowance_share_) : allowance_share_);
  StabilityOptions options = requested;
  options.method = Method::kAuto;
  options.target = scale_errors(requested.target, factor);
  options.total_error_probability *= 1 - kDisagreementErrorShare;
  if (requested.undecided) {
    options.undecided = [&](const Stability& ideal) {
      return requested.undecided(add_allowance(ideal, method));
    };
  }
  const ScaledCheckpointTargets targets(context_.execution.checkpoint, factor,
                                        1 - allowance_share_);
  Stability stability =
      add_allowance(estimate_stability(ideal_problem_, get_ideal_oracle(), context_.rates, options,
                                       make_subcontext(context_.execution, 1, 2)),
                    method);
  stability.draws += draws;
  // An enclosure is certain, and a sampled bound is not.
  if (disagreement_probability_ < proved_probability) stability.enclosure.reset();
  return stability;
}

NamedPlan plan_direct_sampling(RoundContext& context) {
  const StabilityEstimator& plain = get_estimator(Method::kPlain);
  const StabilityEstimator& boundaries = get_estimator(parse_method("boundaries"));
  const StabilityEstimator& weighted = boundaries.predict_min_work(context) < HUGE_VAL
                                           ? boundaries
                                           : get_estimator(parse_method("contenders"));
  NamedPlan baseline{plain.name, plain.make_plan(context).value()};
  PlanResult plan = weighted.make_plan(context);
  if (!plan || baseline.plan->predict_work() < (*plan)->predict_work()) return baseline;
  return {weighted.name, std::move(*plan)};
}

double predict_min_ideal_work(RoundContext& context) {
  if (context.oracle.as_external() != nullptr) return HUGE_VAL;
  // There the ideal problem has no faster estimator than `boundaries`, which needs no allowance.
  if (is_point_cloud(context, kHighCloudDimension) &&
      get_estimator(parse_method("boundaries")).predict_min_work(context) < HUGE_VAL) {
    return HUGE_VAL;
  }
  return IdealPlan::is_promising(context) ? 0 : HUGE_VAL;
}

PlanResult make_ideal_plan(RoundContext& context) {
  if (context.oracle.as_external() != nullptr)
    return std::unexpected(NotApplicable{"needs the built-in oracle"});
  return std::make_unique<IdealPlan>(context);
}

}  // namespace ftpl
