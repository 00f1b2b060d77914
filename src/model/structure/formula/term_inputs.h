// What the terms of a loss formula read: the round variables, the domain's axes, and the variable
// that each element, such as w[item], denotes in each round.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "combinatorial/structured_domain.h"
#include "formula/tree.h"
#include "model/losses/loss_formula.h"

namespace ftpl {

// Immutable and thread-safe.
class TermInputs {
 public:
  // Evaluates every index that varies, in every round. No index may depend on a coordinate.
  TermInputs(std::shared_ptr<const LossFormula> loss,
             std::shared_ptr<const StructuredDomain> domain);

  const LossFormula& get_loss() const { return *loss_; }
  const StructuredDomain& get_domain() const { return *domain_; }
  const formula::Node& get_node(formula::NodeIndex node) const { return tree_[node]; }

  // The variable that a variable node or an element denotes. Empty if the index is invalid.
  std::optional<std::size_t> find_variable(formula::NodeIndex leaf, std::size_t round) const;
  // For an element whose index is invalid in `round`.
  std::string describe_invalid_index(formula::NodeIndex element, std::size_t round) const;

 private:
  std::vector<double> evaluate_index(formula::NodeIndex root) const;

  std::shared_ptr<const LossFormula> loss_;
  std::shared_ptr<const StructuredDomain> domain_;
  const formula::Tree& tree_;
  // Per element and round. A value is an integer only if the exact index is that integer.
  std::unordered_map<formula::NodeIndex, std::vector<double>> indices_;
};

}  // namespace ftpl
