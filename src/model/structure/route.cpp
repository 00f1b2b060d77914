#include "model/structure/route.h"

#include <cmath>

#include "base/error.h"
#include "model/structure/enumeration.h"

namespace ftpl {
namespace {

// The points are listed up to this product of points and dimension, if the dimension is one in
// which stratified sampling is effective.
constexpr double kSmallCoordinateCount = 1 << 20;
// Up to this dimension, stratified sampling and exact integration are faster than any structure.
constexpr std::size_t kMaxLowDimension = 4;
// The estimators on a list of points prune most of it. So the structure is preferred only if a scan
// of all coordinates of all points costs this many times the work of a structured query.
constexpr double kMinStructureSaving = 64;

bool is_small(const DomainDefinition& domain) {
  const auto dimension = static_cast<double>(domain.dimension);
  if (domain.dimension == 1) return true;
  if (domain.dimension <= kMaxLowDimension)
    return has_at_most_coordinates(domain, kModerateCoordinateCount);
  if (!has_at_most_coordinates(domain, kSmallCoordinateCount)) return false;
  // At most d points are usually the unit vectors, which have a listed estimator of their own.
  return domain.dimension <= kMaxStratifiedDimension ||
         has_at_most_coordinates(domain, dimension * dimension);
}

void set_points(Domain domain, const LossDefinition& losses, Problem& problem) {
  auto points = std::make_shared<const Domain>(std::move(domain));
  problem.losses = losses.make_losses(points);
  problem.domain = std::move(points);
}

}  // namespace

bool has_at_most_coordinates(const DomainDefinition& domain, double max_coordinate_count) {
  const double max_count = max_coordinate_count / static_cast<double>(domain.dimension);
  return domain.count_points(max_count).value_or(HUGE_VAL) <= max_count;
}

void list_points(const EnumerationSource& source, Problem& problem) {
  set_points(source.domain.enumerate(), *source.losses, problem);
}

Domain enumerate_because(const DomainDefinition& domain, std::string_view reason) try {
  return domain.enumerate();
} catch (const InputError& error) {
  if (!domain.make_structure || domain.can_enumerate()) throw;
  throw_input_error("{}. The points must be listed, because {}", error.message(), reason);
}

void build_by_route(EnumerationSource source, Route route, Problem& problem) {
  const DomainDefinition& domain = source.domain;
  const LossDefinition& losses = *source.losses;
  if (!domain.make_structure || (route != Route::kStructured && is_small(domain))) {
    return list_points(source, problem);
  }
  // An approximate oracle is defined on a list of points.
  if (route == Route::kAutomatic && !problem.oracle.exact()) route = Route::kEnumerated;
  if (route == Route::kEnumerated && domain.can_enumerate()) return list_points(source, problem);

  auto structure = losses.make_structure(domain.make_structure());
  if (!structure)
    return set_points(enumerate_because(domain, structure.error().reason), losses, problem);
  const double query_work = structure->solver->predict_query_work();
  if (route == Route::kAutomatic &&
      has_at_most_coordinates(domain, kMinStructureSaving * query_work) && domain.can_enumerate()) {
    return list_points(source, problem);
  }
  structure->enumeration_source = std::make_shared<EnumerationSource>(std::move(source));
  problem.structure = std::make_shared<StructuredProblem>(std::move(*structure));
}

}  // namespace ftpl
