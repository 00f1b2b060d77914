// Chooses the design of sampled rounds (round_sampling.h) by pilot draws, and compares it with
// whole runs. The choice depends only on the pilot draws.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "learning/regret/round_sampling.h"

namespace ftpl {

// Whole runs give narrower intervals for the other terms, and check Lemma 1 on every draw.
constexpr double kWholeRunPremium = 1.5;
// A stratum has at least this many rounds on average.
constexpr std::size_t kMinStratumLength = 4;

// What playing every round is predicted to cost.
struct WholeRunForecast {
  double draw_work = 0;
  double setup_work = 0;
  double range = 0;            // the width of the range of the regret at the horizon
  double variance_factor = 1;  // by which a control variate multiplies its variance
};

class RoundSamplingPlan {
 public:
  RoundSamplingPlan(const SampledRoundFactory& factory, std::size_t round_count,
                    const RegretOptions& options, const ExecutionContext& execution);

  // False if whole runs take negligible work, or less than kWholeRunPremium times this plan's.
  bool is_preferable_to(const WholeRunForecast& whole_runs) const;
  // The source with the least predicted work. Requires that is_preferable_to() has returned true.
  std::unique_ptr<TrajectorySource> take_source() { return std::move(source_); }

 private:
  // Sets the moments and the centres.
  void run_pilot(const SampledRoundFactory& factory, std::size_t draw_count);
  void select_source(const SampledRoundFactory& factory, std::size_t round_count);
  double predict_draws(double range, double variance) const;

  StoppingRule target_;
  double error_probability_;
  // The regret at the horizon from m strata has the variance between_runs_ + within_run_ / m.
  double mean_ = 0;
  double between_runs_ = 0;
  double within_run_ = 0;
  std::vector<double> centres_;
  std::unique_ptr<TrajectorySource> source_;
  double work_ = HUGE_VAL;
};

}  // namespace ftpl
