// Turns a conditional estimate X of the l1 length into one of any h (see move_ratio.h).
//
// X is a sum of terms, each the probability of an interval of one Z_k times |Delta_k| there. The
// estimator picks a term with probability proportional to it, and redraws Z_k in its interval. With
// the leaders at that noise, X times their ratio h / ||Delta||_1 is unbiased.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/noise/joint_noise.h"
#include "montecarlo/random_stream.h"
#include "stability/conditional/move_ratio.h"

namespace ftpl {

class StructuredMoveFinder;

// The resampling of one draw.
struct LineDraw {
  double term_uniform = 0;  // independent uniform variates
  double position_uniform = 0;
  // The caller sets these. Without a coordinate, the noise is kept.
  std::optional<std::size_t> coordinate{};
  double tail = 0;                     // of the new Z_k, given the other coordinates
  Interval side{-HUGE_VAL, HUGE_VAL};  // contains the new Z_k
  // LineResampler::solve sets these.
  double value = 0;  // h
  double ratio = 0;
};

// Returns the first index at which the cumulative sum of the nonnegative `weights` exceeds
// `target`, or else that of the last positive weight. Empty if all are 0.
std::optional<std::size_t> select_weighted_index(std::span<const double> weights, double target);

// Immutable and thread-safe. The context must outlive it.
class LineResampler {
 public:
  LineResampler(std::shared_ptr<const MoveRatio> ratio, RoundContext& context);

  const MoveRatio& get_ratio() const { return *ratio_; }
  // Returns draws [first, first + count) with their uniform variates.
  std::vector<LineDraw> make_draws(std::uint64_t first, std::size_t count) const;
  // Solves both rounds at each row of `noise`, with one coordinate redrawn. Returns the work done.
  double solve(std::uint64_t first, std::span<const double> noise, std::span<LineDraw> draws) const;

 private:
  void redraw_coordinates(std::span<const LineDraw> draws, std::span<double> noise) const;
  // Writes the measure and the l1 length of each row's move, unless they are 0. Returns the work.
  double measure_moves(std::uint64_t first, std::span<const double> noise, std::span<double> moves,
                       std::span<double> l1_lengths) const;

  std::shared_ptr<const MoveRatio> ratio_;
  const RoundSolver& solver_;
  std::shared_ptr<const StructuredMoveFinder> move_finder_;  // null unless structured
  JointNoise noise_;
  RandomStream stream_;
};

// Null where make_move_ratio is.
std::shared_ptr<const LineResampler> make_line_resampler(RoundContext& context);

}  // namespace ftpl
