#pragma once

#include <string>

namespace ftpl {

// The error of a std::expected from a method that does not apply to its input.
struct NotApplicable {
  std::string reason;  // a clause in lower case, such as "needs an exact oracle"
};

}  // namespace ftpl
