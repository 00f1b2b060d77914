#include "results/oracle_entry.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace ftpl {
namespace {

Json make_point_entry(const ChosenPoint& point) {
  Json entry;
  entry["index"] = point.index ? Json(*point.index) : Json();
  entry["point"] = point.coordinates;
  return entry;
}

}  // namespace

void add_solution_count(Json& entry, const std::string& key, const SolutionCount& count) {
  entry[key] = count.count <= (std::uint64_t{1} << 53U)
                   ? Json(count.count.convert_to<std::uint64_t>())
                   : Json(count.count.str());
  if (count.is_lower_bound) entry[key + "_is_lower_bound"] = true;
}

std::string format_solution_count(const Json& entry, const std::string& key) {
  std::string text = entry.at(key).dump();
  if (entry.at(key).is_string()) {
    const std::string digits = entry.at(key);
    text = fmt::format("{}.{}e+{}", digits.at(0), digits.substr(1, 2), digits.size() - 1);
  }
  return (entry.contains(key + "_is_lower_bound") ? "at least " : "") + text;
}

Json make_oracle_entry(const OracleSummary& summary) {
  Json entry = {{"round", summary.round},
                {"vectors", summary.vector_count},
                {"tied", summary.tied_count},
                {"distinct", summary.distinct_count}};
  for (const auto& [point, count] : summary.most_frequent)
    entry["most_frequent"].emplace_back(make_point_entry(point))["count"] = count;
  Json& rows = entry["rows"];
  for (const auto& [point, minimizers] : summary.rows) {
    Json& row = rows.emplace_back(make_point_entry(point));
    row["minimizers"] = minimizers.indices ? Json(*minimizers.indices) : Json();
    add_solution_count(row, "minimizer_count", minimizers.count);
  }
  if (summary.rests_on_rounding) entry["rests_on_rounding"] = true;
  return entry;
}

}  // namespace ftpl
