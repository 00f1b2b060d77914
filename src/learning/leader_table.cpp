#include "learning/leader_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/loss_constants.h"
#include "numeric/simd/array_loops.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Orders `points` so that each run of kGroupSize is a leaf of a k-d tree.
void sort_into_groups(const Domain& domain, std::span<PointIndex> points) {
  constexpr std::size_t kGroupSize = LeaderTable::kGroupSize;
  if (points.size() <= kGroupSize) return;
  Cancellation::check();
  std::span<const double> widest = domain.coordinate(0);
  double max_width = 0;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const std::span<const double> values = domain.coordinate(k);
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (const PointIndex point : points)
      range = {std::min(range.lower, values[point]), std::max(range.upper, values[point])};
    if (range.upper - range.lower <= max_width) continue;
    max_width = range.upper - range.lower;
    widest = values;
  }
  const std::size_t half = (points.size() + kGroupSize - 1) / kGroupSize / 2 * kGroupSize;
  std::nth_element(points.begin(), points.begin() + static_cast<std::ptrdiff_t>(half), points.end(),
                   [widest](PointIndex a, PointIndex b) {
                     return widest[a] != widest[b] ? widest[a] < widest[b] : a < b;
                   });
  sort_into_groups(domain, points.first(half));
  sort_into_groups(domain, points.subspan(half));
}

void index_points(const Domain& domain, LeaderTable& table) {
  constexpr std::size_t kGroupSize = LeaderTable::kGroupSize;
  const std::size_t d = table.dimension = domain.dimension();
  const std::size_t group_count = (domain.size() + kGroupSize - 1) / kGroupSize;
  table.group_stride = pad_to_lanes(group_count);
  table.points.resize(domain.size());
  std::ranges::iota(table.points, 0);
  sort_into_groups(domain, table.points);
  table.slots.resize(domain.size());
  for (std::uint32_t slot = 0; slot < domain.size(); ++slot) table.slots[table.points[slot]] = slot;
  table.points.resize(group_count * kGroupSize, PointIndex{table.points.back()});

  const bool are_boxes_tight = d <= 3 || !domain.axes().empty();
  table.coordinates.resize(table.points.size() * d);
  table.boxes.resize(are_boxes_tight ? 2 * d * table.group_stride : 0);
  table.scaled_coordinates.resize(are_boxes_tight ? 0 : table.group_stride * kGroupSize * d);
  for (std::size_t k = 0; k < d; ++k) {
    const double scale = table.max_magnitudes.emplace_back(get_magnitude(domain.box()[k]));
    for (std::size_t group = 0; group < group_count; ++group) {
      const std::span row(&table.coordinates[(group * d + k) * kGroupSize], kGroupSize);
      for (std::size_t i = 0; i < kGroupSize; ++i) {
        row[i] = domain.at(table.points[group * kGroupSize + i], k);
        if (are_boxes_tight || scale == 0) continue;
        table.scaled_coordinates[((group / kLanes * kGroupSize + i) * d + k) * kLanes +
                                 group % kLanes] = static_cast<float>(row[i] / scale);
      }
      if (!are_boxes_tight) continue;
      const Interval range = find_value_range(row);
      table.boxes[2 * k * table.group_stride + group] = range.lower;
      table.boxes[(2 * k + 1) * table.group_stride + group] = range.upper;
    }
  }
}

void append_totals(std::span<const double> totals, LeaderTable& table) {
  constexpr std::size_t kGroupSize = LeaderTable::kGroupSize;
  table.totals.resize(table.totals.size() + table.points.size(), HUGE_VAL);
  table.group_minima.resize(table.group_minima.size() + table.group_stride, HUGE_VAL);
  const std::span row = std::span(table.totals).last(table.points.size());
  const std::span minima = std::span(table.group_minima).last(table.group_stride);
  for (std::size_t first = 0; first < totals.size(); first += kGroupSize) {
    double minimum = HUGE_VAL;
    for (std::size_t slot = first; slot < std::min(first + kGroupSize, totals.size()); ++slot) {
      row[slot] = totals[table.points[slot]];
      minimum = std::min(minimum, row[slot]);
    }
    minima[first / kGroupSize] = minimum;
  }
}

}  // namespace

LeaderTable::LeaderTable(const Strategy& strategy, const Losses& losses,
                         const ExecutionContext& execution) {
  index_points(strategy.domain(), *this);
  totals.reserve((strategy.rounds() + 1) * points.size());
  group_minima.reserve((strategy.rounds() + 1) * group_stride);
  CumulativeObjective objective(strategy, losses);
  snapshots.push_back(objective);
  append_totals(objective.total().rounded(), *this);
  std::vector<double> loss(slots.size());
  Phase phase("summing losses", strategy.rounds());
  for (const std::size_t end : get_curve_rounds(strategy.rounds())) {
    for (; objective.round() <= end; phase.advance()) {
      losses.evaluate(objective.round(), 0, loss);
      objective.advance(loss);
      magnitude += get_magnitude(loss_hulls.emplace_back(find_value_range(loss))) * (1 + 1e-6);
      append_totals(objective.total().rounded(), *this);
      if (objective.round() % kSnapshotPeriod != 1) continue;
      throw_if_interrupted(execution);
      snapshots.push_back(objective);
    }
    const PointIndex best = find_best_in_hindsight(objective.total(), losses, end);
    curve.push_back({end, best, enclose_total(objective.total(), best).lower,
                     enclose_range_width(objective.total().rounded()).upper});
  }
}

double LeaderTable::predict_bytes(const Strategy& strategy) {
  const auto point_count = static_cast<double>(strategy.domain().size() + 2 * kGroupSize);
  return point_count * (9.5 * static_cast<double>(strategy.rounds() + 8) +
                        12 * static_cast<double>(strategy.dimension()));
}

}  // namespace ftpl
