// DecisionProblem and RoundOracle for a structured problem.
#pragma once

#include <memory>

#include "oracle/decision_problem.h"

namespace ftpl {

// Requires problem.is_structured().
std::unique_ptr<DecisionProblem> make_structured_decision_problem(const Problem& problem);

}  // namespace ftpl
