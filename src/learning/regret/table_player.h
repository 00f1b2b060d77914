// Finds the plays of a perturbed leader in a LeaderTable, in any order of rounds.
//
// Guarantee: each play equals that of exact real arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learning/floating_point_tie_filter.h"
#include "learning/leader_table.h"

namespace ftpl {

// Bounds the error of a difference of two scores that are computed from `table`, if |sigma . w| is
// at most `perturbation`. It covers the rounding of the noise and of the points, not of the losses.
double bound_table_difference_error(const LeaderTable& table, double perturbation);

// Holds scratch buffers, so each thread needs its own. The arguments must outlive it.
class TablePlayer {
 public:
  struct PlayPair {
    PointIndex play = 0;
    PointIndex next_play = 0;
  };

  // Plays `count` consecutive draws from `first`.
  TablePlayer(const LeaderTable& table, const Strategy& strategy, std::uint64_t first,
              std::size_t count);

  // Moves to draw `first` + `index`, and returns its sigma. `index` must count up from 0.
  std::span<const double> start_draw(std::size_t index);
  PointIndex find_play(std::size_t round);
  // The plays of `round` and of the next. A wide lead in the first saves the second query.
  PlayPair find_play_pair(std::size_t round);
  double get_work() const { return static_cast<double>(search_.work); }

 private:
  std::span<const double> get_sigma(std::size_t index) const {
    return std::span(sigmas_).subspan(index * table_.dimension, table_.dimension);
  }
  void bound_gains_by_boxes();
  void bound_gains_by_products(std::size_t index);
  // Returns the play of `round`, which search_.near_points must contain.
  PointIndex resolve_play(std::size_t round);

  const LeaderTable& table_;
  const Strategy& strategy_;
  std::uint64_t first_;
  std::uint64_t draw_ = 0;
  std::vector<double> sigmas_;
  double input_error_;  // of a difference of two sums of losses, against the unrounded input
  GroupSearch search_;
  FloatingPointTieFilter tie_filter_;
  FloatingPointTieFilter::MagnitudeBounds bounds_;
  double slack_ = 0;  // bounds the excess of a play's computed score; infinite if one may overflow
  std::vector<double> box_weights_;
  std::vector<float> product_weights_;
  std::vector<float> max_products_;
  std::vector<double> near_totals_;  // by point
};

}  // namespace ftpl
