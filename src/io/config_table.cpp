// ConfigNode::table: reads a table from a file name, a file with its layout, or inline rows.
#include "io/config_table.h"

#include <limits>

namespace ftpl {
namespace {

constexpr std::size_t kMaxLayoutCount = std::numeric_limits<std::int32_t>::max();

char read_character(const ConfigNode& config, std::string_view allowed, const char* description) {
  const std::string& text = config.text();
  if (text.size() != 1 || !allowed.contains(text[0])) config.throw_unexpected_value(description);
  return text[0];
}

}  // namespace

TableLayout read_table_layout(const ConfigNode& section) {
  section.check_allowed_keys(
      {"file", "header", "skip_rows", "rows", "columns", "delimiter", "decimal"});
  TableLayout layout;
  if (const ConfigNode* header = section.find("header")) {
    // pandas' header=0 means true, so 0 is rejected instead of being read as false.
    if (!header->is_boolean() && (header->is_text() || header->number() < 2)) {
      header->throw_unexpected_value("true, false, or a count of 2 or more rows");
    }
    layout.header_rows = header->is_boolean() ? static_cast<std::size_t>(header->boolean())
                                              : header->get_integer(2, kMaxLayoutCount);
  }
  if (const ConfigNode* count = section.find("skip_rows")) {
    layout.skip_rows = count->get_integer(0, kMaxLayoutCount);
  }
  if (const ConfigNode* count = section.find("rows")) {
    layout.row_count = count->get_integer(1, kMaxLayoutCount);
  }
  if (const ConfigNode* columns = section.find("columns")) {
    if (columns->list().empty())
      columns->throw_unexpected_value("a list of names, or of numbers from 1");
    for (const ConfigNode& column : columns->list()) {
      if (column.is_text()) {
        layout.columns.emplace_back(column.text());
      } else {
        layout.columns.emplace_back(column.get_integer(1, kMaxLayoutCount) - 1);
      }
    }
  }
  if (const ConfigNode* delimiter = section.find("delimiter")) {
    layout.delimiter = read_character(*delimiter, ",;\t| ", R"(",", ";", "\t", "|" or " ")");
  }
  if (const ConfigNode* mark = section.find("decimal")) {
    layout.decimal_mark = read_character(*mark, ".,", R"("." or ",")");
  }
  return layout;
}

Matrix ConfigNode::read_inline_rows(std::size_t expected_columns) const {
  if (!is_list() || children_.empty())
    throw_unexpected_value("a file name, or rows such as [[0, 1], [2, 3]]");
  Matrix matrix{children_.size(), 1, {}};
  if (!children_[0].is_list()) {
    // As for a vector in a .npy file.
    for (const ConfigNode& item : children_) matrix.values.push_back(item.number());
    if (matrix.rows == expected_columns) std::swap(matrix.rows, matrix.columns);
    return matrix;
  }
  matrix.columns = children_[0].children_.size();
  for (const ConfigNode& row : children_) {
    if (row.list().empty()) row.throw_unexpected_value("a row of numbers");
    if (row.list().size() != matrix.columns) {
      row.throw_unexpected_value(fmt::format("a row of {} numbers like the first", matrix.columns));
    }
    for (const ConfigNode& item : row.list()) {
      // NumericTable rejects nan and inf, with their row and column.
      const auto* real = std::get_if<double>(&item.value_);
      matrix.values.push_back(real != nullptr ? *real : item.number());
    }
  }
  return matrix;
}

NumericTable ConfigNode::table(const TableHints& hints, FileAccessMode access_mode) const {
  if (is_text() || is_section()) {
    const TableLayout layout = is_text() ? TableLayout{} : read_table_layout(*this);
    const ConfigNode& path = is_text() ? *this : require("file");
    const FileBytes contents = path.file(access_mode);
    // Errors from the column selector concern the formula, and already have its location.
    NumericTable table = with_error_context(hints.choose_columns ? "" : source_location(),
                                            [&] { return parse_table(contents, hints, layout); });
    table.summary().key = key_;
    table.summary().file = path.text();
    return table;
  }
  const auto* contents = std::get_if<FileBytes>(&value_);
  if (hints.choose_columns && contents == nullptr) throw_unexpected_value("a CSV file name");
  // Named columns arrive from Python as CSV with a header.
  NumericTable table =
      contents != nullptr
          ? parse_table(*contents, hints,
                        {.header_rows = hints.choose_columns ? 1 : 0, .skip_rows = 0})
          : NumericTable(read_inline_rows(hints.columns), source_location(), hints);
  table.require_finite();  // now, whichever rounds are used
  table.set_decimal_text(is_decimal());
  table.summary().key = key_;
  return table;
}

NumericTable read_table_option(const std::string& option, const std::string& text,
                               const TableHints& hints) {
  if (std::error_code ignored_error;
      text.starts_with('{') && !std::filesystem::exists(text, ignored_error)) {
    return ConfigNode::parse(option + " = " + text, "--" + option, {}).require(option).table(hints);
  }
  NumericTable table = read_table(text, hints);
  table.summary().key = option;
  return table;
}

}  // namespace ftpl
