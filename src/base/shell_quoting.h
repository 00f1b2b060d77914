#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace ftpl {

// Quotes `argument` so that a POSIX shell parses it as one literal word.
inline std::string quote_shell_argument(const std::string& argument) {
  const auto is_safe = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+.,:/@%").contains(c);
  };
  if (!argument.empty() && std::ranges::all_of(argument, is_safe)) return argument;
  std::string quoted = "'";
  for (const char c : argument) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace ftpl
