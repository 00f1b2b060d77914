// Decides whether a problem's points are listed, or its structure is solved.
#pragma once

#include <memory>
#include <string_view>

#include "model/domain_definition.h"
#include "model/load.h"
#include "model/loss_definition.h"

namespace ftpl {

// What a problem is built from, by either route.
struct EnumerationSource {
  DomainDefinition domain;
  std::shared_ptr<const LossDefinition> losses;
};

// Sets problem.domain and problem.losses, or else problem.structure. Throws InputError, with both
// causes, if the points do not fit and the structure does not admit the losses.
void build_by_route(EnumerationSource source, Route route, Problem& problem);

// Whether the number of points times the dimension is at most `max_coordinate_count`.
bool has_at_most_coordinates(const DomainDefinition& domain, double max_coordinate_count);

// Sets problem.domain and problem.losses. Throws InputError if the points do not fit.
void list_points(const EnumerationSource& source, Problem& problem);

// Lists the points. `reason` says why, in a clause that follows "because" in any error message.
Domain enumerate_because(const DomainDefinition& domain, std::string_view reason);

}  // namespace ftpl
