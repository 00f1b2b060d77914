#include "results/tables/table_summaries.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace ftpl {
namespace {

Json list_columns(const TableSummary& table, const std::vector<std::size_t>& indices) {
  Json columns = Json::array();
  for (const std::size_t j : indices) {
    const bool named = j < table.names.size() && !table.names[j].empty();
    columns.push_back({{"column", j + 1}, {"name", named ? Json(table.names[j]) : Json()}});
  }
  return columns;
}

// Returns text such as: columns 1, 4 "note" and 7 more
std::string describe_columns(const Json& columns) {
  constexpr std::size_t kMaxListed = 4;
  std::string text = columns.size() == 1 ? "column" : "columns";
  for (std::size_t i = 0; i < std::min(columns.size(), kMaxListed); ++i) {
    text += fmt::format("{} {}", i > 0 ? "," : "", columns[i].at("column").dump());
    const Json& name = columns[i].at("name");
    if (name.is_string()) text += fmt::format(" {:?}", name.get<std::string>());
  }
  if (columns.size() > kMaxListed) text += fmt::format(" and {} more", columns.size() - kMaxListed);
  return text;
}

}  // namespace

void record_tables(Json& result, std::span<const TableSummary> tables) {
  constexpr std::size_t kMaxUnnamedColumns = 1000;
  for (const TableSummary& table : tables) {
    Json& entries = result["run"]["tables"];
    if (std::ranges::any_of(entries, [&](const Json& entry) { return entry["key"] == table.key; }))
      continue;
    const bool uses_all = table.skipped_columns.empty() && table.names.empty() &&
                          std::ranges::is_sorted(table.used_columns);
    const bool lists_used =
        !uses_all || (!table.used_columns.empty() && table.column_count <= kMaxUnnamedColumns);
    entries.push_back(
        {{"key", table.key},
         {"file", table.file.empty() ? Json() : Json(table.file)},
         {"rows", table.row_count},
         {"columns", table.column_count},
         {"header_line", table.header_line == 0 ? Json() : Json(table.header_line)},
         {"used_columns", lists_used ? list_columns(table, table.used_columns) : Json()},
         {"skipped_columns", list_columns(table, table.skipped_columns)},
         {"skipped_rows", table.skipped_row_count}});
  }
}

std::vector<std::string> describe_skipped_entries(const Json& result) {
  std::vector<std::string> sentences;
  const auto pointer = "/run/tables"_json_pointer;
  if (!result.contains(pointer)) return sentences;
  for (const Json& table : result.at(pointer)) {
    std::vector<std::string> skipped;
    const Json& columns = table.at("skipped_columns");
    if (!columns.empty()) skipped.push_back(describe_columns(columns));
    if (const std::size_t count = table.at("skipped_rows"); count > 0) {
      skipped.push_back(fmt::format("{} other {}", count, count == 1 ? "row" : "rows"));
    }
    if (skipped.empty()) continue;
    sentences.push_back(fmt::format("{}: read {} x {}; skipped {}.",
                                    table.at("key").get<std::string>(), table.at("rows").dump(),
                                    table.at("columns").dump(), fmt::join(skipped, ", and ")));
  }
  return sentences;
}

}  // namespace ftpl
