#include "stability/round_context.h"

#include <algorithm>

#include "stability/cost_model.h"
#include "stability/displacements.h"
#include "stability/plain/structured_moves.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

StabilityOptions make_design_options(StabilityOptions options, const ExecutionContext& execution) {
  options.target = get_design_target(options.target, execution);
  return options;
}

}  // namespace

RoundContext::RoundContext(const Problem& round_problem, const RoundOracle& round_oracle,
                           Rates round_rates, const StabilityOptions& requested_options,
                           const ExecutionContext& run_execution)
    : problem(round_problem),
      oracle(round_oracle),
      rates(round_rates),
      noise(round_problem),
      options(requested_options),
      design_options(make_design_options(requested_options, run_execution)),
      execution(run_execution) {}

double RoundContext::get_candidate_count() const {
  const RoundOracles& oracles = oracle.get_enumerated();
  return static_cast<double>(
      std::max(oracles.before->candidates().size(), oracles.after->candidates().size()));
}

double RoundContext::get_entry_count() const {
  return get_candidate_count() * static_cast<double>(problem.get_dimension());
}

double RoundContext::predict_root_work() const {
  return std::max(cost_model::kNegligibleWork, cost_model::kRootWorkPerEntry * get_entry_count());
}

const RoundSolver& RoundContext::get_solver() {
  if (!solver_) solver_ = oracle.make_solver(problem, rates, options.seed, options.measure);
  return *solver_;
}

PlainSampler& RoundContext::get_plain_sampler() {
  if (plain_sampler_) return *plain_sampler_;
  return oracle.as_structured() != nullptr
             ? plain_sampler_.emplace(make_structured_move_integrand(*this), noise, design_options)
             : plain_sampler_.emplace(get_solver(), noise, design_options);
}

const StratumGeometry& RoundContext::get_geometry() {
  if (!geometry_) {
    geometry_.emplace(oracle.get_enumerated(), noise, rates, options.measure, options.transform);
    geometry_->allow_for_inexactness(problem, true);
  }
  return *geometry_;
}

const Stratum* RoundContext::get_root_stratum() {
  if (!root_stratum_) root_stratum_.emplace(get_geometry().root(setup_work));
  const std::optional<Stratum>& stratum = *root_stratum_;
  return stratum ? &*stratum : nullptr;
}

std::vector<Interval> RoundContext::get_quantity_ranges() {
  return get_displacement_ranges(get_solver(), options.measure, options.transform);
}

Stability RoundContext::make_enclosed_result(std::span<const Estimate> enclosure,
                                             const std::string& method) {
  // No relative error can be reached at zero, where the width is that of the truncated tails.
  double negligible_width = 1e-270;
  if (const ContinuousDistribution* base = noise.get_base().continuous()) {
    double tail =
        1e138 / std::max(1.0, noise.get_scale(0));  // short of where heavy tails are truncated
    base->survival({&tail, 1});
    negligible_width += 1000 * static_cast<double>(noise.get_dimension()) * tail;
  }
  Stability stability = make_stability(enclosure, method);
  stability.enclosure = stability.total.interval();
  stability.converged =
      options.target.is_reached(stability.total) ||
      stability.total.half_width() <= negligible_width * get_quantity_ranges()[0].width();
  return stability;
}

}  // namespace ftpl
