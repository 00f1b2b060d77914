#include "stability/method.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "stability/estimator.h"

namespace ftpl {

const std::vector<std::string>& get_method_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all = {"auto"};
    for (const StabilityEstimator& estimator : get_estimator_table()) all.push_back(estimator.name);
    return all;
  }();
  return names;
}

const std::string& get_method_name(Method method) {
  return get_method_names().at(static_cast<std::size_t>(std::to_underlying(method)));
}

Method parse_method(std::string_view name) {
  const std::vector<std::string>& names = get_method_names();
  const auto match = std::ranges::find(names, name);
  if (match == names.end()) {
    throw_option_error("method", "got '{}'{}; expected one of {}", name,
                       format_suggestion(name, names), fmt::join(names, ", "));
  }
  return static_cast<Method>(match - names.begin());
}

void reject_method(Method method, std::string_view reason) {
  throw_input_error("{}: {}", quote_option("method", get_method_name(method)), reason);
}

void require_generic_method(Method method, std::string_view computation) {
  if (method == Method::kAuto || method == Method::kPlain || method == Method::kExact) return;
  reject_method(method, fmt::format("estimates the stability of one round under one tie rule, not "
                                    "{}; expected auto, plain or exact",
                                    computation));
}

}  // namespace ftpl
