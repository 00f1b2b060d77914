#include "model/constants/pair_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "model/constants/tile_tree.h"
#include "numeric/simd/array_loops.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// A strict upper bound on the relative error of a floating-point score.
double bound_pair_score_error(const PairMetric& measure) {
  return static_cast<double>(measure.domain->dimension() + 8) * 0x1p-52;
}

// The greatest power of two that divides every value.
double find_power_of_two_divisor(std::span<const double> values) {
  double minimum = HUGE_VAL;
  for (const double value : values) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const double rest = bits << 12U == 0 ? 0 : std::bit_cast<double>(bits & (bits - 1));
    if (value != 0) minimum = std::min(minimum, std::abs(value - rest));
  }
  return minimum;
}

// Whether the scores of the first `count` points are ratios of integers so small that unequal
// scores differ by more than the rounding error.
bool are_scores_separated(const PairMetric& measure, std::size_t count) {
  double unit = HUGE_VAL;
  double steps = 0;
  for (std::size_t k = 0; k < measure.domain->dimension(); ++k) {
    Cancellation::check();
    const double width = measure.domain->box()[k].width();
    if (width > 0)
      unit = std::min(unit, find_power_of_two_divisor(measure.domain->coordinate(k).first(count)));
    steps += width;
  }
  steps /= unit;
  if (!measure.loss.empty()) {
    const auto [minimum, maximum] = find_value_range(measure.loss.first(count));
    steps *= (maximum - minimum) / find_power_of_two_divisor(measure.loss.first(count));
  }
  return std::pow(steps, measure.power()) * 8 * bound_pair_score_error(measure) < 1;
}

// Searches all pairs of a point of one tile and a point in a later slot.
class TileSearch {
 public:
  TileSearch(const PairMetric& measure, const TileTree& tree, const MaxPairTracker& best,
             double floor, bool skip_ties)
      : tree_(tree),
        best_(best),
        error_(bound_pair_score_error(measure)),
        floor_(std::ldexp(floor, tree.get_score_exponent()) * (1 - error_)),
        scan_{measure.domain->dimension(), measure.norm, measure.loss.empty()},
        is_l1_slope_(measure.norm == Norm::kL1 && !measure.loss.empty()),
        skip_ties_(skip_ties) {
    set_threshold();
  }

  void run(std::size_t tile) {
    tile_ = tile;
    if (is_l1_slope_ && !skip_ties_) occluders_.resize(kTileSize);
    visit(tree_.root(), tree_.get_occupancy_mask(tile));
  }

  PointPair pair() const { return best_.pair(); }
  bool skipped_ties() const { return skip_ties_; }

 private:
  static constexpr std::size_t kMaxOccluderCount = 32;
  static constexpr std::size_t kTilesPerCheck = 32;
  static constexpr std::size_t kMaxNearTieCount = 512;

  void set_threshold() {
    const double score = best_.get_scaled_score(tree_.get_score_exponent());
    scan_.threshold = std::max(floor_, score * (skip_ties_ ? 1 + error_ : 1 - error_));
    if (!scan_.by_distance) scan_.threshold = std::min(scan_.threshold, 1 / kUnderflowAllowance);
  }

  const double* get_query_column(std::size_t i) const {
    return tree_.column(tile_ * kTileSize + i);
  }

  // Whether a point already paired with point i lies between it and every point of the box [lower,
  // upper].
  bool is_occluded(std::size_t i, const double* lower, const double* upper,
                   std::size_t stride) const {
    const double* query = get_query_column(i);
    return std::ranges::any_of(occluders_[i], [&](const double* other) {
      for (std::size_t k = 0; k < scan_.dimension; ++k) {
        const double x = other[k * kTileSize];
        const double from = query[k * kTileSize];
        if ((x > from && lower[k * stride] < x) || (x < from && upper[k * stride] > x))
          return false;
      }
      return true;
    });
  }

  // Nodes with a lower key are visited first: near ones for a slope, distant ones for a distance.
  double get_visit_key(TileTree::Node node) const {
    const double* box = tree_.box(node);
    const double* query = get_query_column(0);
    double distance = 0;
    for (std::size_t k = 0; k < scan_.dimension; ++k) {
      distance += std::max({box[k] - query[k * kTileSize],
                            query[k * kTileSize] - box[scan_.dimension + 1 + k], 0.0});
    }
    return scan_.by_distance ? -distance : distance;
  }

  void visit(TileTree::Node node, std::uint64_t active) {
    if (node.end <= tile_) return;
    const double* box = tree_.box(node);
    // A box that contains the tile is at distance 0 and excludes no slope.
    if (scan_.by_distance || node.first > tile_) {
      active &= scan_against_box(scan_, tree_.tile(tile_), box);
    }
    for (std::uint64_t rest = active & occluder_mask_; rest != 0; rest &= rest - 1) {
      if (is_occluded(std::countr_zero(rest), box, box + scan_.dimension + 1, 1))
        active ^= rest & -rest;
    }
    if (active == 0) return;
    if (node.is_leaf()) {
      for (; active != 0; active &= active - 1) scan_leaf(node.first, std::countr_zero(active));
      return;
    }
    // The traversal of one tile can take seconds in a large domain.
    if (node.end - node.first >= kTilesPerCheck) Cancellation::check();
    const bool low_first = get_visit_key(node.low()) <= get_visit_key(node.high());
    visit(low_first ? node.low() : node.high(), active);
    visit(low_first ? node.high() : node.low(), active);
  }

  void scan_leaf(std::size_t leaf, std::size_t i) {
    const auto scan = [&] {
      return scan_against_point(scan_, tree_.tile(leaf), get_query_column(i));
    };
    std::uint64_t passing = scan() & tree_.get_occupancy_mask(leaf);
    if (leaf == tile_) passing &= ~std::uint64_t{1} << i;
    while (passing != 0) {
      const std::size_t slot = leaf * kTileSize + std::countr_zero(passing);
      passing &= passing - 1;
      if (!occluders_.empty()) {
        if (is_occluded(i, tree_.column(slot), tree_.column(slot), kTileSize)) continue;
        add_occluder(i, tree_.column(slot));
      }
      const bool is_greater =
          best_.update_if_greater({tree_.point(tile_ * kTileSize + i), tree_.point(slot)});
      const bool reached_tie_limit =
          !is_greater && !is_l1_slope_ && ++near_tie_count_ == kMaxNearTieCount;
      skip_ties_ = skip_ties_ || reached_tie_limit;
      if (is_greater || reached_tie_limit) {
        set_threshold();
        passing &= scan();
      }
    }
  }

  // Adds `column` to the occluders of point i and removes those that it occludes.
  void add_occluder(std::size_t i, const double* column) {
    std::vector<const double*> earlier = std::exchange(occluders_[i], {column});
    std::erase_if(earlier, [&](const double* old) { return is_occluded(i, old, old, kTileSize); });
    if (earlier.size() < kMaxOccluderCount) earlier.push_back(column);
    occluders_[i] = std::move(earlier);
    occluder_mask_ |= std::uint64_t{1} << i;
  }

  const TileTree& tree_;
  MaxPairTracker best_;
  double error_;
  double floor_;
  TileScanParameters scan_;
  bool is_l1_slope_;
  bool skip_ties_;
  std::size_t tile_ = 0;
  std::size_t near_tie_count_ = 0;
  std::vector<std::vector<const double*>> occluders_;
  std::uint64_t occluder_mask_ = 0;
};

}  // namespace

PairResult find_max_score_pair(const PairMetric& measure, std::span<const PointIndex> points,
                               PointPair start, double floor) {
  const TileTree tree(measure, points);
  const std::size_t domain_size = measure.domain->size();
  const bool is_separated = are_scores_separated(measure, std::min(domain_size, kTileSize)) &&
                            are_scores_separated(measure, domain_size);
  MaxPairTracker best(measure, start);
  bool skipped_ties = is_separated;
  // Tiles run in a few batches and share the best pair only between batches, so the result does not
  // depend on the thread count.
  constexpr std::size_t kBatchCount = 8;
  const std::size_t tile_count = tree.root().end;
  const std::size_t tiles_per_task = 1 + 16 / measure.domain->dimension();
  Phase phase(measure.loss.empty() ? "computing D" : "computing G", tile_count);
  for (std::size_t batch = 0; batch < std::min(kBatchCount, tile_count); ++batch) {
    std::vector<TileSearch> searches((tile_count - batch + kBatchCount - 1) / kBatchCount,
                                     TileSearch(measure, tree, best, floor, skipped_ties));
    parallel_for_chunks(searches.size(), tiles_per_task, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i) searches[i].run(batch + i * kBatchCount);
      phase.advance(count);
    });
    const PointPair before = best.pair();
    for (const TileSearch& search : searches) {
      if (search.pair() != before) best.update_if_greater(search.pair());
      skipped_ties = skipped_ties || search.skipped_ties();
    }
  }
  Interval value = best.value();
  if (skipped_ties && !is_separated)
    value = value * Interval{1, 1 + 3 * bound_pair_score_error(measure)};
  return {best.pair(), value};
}

}  // namespace ftpl
