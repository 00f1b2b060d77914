// The [losses] section with its tables read, before it is bound to a domain.
#pragma once

#include <expected>
#include <memory>

#include "base/not_applicable.h"
#include "model/domain/domain.h"
#include "model/losses/losses.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

// Immutable and thread-safe. It keeps no reference to the ConfigNode that it was read from.
class LossDefinition {
 public:
  using StructureResult = std::expected<StructuredProblem, NotApplicable>;

  virtual ~LossDefinition() = default;
  virtual std::shared_ptr<const Losses> make_losses(std::shared_ptr<const Domain> domain) const = 0;
  // Sets `domain`, `losses` and `solver` of the result. The reason for a refusal is a clause, as in
  // "the term w1 * w2 couples 2 edges of a path".
  virtual StructureResult make_structure(std::shared_ptr<const StructuredDomain> domain) const = 0;
};

}  // namespace ftpl
