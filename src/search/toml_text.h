// TOML serialization. Numbers round-trip exactly, and strings are always quoted and escaped.
#pragma once

#include <string>
#include <vector>

#include "ftpl/matrix.h"
#include "io/config_node.h"

namespace ftpl {

std::string format_toml_string(const std::string& text);
std::string format_toml_number(double value);
// An array of arrays, one line per row.
std::string format_toml_rows(const Matrix& matrix);
// One `key = value` line per key of `section` not in `excluded_keys`, with `prefix` before the key.
std::string format_toml_keys(const ConfigNode& section,
                             const std::vector<std::string>& excluded_keys,
                             std::string_view prefix = "");

}  // namespace ftpl
