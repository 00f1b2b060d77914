#include "results/tables/dimension_rows.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

namespace ftpl {

std::vector<const Json*> select_dimension_rows(
    const Json& entries, Table& table,
    const std::function<bool(const Json&, const Json&)>& is_worse) {
  constexpr std::size_t kMaxCompleteRows = 24;
  constexpr int kMaxDimensionSteps = 11;
  std::vector<const Json*> rows;
  std::map<double, std::vector<const Json*>> by_dimension;
  for (const Json& entry : entries) {
    rows.push_back(&entry);
    if (entry.contains("d")) by_dimension[number(entry.at("d"))].push_back(&entry);
  }
  if (by_dimension.size() < 2 || rows.size() <= kMaxCompleteRows) return rows;

  const double first = by_dimension.begin()->first;
  const double last = by_dimension.rbegin()->first;
  std::set<double> shown = {first, last};
  for (int step = 1; step < kMaxDimensionSteps; ++step) {
    const double target = first * std::pow(last / first, 1.0 * step / kMaxDimensionSteps);
    const auto next = by_dimension.lower_bound(std::round(target));
    if (next != by_dimension.end()) shown.insert(next->first);
  }
  rows.clear();
  for (const auto& [dimension, group] : by_dimension) {
    if (by_dimension.size() > kMaxCompleteRows && !shown.contains(dimension)) continue;
    if (!is_worse) {
      rows.append_range(group);
      continue;
    }
    const Json*& worst = rows.emplace_back(group.front());
    for (const Json* entry : group) worst = is_worse(*entry, *worst) ? entry : worst;
  }
  if (rows.size() < entries.size()) {
    table.notes.push_back(
        fmt::format("These are {} of {} entries{}; --json and --out give them all.", rows.size(),
                    entries.size(), is_worse ? ", the worst of each dimension shown" : ""));
  }
  return rows;
}

}  // namespace ftpl
