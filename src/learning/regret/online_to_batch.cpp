#include "learning/regret/online_to_batch.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "learning/learner.h"
#include "montecarlo/random_stream.h"

namespace ftpl {
namespace {

// Averages over the random choice of play (Rao-Blackwellization), which preserves each mean.
class OnlineToBatchSampler final : public Sampler {
 public:
  OnlineToBatchSampler(const Problem& problem, const Strategy& strategy, std::uint64_t seed)
      : strategy_(strategy), population_(problem, kCacheBytes), seed_(seed) {
    const RowConstants max_constants =
        compute_row_constants(population_.rows(), 0, strategy.rounds(), nullptr);
    range_ = max_constants.range.upper;
    rounding_bound_ = bound_loss_sum_error(strategy.rounds(), 2 * max_constants.centred_magnitude);
    ExactSums totals(problem.domain->size());
    std::vector<std::size_t> keys(strategy.rounds());
    std::ranges::iota(keys, 0);
    population_.rows().add_to(totals, keys);
    const double min_total = std::ranges::min(totals.rounded());
    for (const double total : totals.rounded()) excess_.push_back((total - min_total) / horizon());
  }

  std::vector<Interval> ranges() const override {
    const double max_excess = std::ranges::max(excess_);
    const Interval error_interval{-rounding_bound_, rounding_bound_};
    return {Interval{-range_ - max_excess, range_} + error_interval,
            Interval{0, max_excess} + error_interval, Interval{-range_, range_} + error_interval};
  }
  std::vector<Interval> offsets() const override {
    return {3, {-rounding_bound_, rounding_bound_}};
  }
  double cost() const override { return predict_online_to_batch_cost(strategy_); }

  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override {
    std::array<double, 256> uniforms;
    for (std::size_t i = 0; i < count; ++i) {
      const RandomStream stream(seed_, "resampled rounds", first + i);
      Learner learner(strategy_, population_.rows(), first + i);
      double loss = 0;
      double excess = 0;
      for (std::size_t round_index = 0; round_index < strategy_.rounds(); ++round_index) {
        if (round_index % uniforms.size() == 0) stream.fill(round_index, 1, uniforms);
        const auto row =
            static_cast<std::size_t>(uniforms[round_index % uniforms.size()] * horizon());
        const PointIndex play = learner.play();
        loss += learner.observe(std::min(row, strategy_.rounds() - 1)).values[play];
        excess += excess_[play];
      }
      values[count + i] = excess / horizon();
      values[2 * count + i] = (loss - learner.get_min_cumulative_loss()) / horizon();
      values[i] = values[2 * count + i] - values[count + i];
    }
  }

 private:
  double horizon() const { return static_cast<double>(strategy_.rounds()); }

  const Strategy& strategy_;
  Adversary population_;
  std::uint64_t seed_;
  double range_ = 0;
  double rounding_bound_ = 0;
  std::vector<double> excess_;  // risk minus minimum risk, by point
};

}  // namespace

double predict_online_to_batch_cost(const Strategy& strategy) {
  const std::size_t points = strategy.domain().size();
  const auto rounds = static_cast<double>(strategy.rounds());
  const bool is_cached = LossRows::fit(points, strategy.rounds(), kCacheBytes);
  const double tie_cost = strategy.has_frequent_ties() ? 200 + static_cast<double>(points) : 0;
  return 2000 + rounds * (8 + strategy.predict_round_cost() + tie_cost +
                          (is_cached ? 0 : LossRows::predict_row_cost(points)));
}

OnlineToBatchResult estimate_online_to_batch(const Problem& problem, const Strategy& strategy,
                                             std::uint64_t seed, const RegretOptions& options,
                                             double work, const ExecutionContext& execution) {
  constexpr double kMinDraws = 32;
  const OnlineToBatchSampler sampler(problem, strategy, seed);
  RunPlan plan;
  plan.target = options.target;
  if (!plan.target.max_draws) {
    plan.target.max_draws = static_cast<std::uint64_t>(std::max(work / sampler.cost(), kMinDraws));
  }
  plan.targeted_count = 0;
  plan.error_probability = split_error_probability(options.error_probability, 3);
  plan.undecided = [rounding = sampler.offsets()[0].width()](std::span<const Estimate> means) {
    const bool is_sign_unknown = means[0].lower < 0 && means[0].upper >= 0;
    const bool is_imprecise = means[2].half_width() > means[2].estimate / 4;
    return (is_sign_unknown || is_imprecise) && means[0].half_width() > 2 * rounding;
  };
  const RunOutcome outcome = run(sampler, plan, execution);
  return {outcome.means[0], clamp_to_nonnegative(outcome.means[1]), outcome.means[2],
          outcome.draws};
}

}  // namespace ftpl
