// For a structured round and a noise vector, the probability that each level of each coordinate is
// reached in rounds t and t + 1, given the noise of the other coordinates: the survival function at
// the breakpoint. A column is one such step of one coordinate; see BreakpointColumn.
//
// The noise is clamped to a box, in which the solver may drop levels. Bounds are in units of a
// coordinate's conditional scale, in which its distribution is JointNoise::get_base().
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/parametric_solver.h"
#include "model/noise/joint_noise.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// Bounds that hold for every noise vector. p and q are the column's two probabilities.
struct ColumnBounds {
  double max_decrease = 0;             // of p - q
  double max_increase = 0;             // of q - p
  double max_relative_difference = 0;  // of |p - q| / max(p, q)
  double max_density = 0;              // of Z, at the breakpoints
  double breakpoint_error = 0;         // against the input as typed
};

struct ReachedColumns {
  std::vector<std::size_t> row_ends;  // per draw, the end of its part of `columns`
  std::vector<std::size_t> columns;
  std::vector<double> tails;  // two for each entry of `columns`: of round t and of round t + 1
};

// Immutable and thread-safe. The round must outlive it.
class BreakpointTails {
 public:
  // Each coordinate of the noise is clamped with probability at most 2 * `tail_probability`.
  // That is raised for heavy tails, if rounding errors would otherwise dominate.
  BreakpointTails(const StructuredRound& round, JointNoise noise, Rates rates,
                  double tail_probability);
  BreakpointTails(const BreakpointTails&) = delete;
  BreakpointTails& operator=(const BreakpointTails&) = delete;

  // False if the scaled costs are too large for the rounding-error bounds. Nothing else may then be
  // called.
  bool is_bounded() const { return solver_ != nullptr; }
  std::span<const BreakpointColumn> get_columns() const { return solver_->get_columns(); }
  std::span<const ColumnBounds> get_bounds() const { return bounds_; }
  std::span<const double> get_steps() const { return steps_; }
  // Whether column k is the only one of coordinate k, for every k.
  bool has_one_column_per_coordinate() const { return is_identity_; }
  // Bounds the probability that some coordinate is clamped, plus that of one column's own tails.
  double get_clamp_probability() const { return clamp_probability_; }
  // The cost vector of round t + 1 minus that of round t, in bonus units.
  std::vector<double> get_cost_change() const;
  // The distance in Z that corresponds to one unit of a column's bonus.
  double get_noise_scale(std::size_t column) const { return to_noise_.scale[column]; }
  // Bounds density / survival within the box; may be infinite.
  double get_max_hazard() const { return max_hazard_; }

  // For n rows of `noise`: writes the probabilities of all columns, those of round t to rows [0, n)
  // of
  // `tails` and those of round t + 1 to rows [n, 2 n). Returns the work done.
  double evaluate_all(std::span<const double> noise, std::span<double> tails) const;
  // The same for only the columns that a leader of either round reaches.
  double evaluate_reached(std::span<const double> noise, ReachedColumns& reached) const;

 private:
  // The arguments of clamp_and_scale.
  struct ClampedScaling {
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<double> scale;

    void append(Interval range, double factor);
    void apply(const double* in, double* out) const;
  };

  double find_breakpoints(std::span<const double> noise, std::span<double> bonuses,
                          std::span<double> breakpoints) const;
  // Per coordinate, contains a breakpoint of round t + 1 minus that of round t.
  std::vector<Interval> bound_shifts(const StructuredProblem& problem) const;
  void set_bounds(const StructuredProblem& problem, double error);
  // The conditional shift of each element of `noise`, in units of its conditional scale. Empty if
  // the coordinates are independent.
  std::vector<double> compute_standard_shifts(std::span<const double> noise) const;

  JointNoise noise_;
  const ContinuousDistribution& distribution_;  // noise_.get_base()
  std::array<std::vector<double>, 2> costs_;    // times eta
  std::vector<double> steps_;

  double clamp_probability_ = 0;
  double max_hazard_ = 0;
  std::unique_ptr<const ParametricSolver> solver_;
  std::vector<ColumnBounds> bounds_;
  bool is_identity_ = false;
  ClampedScaling to_bonus_;  // per coordinate
  ClampedScaling to_noise_;  // per column
};

}  // namespace ftpl
