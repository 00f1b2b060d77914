// Self-play on two lists of points.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/limits.h"
#include "learning/default_eta.h"
#include "learning/game/self_play.h"
#include "learning/learner.h"
#include "model/constants/repeated_lipschitz.h"
#include "model/domain/shapes.h"
#include "numeric/simd/array_loops.h"
#include "runtime/cancellation.h"
#include "runtime/lazy.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Interleaving independent runs hides the latency of each scan.
constexpr std::size_t kInterleavedRuns = 2;

// At least 16 rows are cached at any size, because the runs already hold that much memory.
double get_row_cache_bytes(std::size_t points) {
  constexpr double kMinCachedRows = 16;
  return std::max(kCacheBytes / 2,
                  kMinCachedRows * 8 * static_cast<double>(pad_to_lanes(points) + 2));
}

ExactRows describe_payoffs(const Game& game, std::size_t player) {
  const auto evaluate = [&game, player](std::size_t opponent, PointIndex point) {
    return player == 0 ? game.exact_payoff(point, opponent) : -game.exact_payoff(opponent, point);
  };
  const auto get_bound = [&game, bound = std::make_shared<Lazy<RoundingBound>>()] {
    if (!game.bound_payoffs) return RoundingBound{.range = {}, .denominator = 0};
    return bound->get(game.bound_payoffs);
  };
  const auto evaluate_rounded = [&game, player](std::size_t opponent, PointIndex point) {
    std::vector<double> values(game.players[player].domain->size());
    game.payoff(player, opponent, values);
    return ExactReal(player == 0 ? values[point] : -values[point]);
  };
  if (!game.exact_payoff) return {evaluate_rounded, get_bound, false};
  return {evaluate, get_bound};
}

LossRows make_player_rows(const Game& game, std::size_t player) {
  const std::size_t points = game.players[player].domain->size();
  const std::size_t keys = game.players[1 - player].domain->size();
  const std::size_t cached_row_count =
      LossRows::fit(points, keys, get_row_cache_bytes(points)) ? keys : 0;
  const std::size_t rows =
      cached_row_count + 3 + 2 * kInterleavedRuns * static_cast<std::size_t>(get_thread_count());
  require_memory(static_cast<double>(8 * rows * points), fmt::format("play on {} points", points));
  return {points,
          keys,
          [&game, player](std::size_t opponent, std::span<double> values) {
            game.payoff(player, opponent, values);
            if (player == 0) return;
            for (double& value : values) value = 0 - value;
          },
          describe_payoffs(game, player),
          game.players[player].oracle,
          get_row_cache_bytes(points)};
}

// The cumulative loss of the best response. `offsets` is the sum of the loss offsets.
Expansion compute_best_response_loss(Learner& learner, Expansion offsets) {
  const ExactSums& sums = learner.exact_sums();
  for (const double term : sums.terms(find_best_in_hindsight(sums))) offsets.add(term);
  return offsets;
}

// On grids and unit vectors, G costs a few passes over the payoffs.
bool is_lipschitz_constant_cheap(const Game& game) {
  constexpr double kMaxPayoffCount = 1e7;
  double payoff_count = 1;
  for (const Problem& player : game.players) {
    if (player.domain->axes().empty() && !is_unit_vectors(*player.domain)) return false;
    payoff_count *= static_cast<double>(player.domain->size());
  }
  return payoff_count <= kMaxPayoffCount;
}

class EnumeratedSelfPlay final : public SelfPlay {
 public:
  EnumeratedSelfPlay(const Game& game, std::array<Strategy, 2> players, bool with_lipschitz);

  Equilibrium equilibrium(std::uint64_t run) const override;
  double cost() const override;
  bool has_lipschitz_constant() const override { return has_lipschitz_constant_; }
  double bound_coordinate_sum(std::size_t player) const override;

 private:
  void draw_gaps(std::uint64_t first, std::size_t count, std::span<double> gaps) const override;
  // Simulates `count` runs from `first`, interleaved. For run first + i, calls on_round(i, round,
  // plays, offsets) after each round, with the offsets of the two losses, and on_curve_round(i,
  // point, x, y) at each of get_curve_rounds().
  template <typename OnRound, typename OnCurveRound>
  void play(std::uint64_t first, std::size_t count, const OnRound& on_round,
            const OnCurveRound& on_curve_round) const;

  std::array<LossRows, 2> rows_;    // keyed by the opponent's play
  double tie_resolution_cost_ = 0;  // per run
  bool has_lipschitz_constant_;
};

EnumeratedSelfPlay::EnumeratedSelfPlay(const Game& game, std::array<Strategy, 2> players,
                                       bool with_lipschitz)
    : SelfPlay(std::move(players)),
      rows_{make_player_rows(game, 0), make_player_rows(game, 1)},
      has_lipschitz_constant_(with_lipschitz || (random() && is_lipschitz_constant_cheap(game))) {
  for (std::size_t player = 0; player < 2; ++player) {
    const LossRows& rows = rows_[player];
    const auto slopes = has_lipschitz_constant_ ? std::make_unique<RepeatedLipschitz>(
                                                      strategies_[player].domain(), rows.keys())
                                                : nullptr;
    const RowConstants& round = constants_[player] =
        compute_row_constants(rows, 0, rows.keys(), slopes.get());

    rounding_bound_ += bound_loss_sum_error(game.rounds, round.centred_magnitude);
  }
  if (std::ranges::any_of(strategies_, &Strategy::has_default_eta)) {
    const std::array loss_ranges =
        compute_game_ranges({&strategies_[0].domain(), &strategies_[1].domain()}, rows_,
                            game.rounds, {constants_[0].range.upper, constants_[1].range.upper});
    for (std::size_t player = 0; player < 2; ++player) {
      if (!strategies_[player].has_default_eta()) continue;
      strategies_[player].scale_default_eta(kEtaFactor, loss_ranges[player],
                                            rows_[player].get_exact().get_bound);
    }
  }
  if (!random() || !strategies_[0].has_frequent_ties()) return;
  play(
      kFirstPilotDraw, 1, [](auto&&...) {},
      [&](std::size_t, std::size_t, const Learner& x, const Learner& y) {
        tie_resolution_cost_ = x.tie_resolution_work() + y.tie_resolution_work();
      });
}

template <typename OnRound, typename OnCurveRound>
void EnumeratedSelfPlay::play(std::uint64_t first, std::size_t count, const OnRound& on_round,
                              const OnCurveRound& on_curve_round) const {
  std::vector<std::array<Learner, 2>> runs;
  runs.reserve(count);
  for (std::uint64_t run = first; run < first + count; ++run) {
    runs.push_back(
        {Learner(strategies_[0], rows_[0], run), Learner(strategies_[1], rows_[1], run)});
  }
  Phase phase("playing rounds");
  std::size_t round = 1;
  for (std::size_t point = 0; point < curve_rounds_.size(); ++point) {
    for (const std::size_t end_round = curve_rounds_[point]; round <= end_round; ++round) {
      phase.set_progress(round - 1, curve_rounds_.back());
      for (std::size_t i = 0; i < count; ++i) {
        auto& [x, y] = runs[i];
        const std::array plays = {x.play(), y.play()};
        on_round(i, round, plays,
                 std::array{x.observe(plays[1]).offset, y.observe(plays[0]).offset});
      }
    }
    for (std::size_t i = 0; i < count; ++i) on_curve_round(i, point, runs[i][0], runs[i][1]);
  }
}

Equilibrium EnumeratedSelfPlay::equilibrium(std::uint64_t run) const {
  Equilibrium result;
  result.run = run;
  std::array play_counts = {std::vector<double>(rows_[0].points()),
                            std::vector<double>(rows_[1].points())};
  std::array<Expansion, 2> offset_sums;
  play(
      run, 1,
      [&](std::size_t, std::size_t round, std::array<PointIndex, 2> plays,
          std::array<double, 2> offsets) {
        for (std::size_t player = 0; player < 2; ++player) offset_sums[player].add(offsets[player]);
        ++play_counts[0][plays[0]];
        ++play_counts[1][plays[1]];
        if (round + Equilibrium::kLastPlayCount > curve_rounds_.back())
          result.last_plays.push_back(plays);
      },
      [&](std::size_t, std::size_t point, Learner& x, Learner& y) {
        const Interval count = Interval::point(static_cast<double>(curve_rounds_[point]));
        const Expansion lower = compute_best_response_loss(x, offset_sums[0]);
        Expansion upper;
        upper.subtract(compute_best_response_loss(y, offset_sums[1]));
        const double error = rows_[0].get_exact().get_bound().error;
        result.values.push_back(
            widen({(lower.enclosure() / count).lower, (upper.enclosure() / count).upper}, error));
        upper.subtract(lower);
        result.gaps.push_back(widen(upper.enclosure() / count, 2 * error));
      });
  for (std::size_t player = 0; player < 2; ++player)
    result.strategies[player] = make_listed_strategy(player, std::move(play_counts[player]));
  return result;
}

void EnumeratedSelfPlay::draw_gaps(std::uint64_t first, std::size_t count,
                                   std::span<double> gaps) const {
  for (std::size_t done = 0; done < count; done += kInterleavedRuns) {
    // The game is zero-sum, so the sum of a round's two offsets is bounded in magnitude by the sum
    // of the two centred losses.
    std::array<double, kInterleavedRuns> offset_sums{};
    play(
        first + done, std::min(kInterleavedRuns, count - done),
        [&](std::size_t i, std::size_t, std::array<PointIndex, 2>, std::array<double, 2> offsets) {
          offset_sums[i] += offsets[0] + offsets[1];
        },
        [&](std::size_t i, std::size_t point, const Learner& x, const Learner& y) {
          gaps[(curve_rounds_.size() - 1 - point) * count + done + i] =
              -(x.get_min_cumulative_loss() + y.get_min_cumulative_loss() + offset_sums[i]) /
              static_cast<double>(curve_rounds_[point]);
        });
  }
}

double EnumeratedSelfPlay::bound_coordinate_sum(std::size_t player) const {
  const Strategy& strategy = strategies_[player];
  if (strategy.coordinates().empty()) return 1;
  std::vector<double> sums(strategy.domain().size());
  combine_rows(std::vector(strategy.dimension(), 1.0), strategy.coordinates().data(),
               pad_to_lanes(sums.size()), sums);
  return find_value_range(sums).upper * (1 + 1e-9);
}

double EnumeratedSelfPlay::cost() const {
  return 3000 + tie_resolution_cost_ +
         static_cast<double>(curve_rounds_.back()) *
             (strategies_[0].predict_round_cost() + rows_[0].cost() +
              strategies_[1].predict_round_cost() + rows_[1].cost());
}

}  // namespace

std::unique_ptr<SelfPlay> make_enumerated_self_play(const Game& game,
                                                    std::array<Strategy, 2> players,
                                                    bool with_lipschitz) {
  return std::make_unique<EnumeratedSelfPlay>(game, std::move(players), with_lipschitz);
}

}  // namespace ftpl
