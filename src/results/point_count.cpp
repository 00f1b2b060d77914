#include "results/point_count.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "combinatorial/solution_set.h"
#include "model/structure/structured_problem.h"

namespace ftpl {
namespace {

// Grids and top-k sets have closed forms. Other counts take a dynamic program in big integers.
std::optional<SolutionCount> count_points_cheaply(const StructuredProblem& problem) {
  constexpr std::size_t kMaxCountedDimension = 100;
  const StructuredDomain& domain = *problem.domain;
  if (domain.is_full_grid()) {
    std::map<Level, unsigned> multiplicities;
    for (std::size_t k = 0; k < domain.dimension(); ++k)
      ++multiplicities[domain.get_axis(k).get_level_count()];
    Integer count = 1;
    for (const auto& [levels, exponent] : multiplicities) count *= pow(Integer(levels), exponent);
    return SolutionCount{count};
  }
  if (!domain.has_descending_indices() && domain.dimension() > kMaxCountedDimension)
    return std::nullopt;
  return problem.solver->get_solutions().count_solutions();
}

}  // namespace

void record_point_count(Json& entry, const Problem& problem) {
  entry["points"] = problem.domain ? Json(problem.domain->size()) : Json();
  if (!problem.is_structured()) return;
  const std::optional<SolutionCount> count = count_points_cheaply(*problem.structure);
  if (!count) return;
  const std::size_t shift = std::max<std::size_t>(msb(count->count), 52) - 52;
  const auto leading_bits = Integer(count->count >> shift).convert_to<std::uint64_t>();
  if (shift == 0 && !count->is_lower_bound) {
    entry["points"] = leading_bits;
    return;
  }
  entry["log10_points"] =
      std::log10(static_cast<double>(leading_bits)) + static_cast<double>(shift) * std::log10(2.0);
  if (count->is_lower_bound) entry["points_is_lower_bound"] = true;
}

}  // namespace ftpl
