// The steps of ConfigNode::table that tables of text share with tables of numbers.
#pragma once

#include "io/config_node.h"

namespace ftpl {

// Reads the layout keys of a section with `file`.
TableLayout read_table_layout(const ConfigNode& section);

// `file` with all of its contents. Throws InputError, with a conversion command, for a known format
// that is not text.
FileBytes load_text_table(const FileBytes& file);

}  // namespace ftpl
