#include "results/report/csv_tables.h"

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "results/tables/record_table.h"

namespace ftpl {
namespace {

// Quotes `text`. Prefixes an apostrophe if a spreadsheet would evaluate it as a formula.
std::string quote_csv_text(std::string text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string::npos && std::string_view("=+-@").contains(text[start])) {
    text.insert(text.begin(), '\'');
  }
  std::ostringstream field;
  field << std::quoted(text, '"', '"');
  return field.str();
}

std::string format_csv_field(const Json& value) {
  if (!value.is_string())
    return value.is_structured() ? quote_csv_text(value.dump()) : value.dump();
  return value == "-inf" ? "-inf" : quote_csv_text(value);
}

class CsvBuilder {
 public:
  void begin_row() { rows_.emplace_back(); }

  // Flattens an object to one column per key. Omits arrays of objects, which have separate files,
  // and witnesses, which only the JSON holds.
  void add(const std::string& column, const Json& value) {
    if (value.is_null() || column == "witness" || column == "failure") return;
    if (value.is_array() && (value.empty() || value.front().is_object())) return;
    if (value.is_object()) {
      for (const auto& [key, item] : value.items()) {
        add(column.empty() ? key : column + "_" + key, item);
      }
      return;
    }
    const auto [position, is_new] = column_indices_.try_emplace(column, header_.size());
    if (is_new) header_.push_back(quote_csv_text(column));
    rows_.back().resize(header_.size());
    rows_.back()[position->second] = format_csv_field(value);
  }

  bool empty() const { return rows_.empty(); }

  std::string text() const {
    std::string text = format_row(header_);
    for (const std::vector<std::string>& row : rows_) text += format_row(row);
    return text;
  }

 private:
  std::string format_row(const std::vector<std::string>& fields) const {
    std::string text;
    for (std::size_t c = 0; c < header_.size(); ++c) {
      if (c > 0) text += ',';
      if (c < fields.size()) text += fields[c];
    }
    return text + '\n';
  }

  std::map<std::string, std::size_t> column_indices_;
  std::vector<std::string> header_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace

std::map<std::string, std::string> make_csv_tables(const Json& result) {
  std::map<std::string, std::string> tables;
  for (const std::string& name : RecordTable::list_names(true)) {
    const RecordTable table(result, name);
    CsvBuilder builder;
    for (std::size_t row = 0; row < table.size(); ++row) {
      builder.begin_row();
      builder.add("", table.make_record(row));
    }
    if (!builder.empty()) tables[name + ".csv"] = builder.text();
  }
  return tables;
}

}  // namespace ftpl
