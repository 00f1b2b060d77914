#include "learning/regret/table_player.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "learning/regret/round_block_player.h"
#include "numeric/simd/array_loops.h"

namespace ftpl {

double bound_table_difference_error(const LeaderTable& table, double perturbation) {
  return 0x1p-49 * table.magnitude +
         (static_cast<double>(table.dimension + 8) * 0x1p-50 + 8 * kSigmaError) * perturbation +
         std::numeric_limits<double>::min();
}

TablePlayer::TablePlayer(const LeaderTable& table, const Strategy& strategy, std::uint64_t first,
                         std::size_t count)
    : table_(table),
      strategy_(strategy),
      first_(first),
      sigmas_(strategy.sigmas(first, count, 1)),
      input_error_(2 * bound_scaled_input_error(strategy, table.snapshots[0].losses()).value_or(0) /
                   strategy.eta(1)),
      search_(table),
      tie_filter_(strategy.domain(), strategy.oracle()) {
  sigmas_.resize(sigmas_.size() + LeaderTable::kDrawsPerProduct * table.dimension);
}

std::span<const double> TablePlayer::start_draw(std::size_t index) {
  const std::span<const double> sigma = get_sigma(index);
  draw_ = first_ + index;
  search_.sigma = sigma.data();
  std::ranges::fill(search_.has_gains, 0);
  const double perturbation = strategy_.bound_perturbation(sigma.data());
  const double error = bound_table_difference_error(table_, perturbation) + input_error_;
  bounds_ = {table_.magnitude, perturbation, error};
  // The second `error` covers the rounding of the bounds on the gains.
  slack_ = tie_filter_.bound_slack(sigma, bounds_) + error;
  if (!(slack_ + table_.magnitude + perturbation < 1e300)) slack_ = HUGE_VAL;
  if (table_.boxes.empty()) {
    bound_gains_by_products(index);
  } else {
    bound_gains_by_boxes();
  }
  return sigma;
}

void TablePlayer::bound_gains_by_boxes() {
  box_weights_.resize(2 * table_.dimension);
  for (std::size_t k = 0; k < table_.dimension; ++k) {
    box_weights_[2 * k] = std::min(search_.sigma[k], 0.0);
    box_weights_[2 * k + 1] = std::max(search_.sigma[k], 0.0);
  }
  combine_rows(box_weights_, table_.boxes.data(), table_.group_stride, search_.gain_bounds);
  search_.work += table_.group_stride * table_.dimension / 4;
}

// The absolute values of a draw's weights sum to at most 1, and no scaled coordinate exceeds 1. A
// product in float32 therefore errs by at most about (d + 2) 2^-24, underflow included.
void TablePlayer::bound_gains_by_products(std::size_t index) {
  constexpr std::size_t kDrawCount = LeaderTable::kDrawsPerProduct;
  const std::size_t d = table_.dimension;
  const std::size_t stride = table_.group_stride;
  if (index % kDrawCount == 0) {
    product_weights_.assign(kDrawCount * d, 0);
    max_products_.resize(kDrawCount * stride);
    for (std::size_t row = 0; row < kDrawCount; ++row) {
      const std::span<const double> sigma = get_sigma(index + row);
      const double scale = strategy_.bound_perturbation(sigma.data());
      for (std::size_t k = 0; k < d && scale > 0 && scale < HUGE_VAL; ++k) {
        product_weights_[row * d + k] =
            static_cast<float>(sigma[k] * table_.max_magnitudes[k] / scale);
      }
    }
    find_max_group_products(table_, product_weights_.data(), max_products_.data());
  }
  const double error = static_cast<double>(d + 4) * 0x1p-23;
  const double scale = bounds_.perturbation;
  const float* products = &max_products_[index % kDrawCount * stride];
  double* gain_bounds = search_.gain_bounds.data();
#pragma omp simd
  for (std::size_t group = 0; group < stride; ++group)
    gain_bounds[group] = (products[group] + error) * scale;
  search_.work += stride * (d + 1) / 2;
}

PointIndex TablePlayer::find_play(std::size_t round) {
  if (slack_ < HUGE_VAL) {
    find_near_points(table_, round, slack_, slack_, search_);
  } else {
    search_.near_points.resize(table_.slots.size());
    std::ranges::iota(search_.near_points, 0);
  }
  return resolve_play(round);
}

TablePlayer::PlayPair TablePlayer::find_play_pair(std::size_t round) {
  // A loss changes a difference of two scores by at most its range.
  const double reach = (slack_ + table_.loss_hulls[round - 1].width()) * (1 + 0x1p-40);
  if (!(reach < HUGE_VAL)) return {find_play(round), find_play(round + 1)};
  const bool is_isolated = find_near_points(table_, round, slack_, reach, search_);
  const PointIndex play = resolve_play(round);
  return {play, is_isolated ? play : find_play(round + 1)};
}

PointIndex TablePlayer::resolve_play(std::size_t round) {
  std::vector<PointIndex>& points = search_.near_points;
  if (points.size() == 1) return points[0];
  std::ranges::sort(points);
  const std::span sigma(search_.sigma, table_.dimension);
  if (!strategy_.oracle().exact() && slack_ < HUGE_VAL) {
    near_totals_.resize(pad_to_lanes(table_.slots.size()));
    for (const PointIndex point : points) near_totals_[point] = table_.get_total(round, point);
    search_.work += 60 + points.size() * (20 + 2 * sigma.size());
    const ScoreArrays scores{near_totals_.size(), sigma.size(), strategy_.coordinates().data(),
                             near_totals_.data()};
    if (tie_filter_.find_among(scores, points, sigma, bounds_))
      return strategy_.pick(tie_filter_.points(), round, draw_, std::nullopt);
  }
  CumulativeObjective objective = table_.snapshots[(round - 1) / LeaderTable::kSnapshotPeriod];
  search_.work += 800 + (round + 8 - objective.round()) * table_.slots.size() +
                  points.size() * (30 + 5 * sigma.size());
  objective.advance_to(round);
  return strategy_.pick(find_exact_tied_set(strategy_, objective, sigma, points), round, draw_,
                        std::nullopt);
}

}  // namespace ftpl
