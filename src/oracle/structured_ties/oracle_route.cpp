#include "oracle/structured_ties/oracle_route.h"

#include "combinatorial/solution_set.h"
#include "model/structure/enumeration.h"
#include "model/structure/structured_problem.h"
#include "oracle/structured/listed_solutions.h"
#include "oracle/structured_ties/separable_tie_formula.h"
#include "oracle/ties/tie_rule_spec.h"

namespace ftpl {

void enumerate_for_oracle_settings(Problem& problem, bool may_tie) {
  if (!problem.is_structured()) return;
  if (!problem.oracle.exact())
    return require_enumeration(problem, "an oracle with alpha, beta or a precision");
  const TieRuleSpec rule(problem);
  if (rule.is_callable()) return require_enumeration(problem, "a tie rule that is a function");
  if (!may_tie) return;
  const StructuredProblem& structure = *problem.structure;
  const auto may_list_too_many = [&](const Formula& formula) {
    return !SeparableTieFormula(formula, *structure.domain).get_costs(1) &&
           structure.solver->get_solutions().count_solutions().count >
               get_max_listed_count(problem.get_dimension());
  };
  if (rule.selects_pairs() || rule.get_formula().transform(may_list_too_many).value_or(false))
    try_enumeration(problem);
}

}  // namespace ftpl
