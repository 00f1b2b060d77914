// Control variate for the regret at the horizon; effective where the leader varies smoothly with Z.
//
// The cumulative loss of a run is approximately f(Z), the increase of min_w (L_t(w) - sigma . w)
// from the first round to the last, and f is much cheaper to evaluate than a run. Each draw's
// regret is adjusted by the mean of f over several independent noise vectors minus its own f(Z).
//
// Guarantee: the adjustment has mean 0 and is bounded, for any approximation or rounding error of
// f.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learning/regret/round_block.h"

namespace ftpl {

class ControlVariate {
 public:
  // Returns nullopt unless the control reduces the variance of `pilot_losses` by a factor of 4 and
  // `run_cost` covers at least 8 evaluations of f. `totals` is L_(T+1).
  static std::optional<ControlVariate> fit(const Strategy& strategy, const RoundBlock& last_block,
                                           std::span<const double> totals,
                                           std::span<const double> pilot_losses, double run_cost);

  // Adds the adjustment of draw `first` + i to regrets[i].
  void apply(std::uint64_t first, std::span<double> regrets) const;
  double get_max_adjustment() const { return control_range_.width(); }
  double cost() const { return static_cast<double>(sample_count_) * get_sample_cost(); }

 private:
  ControlVariate(const Strategy& strategy, const RoundBlock& last_block,
                 std::span<const double> totals);

  double get_sample_cost() const;
  // f for each row of `z`, clamped to `control_range_`, minus the lower bound of that range.
  std::vector<double> compute_controls(std::span<const double> z) const;
  std::vector<double> compute_unclipped_controls(std::span<const double> z) const;
  // For each of `count` draws from `first`, the mean of f over the noise vectors of that draw.
  std::vector<double> compute_draw_controls(std::uint64_t first, std::size_t count) const;

  const Strategy* strategy_;
  std::size_t d_;
  // For each point w over which f minimizes: L_(T+1)(w), and the row w / eta.
  std::vector<double> totals_;
  std::vector<double> slopes_;
  Interval control_range_;
  std::size_t sample_count_ = 0;
};

}  // namespace ftpl
