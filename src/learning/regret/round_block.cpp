#include "learning/regret/round_block.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/floating_point_tie_filter.h"
#include "montecarlo/runner.h"
#include "numeric/simd/array_loops.h"
#include "oracle/enumerated/dominance.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Row `play` has a value per point: the objective at that play, and the loss of the preceding
// round.
struct BlockRows {
  Matrix objective;
  Matrix losses;
};

// For each pair of consecutive plays, the points that may be minimizers.
using CandidatesByPair = std::vector<std::vector<PointIndex>>;

BlockRows read_rows(CumulativeObjective& objective, std::size_t plays,
                    const std::function<void()>& on_round_end) {
  const std::size_t points = objective.last_loss().size();
  BlockRows rows{{plays, points, {}}, {plays, points, std::vector<double>(plays * points)}};
  std::ranges::copy(objective.last_loss(), rows.losses.values.begin());
  parallel_for_chunks(
      plays - 1, 1 + kPointsPerTask / points, [&](std::size_t first, std::size_t count) {
        objective.losses().evaluate_rounds(
            objective.round() + first, points,
            std::span(rows.losses.values).subspan((first + 1) * points, count * points));
      });
  std::vector<double>& sums = rows.objective.values;
  sums.reserve(plays * points);
  for (std::size_t play = 0; play < plays; ++play) {
    if (play > 0) objective.advance(std::span(rows.losses.values).subspan(play * points, points));
    if (play > 0 && on_round_end) on_round_end();
    const std::span<const double> row = objective.get_values().rounded();
    sums.append_range(row);
  }
  return rows;
}

bool may_overflow(const ScaledLosses& losses) {
  const auto overflows_in_round = [&](std::size_t round) {
    const double limit = 1e300 / losses.factors[round];
    return std::ranges::any_of(losses.values[round], [=](double v) { return std::abs(v) > limit; });
  };
  return overflows_in_round(0) || overflows_in_round(1);
}

CandidatesByPair find_undominated_points(const Strategy& strategy, const Matrix& objective,
                                         std::size_t first_round,
                                         std::optional<double> input_error) {
  constexpr std::size_t kMinPointsToPrune = 64;
  constexpr double kMaxExtraWork = 8;
  const Domain& domain = strategy.domain();
  std::vector<PointIndex> all_points(domain.size());
  std::ranges::iota(all_points, 0);
  Interval side = strategy.noise_range();
  // Rounding the noise moves a value at most to 0 or to twice itself.
  if (input_error) side = {2 * std::min(side.lower, 0.0), 2 * std::max(side.upper, 0.0)};
  const std::vector box(domain.dimension(), side);
  if (!strategy.oracle().exact()) {
    // A point within the oracle's tolerance of the minimum must be kept.
    const std::vector sigma(box.size(), get_magnitude(side) / strategy.eta(1));
    const double slack = FloatingPointTieFilter(domain, strategy.oracle())
                             .bound_slack(sigma, {get_magnitude(find_value_range(objective.values)),
                                                  strategy.bound_perturbation(sigma.data())});
    input_error = input_error.value_or(0) + strategy.eta(1) * slack / 2;
  }
  const auto prune_pair = [&](std::size_t pair) {
    const std::size_t a = 2 * pair;
    const std::size_t b = std::min(a + 1, objective.rows - 1);
    const ScaledLosses scaled_losses{{objective.row(a), objective.row(b)},
                                     {strategy.eta(first_round + a), strategy.eta(first_round + b)},
                                     input_error};
    if (all_points.size() <= kMinPointsToPrune || !std::isfinite(box[0].lower) ||
        !std::isfinite(input_error.value_or(0)) || may_overflow(scaled_losses)) {
      return all_points;
    }
    DominanceFilter filter(domain, scaled_losses, all_points);
    for (std::size_t k = 0; k < box.size(); ++k) filter.prune_by_neighbours(k, box[k]);
    if (filter.points().size() > kMinPointsToPrune) filter.prune(box, kMaxExtraWork);
    return filter.points();
  };
  CandidatesByPair leaders((objective.rows + 1) / 2);
  // The cumulative losses diverge over time, so if the last pair is hardly pruned, neither are the
  // others.
  leaders.back() = prune_pair(leaders.size() - 1);
  const bool is_pruning_effective = 8 * leaders.back().size() < 7 * all_points.size();
  parallel_for_chunks(leaders.size() - 1, 1 + 4096 / all_points.size(),
                      [&](std::size_t first, std::size_t count) {
                        for (std::size_t i = first; i < first + count; ++i)
                          leaders[i] = is_pruning_effective ? prune_pair(i) : all_points;
                      });
  return leaders;
}

std::vector<PointIndex> merge_candidates(const CandidatesByPair& leaders, const Domain& domain) {
  std::vector<std::uint8_t> may_lead(domain.size());
  for (const auto& points : leaders) {
    for (const PointIndex point : points) may_lead[point] = 1;
  }
  std::vector<PointIndex> all_points;
  for (PointIndex point = 0; point < domain.size(); ++point) {
    if (may_lead[point] != 0) all_points.push_back(point);
  }
  return all_points;
}

// Returns an upper bound on the distance between two of the block's points.
double gather_coordinates(const Strategy& strategy, RoundBlock& block) {
  const Domain& domain = strategy.domain();
  block.dimension = domain.dimension();
  if (strategy.coordinates().empty()) return 2;
  const std::size_t stride = pad_to_lanes(block.points.size());
  block.coordinates.resize(domain.dimension() * stride);
  block.point_rows.resize(block.points.size() * block.dimension);
  double widths = 0;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const std::span row(&block.coordinates[k * stride], block.points.size());
    std::ranges::transform(block.points, row.begin(),
                           [&](PointIndex point) { return domain.at(point, k); });
    for (std::size_t slot = 0; slot < row.size(); ++slot)
      block.point_rows[slot * block.dimension + k] = row[slot];
    widths += std::ranges::max(row) - std::ranges::min(row);
  }
  return widths;
}

void bound_losses(const Matrix& losses, const CandidatesByPair& leaders, double max_distance,
                  RoundBlock& block) {
  const auto get_loss_range = [&](std::size_t round, std::size_t play) {
    if (leaders[play / 2].size() == losses.columns) return find_value_range(losses.row(round + 1));
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (const PointIndex point : leaders[play / 2]) {
      const double loss = losses.row(round + 1)[point];
      range = {std::min(range.lower, loss), std::max(range.upper, loss)};
    }
    return range;
  };
  for (std::size_t round = 0; round + 1 < block.plays; ++round) {
    const Interval incurred_loss = get_loss_range(round, round);
    const Interval next = round % 2 == 0 ? incurred_loss : get_loss_range(round, round + 1);
    block.round_ranges.push_back({incurred_loss, incurred_loss - next, {}, {0, max_distance}});
  }
}

void sum_losses(const Matrix& losses, RoundBlock& block) {
  block.partial_sums.resize(block.points.size() * block.plays);
  double* sum = block.partial_sums.data();
  for (const PointIndex point : block.points) {
    for (std::size_t play = 1; play < block.plays; ++play) {
      sum[play] = sum[play - 1] + losses.row(play)[point];
    }
    sum += block.plays;
  }
}

// The minimizers of a few pilot draws at the middle play. They affect only the speed of the search.
std::vector<PointIndex> find_pilot_leaders(const Strategy& strategy, const Matrix& objective,
                                           const RoundBlock& block) {
  constexpr std::size_t kPilotCount = 16;
  const std::size_t d = strategy.domain().dimension();
  const std::size_t middle = block.plays / 2;
  const double eta = strategy.eta(block.first_round + middle);
  std::vector<double> z(kPilotCount * d);
  strategy.draw_shared_noise(kFirstPilotDraw, z);
  return find_approximate_leaders(block, objective.row(middle), eta, z);
}

// Padding lanes repeat the last play.
AlignedDoubles build_leaf_level(const Strategy& strategy, const Matrix& objective,
                                RoundBlock& block) {
  const std::vector<PointIndex> pilot_leaders = find_pilot_leaders(strategy, objective, block);
  const std::size_t slots = block.points.size();
  AlignedDoubles leaves(pad_to_lanes(block.plays) * slots);
  for (std::size_t lane = 0; lane < pad_to_lanes(block.plays); ++lane) {
    const std::size_t play = std::min(lane, block.plays - 1);
    const std::span<const double> row = objective.row(play);
    const double eta = strategy.eta(block.first_round + play);
    double centre = 0;
    for (const PointIndex point : pilot_leaders)
      centre += row[point] / static_cast<double>(pilot_leaders.size());
    block.centres.push_back(centre);
    double* leaf = &leaves[lane / kLanes * slots * kLanes + lane % kLanes];
    double largest = 0;
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const double value = row[block.points[slot]];
      leaf[slot * kLanes] = eta * (value - centre);
      largest = std::max(largest, std::abs(value));
    }
    block.size = std::max(block.size, eta * (largest + std::abs(centre)));
  }
  return leaves;
}

void build_levels(RoundBlock& block) {
  const std::size_t slots = block.points.size();
  std::size_t nodes = pad_to_lanes(block.plays) / kLanes;
  // The range of the objective of `slot` over the subtree of `node`, in the last level built.
  const auto get_subtree_range = [&](std::size_t node, std::size_t slot) {
    const std::size_t width = block.levels.size() == 1 ? kLanes : 2 * kLanes;
    const std::span entry(&block.levels.back()[(node * slots + slot) * width], width);
    Interval range{HUGE_VAL, -HUGE_VAL};
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      range = {std::min(range.lower, entry[lane]), std::max(range.upper, entry.last(kLanes)[lane])};
    }
    return range;
  };
  for (; nodes > 1; nodes = pad_to_lanes(nodes) / kLanes) {
    AlignedDoubles level(pad_to_lanes(nodes) * slots * 2);
    for (std::size_t child = 0; child < pad_to_lanes(nodes); ++child) {
      double* entry = &level[child / kLanes * slots * 2 * kLanes + child % kLanes];
      for (std::size_t slot = 0; slot < slots; ++slot, entry += 2 * kLanes) {
        const Interval range = get_subtree_range(std::min(child, nodes - 1), slot);
        entry[0] = range.lower;
        entry[kLanes] = range.upper;
      }
    }
    block.levels.push_back(std::move(level));
  }
  block.min_objective.assign(pad_to_lanes(slots), HUGE_VAL);
  block.max_objective = block.min_objective;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const Interval range = get_subtree_range(0, slot);
    block.min_objective[slot] = range.lower;
    block.max_objective[slot] = range.upper;
  }
}

void bound_groups(RoundBlock& block) {
  const std::size_t dimension = block.dimension;
  const std::size_t stride = block.min_objective.size();
  const std::size_t width = pad_to_lanes(stride / kLanes);
  block.groups.resize((1 + 2 * dimension) * width);
  std::fill_n(block.groups.begin(), width, HUGE_VAL);
  for (std::size_t first = 0; first < stride; first += kLanes) {
    const std::size_t count = std::min(kLanes, block.points.size() - first);
    double* entry = &block.groups[first / kLanes];
    *entry = std::ranges::min(std::span(&block.min_objective[first], count));
    for (std::size_t k = 0; k < dimension; ++k) {
      const auto range =
          std::ranges::minmax(std::span(&block.coordinates[k * stride + first], count));
      entry[(1 + 2 * k) * width] = range.min;
      entry[(2 + 2 * k) * width] = range.max;
    }
  }
}

}  // namespace

double RoundBlock::bytes() const {
  std::size_t doubles = 2 * coordinates.size() + groups.size() + 3 * min_objective.size() +
                        partial_sums.size() + centres.size();
  for (const AlignedDoubles& level : levels) doubles += level.size();
  return 8.0 * static_cast<double>(doubles) + sizeof(RoundBlock);
}

std::vector<PointIndex> find_approximate_leaders(const RoundBlock& block,
                                                 std::span<const double> objective, double eta,
                                                 std::span<const double> z) {
  std::vector<double> scores(block.points.size());
  const std::size_t stride = pad_to_lanes(scores.size());
  const std::size_t d = block.dimension;
  std::vector<PointIndex> leaders;
  for (std::size_t first = 0; first < z.size(); first += d) {
    if (block.coordinates.empty()) {
      std::ranges::transform(block.points, scores.begin(),
                             [&](PointIndex k) { return z[first + k]; });
    } else {
      combine_rows(z.subspan(first, d), block.coordinates.data(), stride, scores);
    }
    for (std::size_t slot = 0; slot < scores.size(); ++slot) {
      scores[slot] -= eta * objective[block.points[slot]];
    }
    leaders.push_back(block.points[std::ranges::max_element(scores) - scores.begin()]);
  }
  return leaders;
}

std::optional<double> bound_scaled_input_error(const Strategy& strategy, const Losses& losses) {
  if (strategy.noise().precision == Precision::kDouble) return std::nullopt;
  return strategy.eta(1) *
         bound_sums(losses.get_horizon_bound(), static_cast<double>(strategy.rounds() + 2)).error;
}

std::size_t get_max_block_rounds(std::size_t points) {
  constexpr std::size_t kMaxBufferedValues = 1U << 20U;
  return std::clamp<std::size_t>(kMaxBufferedValues / points, 2, RoundBlock::kMaxPlays) - 1;
}

RoundBlock build_round_block(const Strategy& strategy, CumulativeObjective& objective,
                             std::size_t last_round, std::span<const PointIndex> known_points,
                             const std::function<void()>& on_round_end) {
  RoundBlock block;
  block.first_round = objective.round();
  block.plays = last_round + 2 - block.first_round;
  const BlockRows rows = read_rows(objective, block.plays, on_round_end);
  block.points.assign_range(known_points);
  CandidatesByPair leaders;
  if (known_points.empty()) {
    leaders = find_undominated_points(strategy, rows.objective, block.first_round,
                                      bound_scaled_input_error(strategy, objective.losses()));
    block.points = merge_candidates(leaders, strategy.domain());
  }
  const double max_distance = gather_coordinates(strategy, block);
  if (known_points.empty()) bound_losses(rows.losses, leaders, max_distance, block);
  sum_losses(rows.losses, block);
  block.levels.push_back(build_leaf_level(strategy, rows.objective, block));
  build_levels(block);
  if (!block.coordinates.empty()) bound_groups(block);
  return block;
}

}  // namespace ftpl
