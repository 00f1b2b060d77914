// A parsed formula (docs/formulas.md), such as the rate of a Noise.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ftpl/formula_symbols.h"
#include "ftpl/interval.h"

namespace ftpl {

// A variable's values: one per element of the result, or a single value that is broadcast.
using Argument = std::span<const double>;

struct Comparison;

namespace formula {
struct Node;
}

// Immutable, cheap to copy, and thread-safe.
class Formula {
 public:
  // `symbols` defines the order of the arguments. Throws InputError naming the column and cause.
  Formula(const std::string& text, FormulaSymbols symbols);
  // A formula without source text, whose variables have no names.
  Formula(std::vector<formula::Node> tree, std::size_t variable_count);

  const std::string& text() const;
  // Includes the variables of the open arrays that the formula uses.
  const FormulaSymbols& get_symbols() const;
  // An index that depends on a variable uses the whole array.
  bool uses(std::size_t variable) const;

  // Evaluates operations in source order. Returns NaN and infinity unchecked, for the caller to
  // report.
  void evaluate(std::span<const Argument> arguments, std::span<double> result) const;
  double evaluate(std::span<const double> arguments) const;

  // Guarantee: contains the real value for all arguments in the intervals. Where that may be
  // undefined, returns [-inf, inf], or [0, 1] if the formula is a comparison.
  Interval enclose(std::span<const Interval> arguments) const;

  // Returns the value, and writes the partial derivatives in the first gradient.size() variables.
  // At nondifferentiable points abs and hypot have derivative 0, and min and max give each tied
  // operand 1/2. Step functions have derivative 0.
  double gradient(std::span<const double> arguments, std::span<double> gradient) const;

  // The two sides, over the same variables, if the outermost operation is a comparison.
  std::optional<Comparison> comparison() const;

  // For evaluators over other number types. Comprehensions are expanded.
  const std::vector<formula::Node>& tree() const;
  // The source text of a node, as in "w[k] * w[k+1] (at k = 3)". Requires source text.
  std::string describe_node(std::size_t node) const;

 private:
  struct Program;
  std::shared_ptr<const Program> program_;
};

}  // namespace ftpl
