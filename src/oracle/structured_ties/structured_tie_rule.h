// Applies a tie rule to the minimizers on a structured domain. It selects the same point as TieRule
// does on the listed domain. Only a uniform order may differ, on more than kMaxListedForUniform
// tied points.
#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"
#include "combinatorial/structured_domain.h"
#include "oracle/ties/tie_rule_spec.h"

namespace ftpl {

// As TieContext.
struct StructuredTieContext {
  std::size_t round = 0;
  std::span<const Level> previous{};  // empty in round 1
  double random = 0;
};

// The member with the lowest point index.
Solution get_first_solution(const StructuredDomain& domain, const SolutionSet& solutions);
// As SolutionSet::list_solutions, in increasing order of point index.
std::optional<std::vector<Solution>> list_by_index(const StructuredDomain& domain,
                                                   const SolutionSet& solutions,
                                                   std::size_t max_count);

// Immutable and thread-safe. The domain must outlive it.
class StructuredTieRule : public TieRuleSpec {
 public:
  static constexpr std::size_t kMaxListedForUniform = 32;

  // `spec` must not be a callable.
  StructuredTieRule(TieRuleSpec spec, const StructuredDomain& domain);

  // Requires !selects_pairs(). Fails where the rule is intractable on `tied`.
  std::expected<Solution, NotApplicable> try_pick(const SolutionSet& tied,
                                                  const StructuredTieContext& context) const;
  // As try_pick, but calls `refuse` on failure.
  Solution pick(const SolutionSet& tied, const StructuredTieContext& context) const;

 private:
  class FormulaCriterion;

  SolutionSet::Result keep_nearest(const SolutionSet& tied, std::span<const Level> previous) const;
  std::expected<Solution, NotApplicable> select_by_order(const SolutionSet& points,
                                                         double random) const;

  const StructuredDomain* domain_;
  std::vector<ExactReal> steps_;        // of each axis, up to a common factor
  std::vector<Integer> integer_steps_;  // likewise; empty if a ratio of steps is irrational
  std::shared_ptr<const FormulaCriterion> formula_criterion_;
};

}  // namespace ftpl
