// Evaluates a formula on doubles that represent exact numbers, such that comparisons and step
// functions take the branch of exact arithmetic: 0.1 + 0.2 <= 0.3 is true.
//
// As in robust geometric predicates, a floating-point filter decides wherever its error bound
// allows. An operand with a known denominator is first rounded to the nearest multiple of its
// reciprocal. For any other operand within its error of a discontinuity, the element is evaluated
// exactly. Where a singularity makes the error unbounded, it is assumed to be below 2^-24.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formula/evaluation.h"
#include "formula/formula.h"
#include "formula/rounding_bound.h"

namespace ftpl {

// Maps a variable's doubles to the exact numbers that they represent. Neither function is called
// for an unused variable.
struct ExactVariable {
  std::function<RoundingBound()> get_bound;  // over all of its values
  std::function<ExactReal(double value)> to_exact;
};

// A variable that takes the integers from `first` to `last`.
ExactVariable describe_integers(double first, double last);

// Thread-safe.
class RobustFormula {
 public:
  // `exact_variables` has an entry for each variable of the formula.
  RobustFormula(Formula formula, std::vector<ExactVariable> exact_variables);
  RobustFormula(const RobustFormula&) = delete;
  RobustFormula& operator=(const RobustFormula&) = delete;

  const Formula& get_formula() const { return formula_; }

  // As Formula::evaluate, but a value that only rounding makes undefined is repaired. Returns the
  // index of the first value that is not finite, or the size of `result`.
  std::size_t evaluate(std::span<const Argument> arguments, std::span<double> result) const;
  // The same where a double does not identify its exact number: `evaluate_element` gives the exact
  // result at an index, and no `to_exact` is called.
  std::size_t evaluate(std::span<const Argument> arguments, std::span<double> result,
                       const std::function<ExactReal(std::size_t index)>& evaluate_element) const;
  // As Formula::gradient. A branch that only exact arithmetic could decide is that of the doubles.
  double differentiate(std::span<const double> arguments, std::span<double> gradient) const;
  ExactReal evaluate_exactly(std::span<const double> arguments) const;
  // Describes the invalid index that makes the result undefined, if there is one.
  std::optional<std::string> find_invalid_index(std::span<const double> arguments) const;
  // The result's bound where `get_bound` gives each used variable's.
  RoundingBound bound_result(const std::function<RoundingBound(std::size_t)>& get_bound) const;
  // The same over all values of the variables.
  RoundingBound bound_result() const;

  // Whether `evaluate` has compared irrational numbers whose enclosures overlap. It then took the
  // floating-point branch.
  bool has_undecided_branch() const { return has_undecided_branch_; }

 private:
  std::vector<RoundingBound> analyze(
      const std::function<RoundingBound(std::size_t)>& get_bound) const;
  std::vector<ExactReal> to_exact_arguments(std::span<const double> arguments) const;
  std::vector<double> get_element(std::span<const Argument> arguments, std::size_t index) const;
  double resolve_element(std::span<const Argument> arguments, std::size_t index,
                         const ExactReal& exact) const;

  std::uint64_t id_ = 0;  // distinct for each object
  Formula formula_;
  std::vector<ExactVariable> exact_variables_;
  formula::Tree filter_tree_;  // NaN near a discontinuity; empty if no filter is needed
  std::optional<formula::ArrayEvaluator> filter_;
  mutable std::atomic<bool> has_undecided_branch_ = false;
};

}  // namespace ftpl
