#include "results/templates.h"

#include <map>

namespace ftpl {

std::string_view get_embedded_template(std::string_view file_name) {
  static const std::map<std::string_view, std::string_view> templates = {
#include "templates.inc"
  };
  return templates.at(file_name);
}

}  // namespace ftpl
