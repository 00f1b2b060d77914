#include "learning/regret/regret.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "learning/regret/exact_regret.h"
#include "learning/regret/expert_regret.h"
#include "learning/regret/regret_sampler.h"
#include "montecarlo/confidence_sequence.h"
#include "oracle/decision_problem.h"
#include "oracle/enumerated/search_memory.h"
#include "stability/exact/experts/expert_round.h"
#include "stability/ties/undecided_ties.h"

namespace ftpl {

std::string_view get_regret_method_name(RegretMethod method) {
  constexpr std::array kNames = {"exact",    "stretches", "trees",  "plain",
                                 "tracking", "rounds",    "bracket"};
  return kNames.at(std::to_underlying(method));
}

RegretModel::RegretModel(const Problem& problem)
    : problem_(problem), constants_(make_problem_constants(problem)) {}

bool RegretModel::is_adaptive() const {
  return problem_.losses && ftpl::is_adaptive(*problem_.losses);
}

std::unique_ptr<RegretModel> make_regret_model(const Problem& problem) {
  return problem.is_structured() ? make_structured_regret_model(problem)
                                 : make_enumerated_regret_model(problem);
}

Estimate clamp_to_nonnegative(Estimate value) { return clamp_estimate(value, {0, HUGE_VAL}); }

RegretTerms<Estimate> to_term_estimates(const RegretTerms<Interval>& terms) {
  return {to_estimate(terms.regret), to_estimate(terms.stability), to_estimate(terms.penalty),
          clamp_to_nonnegative(to_estimate(terms.movement))};
}

std::vector<double> split_error_probability(double error_probability, std::size_t quantities) {
  std::vector shares(quantities, error_probability / 5 / static_cast<double>(quantities - 1));
  shares[0] = 0.8 * error_probability;
  return shares;
}

StoppingRule cap_draws_by_work(StoppingRule target, double cost, double work) {
  constexpr double kRunnerMinDraws = 1024;
  constexpr double kMinDraws = 16;
  if (!target.draws && !target.max_draws && work / cost < kRunnerMinDraws) {
    target.max_draws = static_cast<std::uint64_t>(std::max(work / cost, kMinDraws));
  }
  return target;
}

void check_memory_for_regret(const Problem& problem, const Strategy& strategy, Method method) {
  if (problem.is_structured()) return;
  const bool builds_search_index =
      can_use_round_blocks(problem, strategy) || should_use_tree_search(problem, strategy);
  if (method == Method::kPlain || !builds_search_index) return;
  check_memory_for_search(strategy.domain());
}

namespace {

// Whether pilot draws predict that reaching the target takes less than `max_work`.
bool is_sampling_within(const Sampler& sampler, const RegretOptions& options, double max_work) {
  constexpr std::size_t kPilotDraws = 32;
  if (8 * kPilotDraws * sampler.cost() > max_work) return false;
  const std::vector<Interval> ranges = sampler.ranges();
  std::vector<double> values(kPilotDraws * ranges.size());
  sampler.draw(kFirstPilotDraw, kPilotDraws, values);
  const double width = ranges[0].width();
  double mean = 0;
  double variance = 0;
  for (std::size_t i = 0; i < kPilotDraws; ++i) mean += values[i] / kPilotDraws;
  for (std::size_t i = 0; i < kPilotDraws; ++i)
    variance += std::pow((values[i] - mean) / width, 2) / kPilotDraws;
  const double half_width =
      options.target.half_width(mean + to_estimate(sampler.offsets()[0]).estimate);
  return sampler.cost() * estimate_required_draws(variance, 0.5, half_width / width,
                                                  options.error_probability / 2) <
         max_work;
}

Regret run_regret_sampler(const TrajectorySource& source, const RegretSampler& sampler,
                          const RegretOptions& options, const ExecutionContext& execution) {
  RunPlan plan;
  plan.target = cap_draws_by_work(options.target, sampler.cost(), options.target.get_work_budget());
  plan.error_probability =
      split_error_probability(options.error_probability, sampler.ranges().size());
  if (options.undecided) {
    plan.undecided = [&](auto means) { return options.undecided(sampler.read(means)); };
  }
  Regret regret = sampler.read(run(sampler, plan, execution));
  regret.method = source.method();
  return regret;
}

// Returns nothing if the predicted work exceeds `max_work`, which may be infinite.
std::optional<Regret> try_sample_regret(const RegretModel& model, const Strategy& strategy,
                                        const std::vector<LossConstantSums>& sums,
                                        const RegretOptions& options,
                                        const ExecutionContext& execution, double max_work) {
  const auto source = model.make_source(strategy, sums, options, execution);
  const RegretSampler sampler(*source, model, strategy, sums);
  if (max_work < HUGE_VAL && !is_sampling_within(sampler, options, max_work)) return std::nullopt;
  return run_regret_sampler(*source, sampler, options, execution);
}

// On the unit vectors, whichever of quadrature and sampling is predicted to take less work. A fixed
// draw count is a request for sampling.
Regret estimate_expert_regret(const RegretModel& model, const Strategy& strategy,
                              const std::vector<LossConstantSums>& sums,
                              const RegretOptions& options, const ExecutionContext& execution) {
  const double work = predict_expert_regret_work(strategy);
  const bool must_sample = options.target.draws || work > options.target.get_work_budget();
  if (options.method != Method::kExact && (must_sample || work > kNegligibleExpertRegretWork)) {
    std::optional<Regret> sampled = try_sample_regret(model, strategy, sums, options, execution,
                                                      must_sample ? HUGE_VAL : work / 4);
    if (sampled) return std::move(*sampled);
  }
  return compute_expert_regret(model.get_problem(), strategy, options, execution);
}

}  // namespace

Regret sample_regret(const RegretModel& model, const Strategy& strategy,
                     const std::vector<LossConstantSums>& sums, const RegretOptions& options,
                     const ExecutionContext& execution) {
  return try_sample_regret(model, strategy, sums, options, execution, HUGE_VAL).value();
}

Regret sample_whole_runs(const RegretModel& model, const Strategy& strategy,
                         const std::vector<LossConstantSums>& sums, RegretOptions options,
                         double max_work, const ExecutionContext& execution) {
  options.needs_whole_runs = true;
  const auto source = model.make_source(strategy, sums, options, execution);
  const RegretSampler sampler(*source, model, strategy, sums);
  const auto affordable_draws = static_cast<std::uint64_t>(max_work / sampler.cost());
  options.target.draws =
      std::min(options.target.draws.value_or(0), std::max<std::uint64_t>(affordable_draws, 2));
  return run_regret_sampler(*source, sampler, options, execution);
}

Regret estimate_regret(const RegretModel& model, const Strategy& strategy,
                       const std::vector<LossConstantSums>& sums, const RegretOptions& options,
                       const ExecutionContext& execution) {
  if (!strategy.random()) return model.compute_single_run(strategy);
  const std::optional<std::string> unmet_requirement =
      check_exact_regret_applicable(model, strategy);
  if (options.method == Method::kExact && unmet_requirement) {
    throw_input_error("{}: exact regret needs {}", quote_option("method", "exact"),
                      *unmet_requirement);
  }
  if (options.method == Method::kPlain || unmet_requirement)
    return sample_regret(model, strategy, sums, options, execution);
  Regret regret = find_unit_vector_indices(model.get_problem()).empty()
                      ? model.integrate_regret(strategy, execution)
                      : estimate_expert_regret(model, strategy, sums, options, execution);
  regret.penalty_unbounded = strategy.has_fixed_penalty() && !regret.has_penalty;
  return regret;
}

void widen_for_undecided_ties(const RegretModel& model, const Strategy& strategy,
                              const ExecutionContext& execution, Regret& regret) {
  const bool is_undecided = strategy.has_undecided_tie() || model.has_undecided_loss();
  if (!synchronize_undecided_flag(is_undecided, execution)) return;
  regret.rests_on_rounding = true;
  regret.method = RegretMethod::kBracket;
  regret.converged = regret.has_penalty = false;
  const Interval losses = model.get_loss_rounding().range;
  const Interval step{0, model.get_constants().diameter(Norm::kL1).upper * (1 + 0x1p-40)};
  for (std::size_t index = 0; const std::size_t end : get_curve_rounds(strategy.rounds())) {
    const Interval count = Interval::point(static_cast<double>(end));
    const Interval gaps = count * (losses + -losses);
    RegretTerms<Estimate>& terms = regret.curve[index++];
    const auto replace_bounds = [](Estimate& value, Interval bounds) {
      value = {value.estimate, bounds.lower, bounds.upper};
    };
    replace_bounds(terms.regret, gaps);
    replace_bounds(terms.stability, gaps);
    replace_bounds(terms.movement, count * step);
    terms.penalty = {};
  }
}

}  // namespace ftpl
