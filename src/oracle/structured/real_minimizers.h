// Minimizes costs that may be irrational over a SolutionSet, whose own arithmetic is in integers.
#pragma once

#include <expected>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

struct StructuredMinimizers {
  std::unique_ptr<const SolutionSet> solutions;
  // If false, irrational scores could not be compared, and `solutions` contains every minimizer
  // and possibly other points.
  bool is_decided = true;
};

struct ScaledIntegers {
  std::vector<Integer> numerators;
  Integer denominator;
};

// Writes ExactReal::to_rational of each value over the least common denominator.
ScaledIntegers scale_to_integers(std::span<const ExactReal> values);

// The minimizers over the whole domain of `costs`, which has the layout of the problem's losses.
StructuredMinimizers find_real_minimizers(const StructuredProblem& problem,
                                          std::span<const ExactReal> costs);

// SolutionSet::keep_minimizers for real costs.
std::expected<StructuredMinimizers, NotApplicable> keep_real_minimizers(
    const StructuredDomain& domain, const SolutionSet& solutions, const CostLayout& layout,
    std::span<const ExactReal> costs);

}  // namespace ftpl
