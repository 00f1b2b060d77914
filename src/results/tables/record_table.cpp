#include "results/tables/record_table.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace ftpl {
namespace {

struct RecordTableSpec {
  std::string_view name;
  const char* section;
  const char* list = nullptr;          // if set, a JSON pointer to the rows within each entry
  const char* index_column = nullptr;  // if set, numbers the items from first_index
  std::size_t first_index = 1;
  bool has_files = true;
};

constexpr auto kRecordTableSpecs = std::to_array<RecordTableSpec>({
    {"stability", "stability"},
    {"stability-coordinates", "stability", "/coordinates", "coordinate"},
    {"distribution", "distribution"},
    {"distribution-mean", "distribution", "/mean", "coordinate"},
    {"distribution-leaders", "distribution", "/leaders", "rank"},
    {"monotonicity", "monotonicity"},
    {"claims", "claims"},
    {"scaling", "scaling"},
    {"misses", "misses"},
    {"solver", "solver"},
    {"ties", "ties"},
    {"constructed", "constructed"},
    {"regret", "regret"},
    {"regret-curve", "regret", "/curve"},
    {"online-to-batch", "online_to_batch"},
    {"game-curve", "game", "/curve"},
    {"game-x", "game", "/x", "index", 0},
    {"game-y", "game", "/y", "index", 0},
    {"hunt", "hunt", "/dimensions"},
    {"oracle", "oracle", "/rows", "row"},
    {"catalogue", "catalogue"},
    {"scaling-bounds", "scaling", "/bounds", nullptr, 1, false},
    {"hunt-dimensions", "hunt", "/dimensions", nullptr, 1, false},
    {"oracle-most-frequent", "oracle", "/most_frequent", nullptr, 1, false},
    {"game-players", "game", "/players", "player", 1, false},
    {"game-x-support", "game", "/players/0/support", nullptr, 1, false},
    {"game-y-support", "game", "/players/1/support", nullptr, 1, false},
});

}  // namespace

RecordTable::RecordTable(const Json& result, std::string_view name) {
  const auto spec = std::ranges::find(kRecordTableSpecs, name, &RecordTableSpec::name);
  if (spec == kRecordTableSpecs.end() || !result.contains(spec->section)) return;
  index_column_ = spec->index_column;
  const Json::json_pointer list(spec->list == nullptr ? "" : spec->list);
  const auto add_entry = [&](const Json& entry) {
    if (list.empty()) return rows_.push_back({&entry, &entry});
    if (!entry.contains(list)) return;
    std::size_t index = spec->first_index;
    for (const Json& item : entry.at(list)) rows_.push_back({&entry, &item, index++});
  };
  const Json& section = result.at(spec->section);
  if (section.is_object()) {
    add_entry(section);
  } else {
    for (const Json& entry : section) add_entry(entry);
  }
}

std::vector<std::string> RecordTable::list_names(bool files_only) {
  std::vector<std::string> names;
  for (const RecordTableSpec& spec : kRecordTableSpecs) {
    if (spec.has_files || !files_only) names.emplace_back(spec.name);
  }
  return names;
}

std::vector<std::string> RecordTable::list_names(const Json& result, bool files_only) {
  std::vector<std::string> names = list_names(files_only);
  std::erase_if(names,
                [&](const std::string& name) { return RecordTable(result, name).size() == 0; });
  return names;
}

Json RecordTable::make_record(std::size_t row) const {
  const auto& [entry, item, index] = rows_[row];
  Json record = Json::object();
  if (item != entry) {
    for (const char* key :
         {"claim", "learner", "d", "size", "round", "eta", "next_eta", "variable"}) {
      if (entry->contains(key)) record[key] = entry->at(key);
    }
    // A fit has no single rate.
    if (entry->contains("variable")) record["eta_formula"] = entry->value("eta_formula", Json());
    if (entry->contains("rounds")) record["horizon"] = entry->at("rounds");
    if (index_column_ != nullptr) record[index_column_] = index;
  }
  if (!item->is_object()) {
    record["probability"] = *item;
    return record;
  }
  for (const auto& [key, value] : item->items()) {
    if (!value.is_array() || value.empty() || !value.front().is_object()) record[key] = value;
  }
  return record;
}

std::string normalize_table_name(std::string_view name) {
  std::string normalized(name);
  std::ranges::replace_if(normalized, [](char c) { return c == '_' || c == '.'; }, '-');
  return normalized;
}

}  // namespace ftpl
