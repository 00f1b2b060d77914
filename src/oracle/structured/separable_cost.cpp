#include "oracle/structured/separable_cost.h"

#include <utility>

namespace ftpl {

SeparableCost make_separable_cost(const StructuredDomain& domain,
                                  std::span<const LevelRange> ranges, const LevelTerm& term) {
  const std::size_t d = domain.dimension();
  SeparableCost cost{CostLayout(d), std::vector<std::int64_t>(d + 1),
                     std::vector<std::size_t>(d + 1)};
  std::vector<std::int64_t> values;
  for (std::size_t k = 0; k < d; ++k) {
    const auto [lowest, highest] = ranges[k];
    if (lowest == highest) continue;
    values.clear();
    for (Level level = lowest; level <= highest; ++level) values.push_back(term(k, level));
    const std::int64_t slope = values[1] - values[0];
    const auto changes_slope = [slope](std::int64_t a, std::int64_t b) { return b - a != slope; };
    cost.coordinates[k] = k;
    if (std::ranges::adjacent_find(values, changes_slope) == values.end()) {
      cost.entries[k] = slope;
      continue;
    }
    const std::size_t offset = cost.layout.size();
    cost.layout.add_factor({k}, {domain.get_axis(k).get_level_count()});
    cost.entries.resize(cost.layout.size());
    cost.coordinates.resize(cost.layout.size(), k);
    std::ranges::copy(values, std::span(cost.entries).subspan(offset + lowest).begin());
  }
  return cost;
}

std::vector<LevelRange> get_axis_ranges(const StructuredDomain& domain) {
  std::vector<LevelRange> ranges(domain.dimension());
  for (std::size_t k = 0; k < ranges.size(); ++k)
    ranges[k].highest = domain.get_axis(k).get_level_count() - 1;
  return ranges;
}

std::unique_ptr<const SolutionSet> keep_within_ranges(const StructuredDomain& domain,
                                                      const SolutionSet& solutions,
                                                      std::span<const LevelRange> ranges) {
  const SeparableCost distance = make_separable_cost(
      domain, get_axis_ranges(domain),
      [&](std::size_t k, Level level) { return get_distance_to_range(level, ranges[k]); });
  const std::vector<Integer> costs(distance.entries.begin(), distance.entries.end());
  SolutionSet::Result members = solutions.keep_minimizers(distance.layout, costs);
  if (members) return std::move(*members);
  const CostLayout slopes(domain.dimension());
  return solutions.keep_minimizers(slopes, std::span(costs).first(slopes.size())).value();
}

}  // namespace ftpl
