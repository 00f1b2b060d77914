// The value of `--method`: automatic selection, or one row of the table of stability estimators.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ftpl/options.h"

namespace ftpl {

// "auto", then the name of each estimator. The index of a name is the value of its Method.
const std::vector<std::string>& get_method_names();
const std::string& get_method_name(Method method);

// Throws InputError with the message "--method NAME: `reason`".
[[noreturn]] void reject_method(Method method, std::string_view reason);

// For computations that do not use the estimator table. Throws InputError, naming `computation`,
// unless `method` is kAuto, kPlain or kExact.
void require_generic_method(Method method, std::string_view computation);

}  // namespace ftpl
