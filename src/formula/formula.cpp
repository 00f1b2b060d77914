#include "formula/formula.h"

#include <algorithm>
#include <set>
#include <utility>

#include "formula/enclosures.h"
#include "formula/evaluation.h"
#include "formula/expander.h"
#include "formula/parser.h"

namespace ftpl {

namespace {

std::vector<bool> find_used_variables(const formula::Tree& tree, std::size_t variable_count) {
  std::vector<bool> is_used(variable_count);
  std::set<std::size_t> used_arrays;
  for (const formula::Node& node : tree) {
    if (node.kind == formula::Node::Kind::kVariable) is_used[node.variable] = true;
    if (node.kind == formula::Node::Kind::kElement && used_arrays.insert(node.variable).second)
      std::fill_n(is_used.begin() + node.variable, node.array_size, true);
  }
  return is_used;
}

}  // namespace

// Must not be moved, because its members refer to each other.
struct Formula::Program {
  Program(std::string source, FormulaSymbols names)
      : text(std::move(source)),
        symbols(std::move(names)),
        expanded(parse_and_expand()),
        array_evaluator(expanded.tree),
        is_variable_used(find_used_variables(expanded.tree, symbols.get_variable_count())) {}

  Program(formula::Tree tree, std::size_t variable_count)
      : expanded{.tree = std::move(tree)},
        array_evaluator(expanded.tree),
        is_variable_used(find_used_variables(expanded.tree, variable_count)) {}

  // Uses only the members that precede `expanded`.
  formula::ExpandedFormula parse_and_expand() {
    const formula::ParsedFormula parsed = formula::parse(text, symbols);
    sides = parsed.sides;
    return formula::expand_syntax_tree(text, parsed.tree, symbols);
  }

  std::string text;
  FormulaSymbols symbols;
  std::optional<formula::ComparisonSides> sides;
  formula::ExpandedFormula expanded;
  formula::ArrayEvaluator array_evaluator;
  std::vector<bool> is_variable_used;
};

Formula::Formula(const std::string& text, FormulaSymbols symbols)
    : program_(std::make_shared<const Program>(text, std::move(symbols))) {}

Formula::Formula(formula::Tree tree, std::size_t variable_count)
    : program_(std::make_shared<const Program>(std::move(tree), variable_count)) {}

const std::string& Formula::text() const { return program_->text; }

const FormulaSymbols& Formula::get_symbols() const { return program_->symbols; }

std::string Formula::describe_node(std::size_t node) const {
  return program_->expanded.source_map.describe_node(static_cast<formula::NodeIndex>(node));
}

const formula::Tree& Formula::tree() const { return program_->expanded.tree; }

bool Formula::uses(std::size_t variable) const {
  return variable < program_->is_variable_used.size() && program_->is_variable_used[variable];
}

void Formula::evaluate(std::span<const Argument> arguments, std::span<double> result) const {
  program_->array_evaluator.evaluate(arguments, result);
}

double Formula::evaluate(std::span<const double> arguments) const {
  return formula::evaluate_at(program_->expanded.tree, arguments);
}

Interval Formula::enclose(std::span<const Interval> arguments) const {
  return formula::enclose_tree(program_->expanded.tree, arguments)
      .value_or(program_->sides ? Interval{0, 1} : formula::enclosures::kReals);
}

double Formula::gradient(std::span<const double> arguments, std::span<double> gradient) const {
  return formula::differentiate(program_->expanded.tree, arguments, gradient);
}

std::optional<Comparison> Formula::comparison() const {
  const auto& sides = program_->sides;
  if (!sides) return std::nullopt;
  return Comparison{Formula(std::string(sides->left), program_->symbols),
                    Formula(std::string(sides->right), program_->symbols), sides->relation};
}

}  // namespace ftpl
