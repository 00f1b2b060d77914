#include "model/structure/formula/formula_structure.h"

#include <fmt/format.h>

#include <utility>

#include "model/structure/formula/term_losses.h"

namespace ftpl {

std::expected<StructuredProblem, NotApplicable> make_formula_structure(
    std::shared_ptr<const LossFormula> loss, std::shared_ptr<const StructuredDomain> domain) {
  const std::size_t dimension = loss->dimension;
  for (std::size_t k = 0; k < dimension; ++k) {
    if (!loss->formula.uses(loss->get_first_previous_variable() + k)) continue;
    return std::unexpected(NotApplicable{
        fmt::format("the loss depends on prev{}, the learner's previous play", k + 1)});
  }
  auto groups =
      split_into_terms(loss->formula, [&](std::size_t variable) { return variable < dimension; });
  if (!groups) return std::unexpected(std::move(groups.error()));
  auto terms = std::make_unique<FormulaTerms>(TermInputs(std::move(loss), domain));
  for (TermGroup& group : *groups) terms->groups.emplace_back(terms->inputs, std::move(group));
  auto layout = TermLayout::build(terms->inputs, terms->groups);
  if (!layout) return std::unexpected(std::move(layout.error()));
  auto solver = domain->make_solver(layout->get_cost_layout());
  if (!solver) {
    return std::unexpected(NotApplicable{fmt::format(
        "the term {} {}", layout->describe_factor(solver.error().factor), solver.error().reason)});
  }
  StructuredProblem problem;
  problem.solver = std::move(*solver);
  problem.losses =
      std::make_shared<TermLosses>(domain, problem.solver, std::move(terms), std::move(*layout));
  problem.domain = std::move(domain);
  return problem;
}

}  // namespace ftpl
