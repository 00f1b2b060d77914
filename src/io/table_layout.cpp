#include "io/table_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "io/files.h"

namespace ftpl {

std::vector<std::size_t> TableLayout::find_columns(const std::vector<std::string>& names,
                                                   const std::string& file) const {
  std::vector<std::size_t> indices;
  std::vector<bool> listed(names.size());
  for (const Column& column : columns) {
    const auto* name = std::get_if<std::string>(&column);
    if (name != nullptr && std::ranges::count(names, *name) != 1) {
      throw_input_error(
          "{}: expected one column named {}, found {}{}. Columns may also be given by number", file,
          quote_excerpt(*name), std::ranges::count(names, *name), format_suggestion(*name, names));
    }
    const std::size_t index =
        name != nullptr ? static_cast<std::size_t>(std::ranges::find(names, *name) - names.begin())
                        : std::get<std::size_t>(column);
    if (index >= names.size()) {
      throw_input_error("{}: columns lists column {}, but there are only {}", file, index + 1,
                        names.size());
    }
    if (listed[index]) throw_input_error("{}: columns lists column {} twice", file, index + 1);
    listed[index] = true;
    indices.push_back(index);
  }
  return indices;
}

}  // namespace ftpl
