#include "model/structure/formula/term_inputs.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/limits.h"
#include "formula/exact.h"
#include "model/structure/formula/term_evaluator.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

double round_exact_index(const ExactReal& index) {
  if (const auto integer = formula::find_exact_integer(index)) return *integer;
  if (!std::isfinite(index.enclose().width())) return NAN;
  const double rounded = index.to_double();
  return rounded == std::floor(rounded) ? std::nextafter(rounded, HUGE_VAL) : rounded;
}

}  // namespace

TermInputs::TermInputs(std::shared_ptr<const LossFormula> loss,
                       std::shared_ptr<const StructuredDomain> domain)
    : loss_(std::move(loss)), domain_(std::move(domain)), tree_(loss_->formula.tree()) {
  const auto element_count =
      std::ranges::count(tree_, formula::Node::Kind::kElement, &formula::Node::kind);
  if (element_count == 0) return;
  require_memory(8.0 * static_cast<double>(element_count) * static_cast<double>(loss_->rounds),
                 loss_->source_location + ": holding the indices of every round");
  // An element inside an index precedes the element that it indexes.
  for (formula::NodeIndex node = 0; node < tree_.size(); ++node) {
    if (tree_[node].kind == formula::Node::Kind::kElement)
      indices_.emplace(node, evaluate_index(tree_[node].operands[0]));
  }
}

std::vector<double> TermInputs::evaluate_index(formula::NodeIndex root) const {
  const TermEvaluator evaluator(*this, make_subtree_term(loss_->formula, root));
  const bool is_exact = evaluator.bound_value(evaluator.bound_slots({1, loss_->rounds})).error == 0;
  TermBatch batch;
  evaluator.clear_batch(batch);
  evaluator.append_element(0, 0, {}, batch);
  std::vector<double> indices(loss_->rounds);
  parallel_for_chunks(indices.size(), 1U << 14U, [&](std::size_t first, std::size_t count) {
    TermWorkspace workspace;
    for (std::size_t row = first; row < first + count; ++row) {
      if (is_exact) evaluator.evaluate(batch, row + 1, workspace);
      indices[row] = is_exact ? workspace.values[0]
                              : round_exact_index(evaluator.evaluate_exactly(batch, 0, row + 1));
    }
  });
  return indices;
}

std::optional<std::size_t> TermInputs::find_variable(formula::NodeIndex leaf,
                                                     std::size_t round) const {
  const formula::Node& node = tree_[leaf];
  if (node.kind == formula::Node::Kind::kVariable) return node.variable;
  const auto offset = formula::find_element_offset(indices_.at(leaf)[round - 1], node.array_size);
  return offset ? std::optional(node.variable + *offset) : std::nullopt;
}

std::string TermInputs::describe_invalid_index(formula::NodeIndex element,
                                               std::size_t round) const {
  return formula::describe_invalid_index(loss_->formula.describe_node(element),
                                         ExactReal(indices_.at(element)[round - 1]),
                                         tree_[element].array_size);
}

}  // namespace ftpl
