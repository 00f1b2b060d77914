#include "formula/source_map.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ftpl::formula {

std::string SourceMap::describe_node(NodeIndex node) const {
  constexpr std::size_t kMaxLength = 120;
  const std::string_view source = texts[origins[node].text];
  std::string text = fmt::format("{:.{}}", source, kMaxLength);
  if (text.size() < source.size()) text += "...";
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return text + describe_binding(origins[node].binding);
}

std::string SourceMap::describe_binding(std::uint32_t binding) const {
  std::vector<std::string> values;
  for (; binding != 0; binding = bindings[binding].outer) {
    values.push_back(fmt::format("{:.100} = {}", bindings[binding].name, bindings[binding].value));
  }
  std::ranges::reverse(values);
  return values.empty() ? "" : fmt::format(" (at {})", fmt::join(values, ", "));
}

}  // namespace ftpl::formula
