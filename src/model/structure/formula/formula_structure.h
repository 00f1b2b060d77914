// The losses of a formula as cost vectors of a structured domain.
#pragma once

#include <expected>
#include <memory>

#include "base/not_applicable.h"
#include "model/losses/loss_formula.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

// As LossDefinition::make_structure. It evaluates no term: the losses do so on first use. A term
// may be undefined at a level that its coordinate takes at no point of the domain.
std::expected<StructuredProblem, NotApplicable> make_formula_structure(
    std::shared_ptr<const LossFormula> loss, std::shared_ptr<const StructuredDomain> domain);

}  // namespace ftpl
