// Reads a problem from a configuration tree.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "ftpl/problem.h"
#include "model/problem.h"

namespace ftpl {

class ConfigNode;

// Reads a configuration tree that was parsed from a file or built in memory.
Problem read_problem(const ConfigNode& file, const Overrides& overrides = {});
// Reads every section except [domain] and [losses].
Problem read_settings_sections(const ConfigNode& file);

}  // namespace ftpl
