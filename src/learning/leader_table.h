// The cumulative losses of every round on a list of points, indexed so that the play of any round
// under any noise vector costs far less than a scan.
//
// A k-d tree splits the points into groups of 16. The table has each group's least L_t. A draw
// bounds each group's greatest sigma . w once: by the group's box, or where boxes are loose by a
// product in float32. A query evaluates, in doubles, only the groups whose difference of these two
// is near the least score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "learning/cumulative_objective.h"
#include "learning/interruption.h"

namespace ftpl {

// A slot is an index into `points`. Losses have their offsets subtracted, as in
// CumulativeObjective.
struct LeaderTable {
  static constexpr std::size_t kGroupSize = 16;
  static constexpr std::size_t kSnapshotPeriod = 64;
  static constexpr std::size_t kDrawsPerProduct = 4;

  struct CurvePoint {
    std::size_t round = 0;
    PointIndex best = 0;
    double best_loss = 0;
    double loss_range = 0;  // bounds max L_(round+1) - min L_(round+1)
  };

  // The objective of `strategy` must be L_t - sigma . w. `losses` must outlive this object.
  LeaderTable(const Strategy& strategy, const Losses& losses, const ExecutionContext& execution);
  static double predict_bytes(const Strategy& strategy);

  // L_round, correctly rounded.
  double get_total(std::size_t round, PointIndex point) const {
    return totals[(round - 1) * points.size() + slots[point]];
  }

  std::size_t dimension = 0;
  std::size_t group_stride = 0;      // the number of groups, padded to kLanes
  std::vector<PointIndex> points;    // the padding of the last group repeats the last point
  std::vector<std::uint32_t> slots;  // by point
  AlignedDoubles totals;             // a row of slots for each round from 1; padding is infinite
  AlignedDoubles group_minima;       // a row of groups for each round; padding is infinite
  // coordinates[(group * d + k) * kGroupSize + member]
  AlignedDoubles coordinates;
  // Padded rows by group: 2 k and 2 k + 1 are the minimum and the maximum of coordinate k. Empty if
  // `scaled_coordinates` is not.
  std::vector<double> boxes;
  // Coordinate k over max_magnitudes[k], at ((group / 8 * kGroupSize + member) * d + k) * 8 +
  // group % 8.
  std::vector<float> scaled_coordinates;
  std::vector<double> max_magnitudes;  // by coordinate

  std::vector<Interval> loss_hulls;            // element t - 1 contains every value of l_t
  double magnitude = 0;                        // bounds every |L_t|
  std::vector<CurvePoint> curve;               // at get_curve_rounds()
  std::vector<CumulativeObjective> snapshots;  // at the rounds 1 + i * kSnapshotPeriod
};

// The state of the queries under one noise vector.
struct GroupSearch {
  struct VisitedGroup {
    std::size_t group = 0;
    double min_score = 0;
  };

  explicit GroupSearch(const LeaderTable& table)
      : gain_bounds(table.group_stride),
        has_gains(table.group_stride),
        gains(table.points.size()),
        visited(table.group_stride) {}

  const double* sigma = nullptr;
  AlignedDoubles gain_bounds;           // by group: at least sigma . w, up to rounding in doubles
  std::vector<std::uint8_t> has_gains;  // by group; must be cleared when sigma changes
  AlignedDoubles gains;                 // sigma . w, by slot
  std::vector<VisitedGroup> visited;
  std::vector<PointIndex> near_points;  // in any order
  std::size_t work = 0;
};

// Sets search.near_points to the points whose computed score in `round` is within `slack` of the
// least. Returns whether only one is within `reach`, which must be at least `slack`. Both hold up
// to the rounding of search.gain_bounds. No score may overflow.
bool find_near_points(const LeaderTable& table, std::size_t round, double slack, double reach,
                      GroupSearch& search);

// For each of kDrawsPerProduct rows of d `weights`, writes a row of `maxima` by group: the greatest
// product, in float32, with the scaled coordinates of a member.
void find_max_group_products(const LeaderTable& table, const float* weights, float* maxima);

}  // namespace ftpl
