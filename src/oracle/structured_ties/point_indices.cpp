#include "oracle/structured_ties/point_indices.h"

#include <algorithm>
#include <memory>

#include "oracle/structured/listed_solutions.h"
#include "oracle/structured/separable_cost.h"
#include "runtime/cancellation.h"

namespace ftpl {

bool has_point_indices(const StructuredProblem& problem) {
  const Solution point = problem.solver->get_solutions().get_extreme(LexicographicEnd::kLeast);
  return problem.domain->find_index(point).has_value();
}

std::optional<std::vector<std::uint64_t>> list_point_indices(const StructuredDomain& domain,
                                                             const SolutionSet& solutions) {
  constexpr std::size_t kMaxCoordinateCount = 4'000'000'000;
  if (!domain.find_index(solutions.get_extreme(LexicographicEnd::kLeast)) ||
      solutions.count_solutions().count > kMaxCoordinateCount / domain.dimension()) {
    return std::nullopt;
  }
  // A set that is too large to list at once is bisected at its first varying coordinate.
  std::vector<std::uint64_t> indices;
  std::vector<std::unique_ptr<const SolutionSet>> pending;
  const auto list_or_bisect = [&](const SolutionSet& part) {
    Cancellation::check();
    if (const auto members = part.list_solutions(get_max_listed_count(domain.dimension()))) {
      for (const Solution& levels : *members) indices.push_back(domain.find_index(levels).value());
      return;
    }
    const std::vector<LevelRange> own = part.get_level_ranges();
    std::size_t k = 0;
    while (own[k].lowest == own[k].highest) ++k;
    const Level middle = (own[k].lowest + own[k].highest) / 2;
    std::vector<LevelRange> ranges = get_axis_ranges(domain);
    for (const LevelRange half : {LevelRange{0, middle}, {middle + 1, ranges[k].highest}}) {
      ranges[k] = half;
      pending.push_back(keep_within_ranges(domain, part, ranges));
    }
  };
  list_or_bisect(solutions);
  while (!pending.empty()) {
    const std::unique_ptr<const SolutionSet> part = std::move(pending.back());
    pending.pop_back();
    list_or_bisect(*part);
  }
  std::ranges::sort(indices);
  return indices;
}

}  // namespace ftpl
