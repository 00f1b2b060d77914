// Option declarations, and the parser of option values as strings that the command line and Python
// share.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ftpl/commands/command.h"

namespace ftpl {

std::vector<Option> concatenate_options(std::initializer_list<std::vector<Option>> lists);

// Parses a decimal integer of at least `minimum`, such as 010 (ten) or 1e6.
std::uint64_t parse_count(std::string_view option, std::string_view text,
                          std::uint64_t minimum = 1);

// Returns nullopt unless `text` is a finite number.
std::optional<double> parse_real(std::string_view text);

}  // namespace ftpl
