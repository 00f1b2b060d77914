#include "learning/regret/control_variate.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "montecarlo/runner.h"
#include "numeric/simd/array_loops.h"

namespace ftpl {
namespace {

double compute_mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double sum_squared_deviations(std::span<const double> values) {
  const double mean = compute_mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace

ControlVariate::ControlVariate(const Strategy& strategy, const RoundBlock& last_block,
                               std::span<const double> totals)
    : strategy_(&strategy), d_(strategy.domain().dimension()) {
  constexpr std::size_t kPilotCount = 64;
  const double eta = strategy.eta(strategy.rounds());
  std::vector<double> z(kPilotCount * d_);
  strategy.draw_shared_noise(kFirstPilotDraw + 2 * kPilotCount, z);
  std::vector<PointIndex> leaders = find_approximate_leaders(last_block, totals, eta, z);
  const std::vector<PointIndex> initial_leaders =
      find_approximate_leaders(last_block, totals, 0, z);
  leaders.append_range(initial_leaders);
  std::ranges::sort(leaders);
  leaders.erase(std::ranges::unique(leaders).begin(), leaders.end());
  for (const PointIndex point : leaders) {
    totals_.push_back(totals[point]);
    for (const double value : get_point_coordinates(strategy.domain(), point))
      slopes_.push_back(value / eta);
  }
  const auto [minimum, maximum] = std::ranges::minmax(compute_unclipped_controls(z));
  control_range_ = {minimum, maximum};
}

std::optional<ControlVariate> ControlVariate::fit(const Strategy& strategy,
                                                  const RoundBlock& last_block,
                                                  std::span<const double> totals,
                                                  std::span<const double> pilot_losses,
                                                  double run_cost) {
  ControlVariate control(strategy, last_block, totals);
  if (!std::isfinite(control.control_range_.width())) return std::nullopt;
  control.sample_count_ =
      static_cast<std::size_t>(std::min(run_cost / control.get_sample_cost() / 2, 16.0));
  std::vector<double> residuals =
      control.compute_draw_controls(kFirstPilotDraw, pilot_losses.size());
  std::ranges::transform(pilot_losses, residuals, residuals.begin(), std::minus());
  const bool reduces_variance =
      control.sample_count_ >= 4 &&
      4 * sum_squared_deviations(residuals) < sum_squared_deviations(pilot_losses);
  return reduces_variance ? std::optional(control) : std::nullopt;
}

void ControlVariate::apply(std::uint64_t first, std::span<double> regrets) const {
  const std::vector<double> draw_controls = compute_draw_controls(first, regrets.size());
  constexpr std::size_t kDrawsPerBatch = 16;  // fills the SIMD lanes and fits in cache
  const std::size_t width = sample_count_ * d_;
  for (std::size_t offset = 0; offset < regrets.size(); offset += kDrawsPerBatch) {
    const std::size_t count = std::min(kDrawsPerBatch, regrets.size() - offset);
    std::vector<double> z(count * width);
    // The round-block source does not use the per-round streams, so these samples are independent.
    for (std::size_t i = 0; i < count; ++i) {
      strategy_->fresh_noise(first + offset + i, 1, {&z[i * width], width});
    }
    const std::vector<double> independent_controls = compute_controls(z);
    for (std::size_t i = 0; i < count; ++i) {
      regrets[offset + i] +=
          compute_mean({&independent_controls[i * sample_count_], sample_count_}) -
          draw_controls[offset + i];
    }
  }
}

double ControlVariate::get_sample_cost() const {
  return static_cast<double>(4 * d_) + static_cast<double>(totals_.size() * (d_ + 4)) / 8;
}

std::vector<double> ControlVariate::compute_unclipped_controls(std::span<const double> z) const {
  const std::size_t count = z.size() / d_;
  std::vector<double> columns(z.size());
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < d_; ++k) columns[k * count + i] = z[i * d_ + k];
  }
  std::vector<double> gains(count);
  std::vector<double> minimum(count, HUGE_VAL);
  std::vector<double> max_gain(count, -HUGE_VAL);
  for (std::size_t p = 0; p < totals_.size(); ++p) {
    combine_rows({&slopes_[p * d_], d_}, columns.data(), count, gains);
    const double total = totals_[p];
    for (std::size_t i = 0; i < count; ++i) {
      minimum[i] = std::min(minimum[i], total - gains[i]);
      max_gain[i] = std::max(max_gain[i], gains[i]);
    }
  }
  std::ranges::transform(minimum, max_gain, minimum.begin(), std::plus());
  return minimum;
}

std::vector<double> ControlVariate::compute_controls(std::span<const double> z) const {
  std::vector<double> values = compute_unclipped_controls(z);
  // Overflow produces NaN, which maps to 0.
  for (double& value : values) {
    value = value > control_range_.lower
                ? std::min(value, control_range_.upper) - control_range_.lower
                : 0;
  }
  return values;
}

std::vector<double> ControlVariate::compute_draw_controls(std::uint64_t first,
                                                          std::size_t count) const {
  const std::size_t vectors_per_draw = strategy_->has_fresh_noise() ? 2 : 1;
  std::vector<double> z(count * vectors_per_draw * d_);
  strategy_->draw_shared_noise(first * vectors_per_draw, z);
  std::vector<double> values = compute_controls(z);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = compute_mean({&values[i * vectors_per_draw], vectors_per_draw});
  values.resize(count);
  return values;
}

}  // namespace ftpl
