#include "search/toml_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ftpl {
namespace {

std::string format_toml_value(const ConfigNode& setting) {
  if (setting.is_text()) return format_toml_string(setting.text());
  if (setting.is_boolean()) return setting.boolean() ? "true" : "false";
  if (!setting.is_list()) return format_toml_number(setting.number());
  std::vector<std::string> items;
  for (const ConfigNode& item : setting.list()) items.push_back(format_toml_value(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

std::string format_toml_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || code == 0x7F) {
      quoted += fmt::format("\\u{:04X}", code);
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string format_toml_number(double value) { return fmt::format("{}", value + 0.0); }

std::string format_toml_rows(const Matrix& matrix) {
  std::string text = "[\n";
  std::vector<std::string> items(matrix.columns);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    std::ranges::transform(matrix.row(i), items.begin(), format_toml_number);
    text += fmt::format("  [{}],\n", fmt::join(items, ", "));
  }
  return text + ']';
}

std::string format_toml_keys(const ConfigNode& section,
                             const std::vector<std::string>& excluded_keys,
                             std::string_view prefix) {
  std::string text;
  for (const ConfigNode& entry : section.entries()) {
    if (std::ranges::contains(excluded_keys, entry.name())) continue;
    text += fmt::format("{}{} = {}\n", prefix, entry.name(), format_toml_value(entry));
  }
  return text;
}

}  // namespace ftpl
