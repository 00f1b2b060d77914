// Scalar, gradient, interval and array evaluation of a Tree. The contracts are those of Formula's
// methods.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "formula/formula.h"
#include "formula/tree.h"

namespace ftpl::formula {

// Evaluates a call or conditional node. values[i] is the value of each earlier node i.
inline double evaluate_operation(const Node& node, const double* values) {
  const auto [a, b, c] = node.operands;
  if (node.kind == Node::Kind::kCall) return node.function->value(values[a], values[b]);
  if (std::isnan(values[a])) return values[a];
  return values[values[a] != 0 ? b : c];
}

double evaluate_at(const Tree& tree, std::span<const double> arguments);
double differentiate(const Tree& tree, std::span<const double> arguments,
                     std::span<double> gradient);
Enclosure enclose_tree(const Tree& tree, std::span<const Interval> arguments);

// Evaluates arrays tile by tile, so that intermediate values stay in the L1 cache.
class ArrayEvaluator {
 public:
  // Keeps a reference to the tree.
  explicit ArrayEvaluator(const Tree& tree);

  void evaluate(std::span<const Argument> arguments, std::span<double> result) const;

 private:
  const Tree& tree_;
  std::vector<std::uint32_t> tile_indices_;  // per node: the tile that stores its values
  std::uint32_t tile_count_ = 0;
};

}  // namespace ftpl::formula
