#pragma once

#include <string_view>

#include "base/error.h"

namespace ftpl {

// Calls `function`, and prefixes the message of any InputError with `context`, unless that is
// empty.
template <typename Function>
auto with_error_context(std::string_view context, const Function& function) {
  try {
    return function();
  } catch (const InputError& error) {
    if (context.empty()) throw;
    throw_input_error("{}: {}", context, error.message());
  }
}

}  // namespace ftpl
