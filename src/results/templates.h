// Returns the contents of a file in plots/, which the build embeds in the library.
#pragma once

#include <string_view>

namespace ftpl {

std::string_view get_embedded_template(std::string_view file_name);

}  // namespace ftpl
