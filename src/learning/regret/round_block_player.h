// Simulates runs against oblivious losses, one RoundBlock at a time. Every regret term is computed
// as a sum over the changes of minimizer.
//
// With fresh noise, w_t has the same distribution as with shared noise and is independent of
// w_(t+1). A draw therefore simulates two shared noise vectors: each gives the regret, and the
// distance from w_t of one to w_(t+1) of the other gives the movement.
#pragma once

#include <array>
#include <optional>

#include "learning/floating_point_tie_filter.h"
#include "learning/regret/round_block.h"
#include "learning/trajectory.h"

namespace ftpl {

// The accumulated state of one shared noise vector.
struct NoisePath {
  RegretTerms<double> sums;        // `regret` is the cumulative loss
  std::optional<PointIndex> best;  // the point of sums.penalty
  double margin = 0;               // bounds |Z . w|, for the error margin
  PointIndex first_play = 0;
  std::optional<PointIndex> play;
};

// The best point in hindsight at a curve round.
struct BlockCurvePoint {
  std::size_t round = 0;
  PointIndex best = 0;
  double best_loss = 0;
};

// The tied set in the round of `objective`, in exact arithmetic. `points` must contain it.
std::vector<PointIndex> find_exact_tied_set(const Strategy& strategy,
                                            const CumulativeObjective& objective,
                                            std::span<const double> sigma,
                                            std::span<const PointIndex> points);

// Finds plays in exact arithmetic. The exact sums are computed lazily; blocks must be passed in
// ascending order of rounds.
class ExactFallbackSolver {
 public:
  ExactFallbackSolver(const Strategy& strategy, const Losses& losses)
      : strategy_(strategy), losses_(losses) {}

  // The tied set of `round`, which `points` must contain. Increments `work`.
  std::vector<PointIndex> find_tied_set(const RoundBlock& block, std::size_t round,
                                        std::span<const double> sigma,
                                        std::span<const PointIndex> points, double& work);

 private:
  const Strategy& strategy_;
  const Losses& losses_;
  std::optional<CumulativeObjective> start_;
  std::optional<CumulativeObjective> cursor_;
};

// The paths of consecutive draws. All process a block before the next one, for cache locality.
class RoundBlockPlayer {
 public:
  RoundBlockPlayer(const Strategy& strategy, const Losses& losses, std::uint64_t first,
                   std::size_t count);

  // Adds the terms of draw i at each point p of `curve` that lies in `block` to
  // terms[p * stride + i]. Returns the work.
  double process_block(const RoundBlock& block, std::span<const BlockCurvePoint> curve,
                       std::span<RegretTerms<double>> terms, std::size_t stride);
  PointIndex first_play(std::size_t draw) const {
    return paths_[draw * paths_per_draw_].first_play;
  }

 private:
  // Fills `sequence` with the plays of path `index`. Returns the work.
  double find_plays(const RoundBlock& block, std::size_t index, MinimizerSequence& sequence);
  // Sets `near_points_` to the points within `margin` of the least score at `play`, and their
  // objectives in `objectives_`.
  void gather_near_points(const RoundBlock& block, const MinimizerSequence& sequence,
                          std::size_t play, double margin);

  const Strategy& strategy_;
  std::size_t d_;
  std::size_t paths_per_draw_;
  std::uint64_t first_path_;
  std::vector<NoisePath> paths_;
  std::vector<double> z_;
  std::array<MinimizerSequence, 2> sequences_;
  std::optional<double> input_error_;  // bound_scaled_input_error()
  ExactFallbackSolver fallback_solver_;
  // Scratch space for ambiguous plays.
  FloatingPointTieFilter tie_filter_;
  std::vector<double> sigma_;
  std::vector<double> root_scores_;
  std::vector<PointIndex> near_points_;
  std::vector<double> objectives_;  // by point
};

}  // namespace ftpl
