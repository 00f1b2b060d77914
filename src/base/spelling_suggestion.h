#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ftpl {

// Returns " (did you mean 'x'?)" for the entry of `known` with the least edit distance from `name`,
// or "" if none is within the threshold.
std::string format_suggestion(std::string_view name, std::span<const std::string> known);

}  // namespace ftpl
