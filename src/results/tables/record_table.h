// The tidy tables of a result, with one row per observation, from which CSV files, LaTeX tables and
// Python's data frames are made.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "results/result.h"

namespace ftpl {

// The rows are the entries of a section, or the items of a list in each entry.
class RecordTable {
 public:
  // Has no rows if `name` is unknown, or if `result`, which must outlive this, lacks the section.
  RecordTable(const Json& result, std::string_view name);

  // Every name that any result can have. With `files_only`, those that --out writes.
  static std::vector<std::string> list_names(bool files_only);
  // Those of them that have rows in `result`.
  static std::vector<std::string> list_names(const Json& result, bool files_only);

  std::size_t size() const { return rows_.size(); }
  const Json& get_entry(std::size_t row) const { return *rows_[row].entry; }
  // An object with the keys that identify the entry, followed by those of the item. It omits lists
  // of objects, which are tables of their own.
  Json make_record(std::size_t row) const;

 private:
  struct Row {
    const Json* entry = nullptr;
    const Json* item = nullptr;
    std::size_t index = 0;
  };

  const char* index_column_ = nullptr;
  std::vector<Row> rows_;
};

// Replaces each `_` and `.` of a table's name with `-`.
std::string normalize_table_name(std::string_view name);

}  // namespace ftpl
