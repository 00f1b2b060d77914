// A formula in the per-draw variables, bound to one round: its constants are replaced by their
// exact values, and interval arithmetic gives its range.
//
// Guarantee: a comparison takes the branch of exact arithmetic, or else the value is NaN. A
// floating-point filter decides most values. Where only the enclosure of a loss or a move is known,
// equal doubles count as equal numbers.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "claims/language/draw_batch.h"
#include "claims/language/draw_space.h"
#include "claims/language/tree_rewriting.h"

namespace ftpl {

inline bool depends_on_coordinate(const DrawVariable& variable) {
  return variable.indices.size() > 1 || variable.quantity >= DrawQuantity::kIndex;
}

inline bool is_shifted_variable(const DrawVariable& variable) {
  return variable.site == NoiseSite::kShifted;
}

// Immutable and thread-safe.
class DrawFunction {
 public:
  // `tree` is numbered as a formula of a CompiledInequality with these `variables`. `space` must
  // outlive this object.
  DrawFunction(const formula::Tree& tree, std::span<const DrawVariable> variables,
               const DrawSpace& space);

  // Its variables are get_variables(), each of which it uses.
  const Formula& get_formula() const { return formula_; }
  std::span<const DrawVariable> get_variables() const { return variables_; }
  // Whether it has a variable that depends on k.
  bool is_per_coordinate() const { return output_count_ > 1; }
  std::size_t get_output_count() const { return output_count_; }
  // False if a part without per-draw variables has no finite value.
  bool has_finite_constants() const { return has_finite_constants_; }

  // Contains the exact value of every draw. Empty if that may be undefined.
  const std::optional<Interval>& get_range(std::size_t k) const {
    return ranges_[is_per_coordinate() ? k : 0];
  }
  // Why get_range(k) is empty or unbounded.
  std::string explain_missing_range(std::size_t k) const;
  // Bounds the mean absolute difference between a computed value and the exact one, if the ranges
  // are bounded. For a function without noise variables, it bounds every difference.
  double get_error() const { return mean_error_; }
  // A common denominator of the exact values, or 0 if none is known.
  double get_denominator() const { return node_bounds_.back().denominator; }
  // The direction in the shifted variables if they are coordinates of exact leaders, and so at
  // least their unshifted values. Otherwise 0.
  int get_shift_direction() const { return shift_direction_; }

  // Writes coordinate k of draw i to values[k * draws + i], for k below get_output_count().
  void evaluate(DrawBatch& batch, std::span<double> values) const;
  // The value at coordinate `k` for one value of each variable.
  double evaluate_point(std::size_t k, std::vector<double> arguments) const;
  // For a function of one variable. Replaces each of `values` by the function's value.
  void transform(std::span<double> values) const;

 private:
  formula::Tree bind_constants(const formula::Tree& tree, std::span<const DrawVariable> variables);
  void compute_ranges();
  void narrow_ranges();
  double bound_mean_error() const;
  // `get_coordinate` gives the k of an element. Returns the work done.
  double evaluate_columns(std::span<const std::span<double>> columns,
                          const std::function<std::size_t(std::size_t)>& get_coordinate,
                          std::span<double> values) const;
  double evaluate_exactly(std::size_t k, std::span<const double> arguments) const;
  int find_direction(const formula::VariableFilter& is_selected) const;
  void evaluate_block(DrawBatch& batch, std::size_t first_k, std::span<double> values) const;
  void apply_shift(DrawBatch& batch, std::size_t first_k,
                   std::span<const std::span<double>> columns, std::span<double> values) const;

  const DrawSpace& space_;
  std::vector<DrawVariable> variables_;
  bool has_finite_constants_ = true;
  Formula formula_;
  std::size_t output_count_ = 1;
  std::vector<RoundingBound> variable_bounds_;  // over all k
  std::vector<RoundingBound> node_bounds_;
  std::vector<std::optional<Interval>> ranges_;
  double error_ = 0;  // of any one value
  double mean_error_ = 0;
  int shift_direction_ = 0;
  bool has_coarse_branches_ = false;  // the doubles of a variable are too inaccurate to decide one
  std::optional<Formula> filter_;
};

}  // namespace ftpl
