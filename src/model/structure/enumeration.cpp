#include "model/structure/enumeration.h"

#include <string>
#include <vector>

#include "base/error.h"
#include "base/serialization.h"
#include "io/error_context.h"
#include "model/structure/route.h"
#include "runtime/cancellation.h"

namespace ftpl {

bool try_enumeration(Problem& problem, std::optional<double> max_coordinate_count) {
  if (!problem.is_structured()) return true;
  const EnumerationSource* source = problem.structure->enumeration_source.get();
  if (source == nullptr) return false;
  if (max_coordinate_count && !has_at_most_coordinates(source->domain, *max_coordinate_count))
    return false;
  if (!source->domain.can_enumerate()) return false;
  require_enumeration(problem, "the problem");
  return true;
}

void require_enumeration(Problem& problem, std::string_view feature) {
  if (!problem.is_structured()) return;
  const std::string context = fmt::format("{} needs a list of the points", feature);
  const EnumerationSource* source = problem.structure->enumeration_source.get();
  if (source == nullptr) throw_input_error("{}, but the problem has only a structure", context);
  const Phase phase("listing the points");
  with_error_context(context, [&] { list_points(*source, problem); });
}

std::uint64_t compute_structure_digest(const StructuredProblem& problem) {
  const EnumerationSource* source = problem.enumeration_source.get();
  std::uint64_t digest =
      digest_values(problem.domain->describe(), source != nullptr ? source->domain.digest : 0);
  for (const CostFactor& factor : problem.losses->get_layout().factors())
    digest = digest_values(digest, factor.scope);
  std::vector<CostEntry> entries;
  Phase phase("hashing the problem", problem.losses->rounds());
  for (std::size_t round = 1; round <= problem.losses->rounds(); ++round, phase.advance()) {
    Cancellation::check();
    problem.losses->list_entries(round, entries);
    digest = digest_values(digest, entries);
  }
  return digest;
}

}  // namespace ftpl
