#include "learning/regret/round_sampling_plan.h"

#include <algorithm>
#include <array>

#include "montecarlo/confidence_sequence.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr std::size_t kPilotStratumCount = 16;

}  // namespace

// The pilot grows while it costs little beside the run that it predicts.
RoundSamplingPlan::RoundSamplingPlan(const SampledRoundFactory& factory, std::size_t round_count,
                                     const RegretOptions& options,
                                     const ExecutionContext& execution)
    : target_(get_design_target(options.target, execution)),
      error_probability_(options.error_probability) {
  constexpr double kMaxPilotWork = 3e8;
  const auto source = factory({kPilotStratumCount});
  const double draw_work = 2 * source->cost();
  const double max_count = std::clamp(kMaxPilotWork / draw_work, 16.0, 256.0);
  double count = std::clamp(static_cast<double>(source->min_block_size()), 16.0, max_count);
  for (double last_count = 0; count >= 2 * last_count;) {
    run_pilot(factory, static_cast<std::size_t>(count));
    select_source(factory, round_count);
    last_count = std::exchange(count, std::min(work_ / 16 / draw_work, max_count));
  }
}

// Two numbers of strata share each pilot draw's noise and have independent samples, so their
// difference has the variance within_run_ * (1 / m_1 + 1 / m_2).
void RoundSamplingPlan::run_pilot(const SampledRoundFactory& factory, std::size_t draw_count) {
  const std::array sources = {factory({kPilotStratumCount}), factory({kPilotStratumCount + 1})};
  const std::size_t curve_size = sources[0]->ranges().size();
  std::vector runs(2, TrajectorySource::TrajectoryBatch(curve_size, draw_count));
  parallel_for(2, [&](std::size_t i) { sources[i]->play(kFirstPilotDraw, runs[i]); });
  const auto count = static_cast<double>(draw_count);
  centres_.assign(curve_size, 0);
  for (std::size_t i = 0; i < runs[0].terms.size(); ++i) {
    // The residuals sum to about half the stability term.
    centres_[i / draw_count] += (runs[0].terms[i].regret - runs[0].terms[i].stability / 2) / count;
  }
  const std::span first = std::span(runs[0].terms).last(draw_count);
  const std::span second = std::span(runs[1].terms).last(draw_count);
  mean_ = between_runs_ = within_run_ = 0;
  for (std::size_t i = 0; i < draw_count; ++i)
    mean_ += (first[i].regret + second[i].regret) / 2 / count;
  for (std::size_t i = 0; i < draw_count; ++i) {
    between_runs_ += (first[i].regret - mean_) * (second[i].regret - mean_) / count;
    within_run_ += std::pow(first[i].regret - second[i].regret, 2) * kPilotStratumCount / 2 / count;
  }
  between_runs_ = std::max(between_runs_, 0.0);
}

void RoundSamplingPlan::select_source(const SampledRoundFactory& factory, std::size_t round_count) {
  constexpr double kRunnerWork = 300;  // for the quantities of one draw
  work_ = HUGE_VAL;
  for (std::size_t count = 1; kMinStratumLength * count <= round_count; count *= 2) {
    std::unique_ptr<TrajectorySource> source = factory({count, centres_});
    const double variance = between_runs_ + within_run_ / static_cast<double>(count);
    const double work = (source->cost() + kRunnerWork) *
                        predict_draws(source->ranges().back().regret.width(), variance);
    if (work < work_) {
      work_ = work;
      source_ = std::move(source);
    }
  }
}

double RoundSamplingPlan::predict_draws(double range, double variance) const {
  // A mean near 0 has no reachable relative error.
  const double half_width = std::max(target_.half_width(mean_), 1e-7 * range);
  return estimate_required_draws(variance, 0.7 * range, half_width, error_probability_ / 2);
}

bool RoundSamplingPlan::is_preferable_to(const WholeRunForecast& whole_runs) const {
  constexpr double kNegligibleWork = 1e7;
  const double draws = predict_draws(whole_runs.range, whole_runs.variance_factor * between_runs_);
  return whole_runs.setup_work + whole_runs.draw_work * draws >
         kWholeRunPremium * std::max(work_, kNegligibleWork);
}

}  // namespace ftpl
