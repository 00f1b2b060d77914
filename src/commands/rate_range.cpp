#include "commands/rate_range.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "base/error.h"
#include "commands/arguments.h"

namespace ftpl {
namespace {

constexpr int kMaxRangeRateCount = 1000;

// Splits `text` at each colon outside parentheses. A formula has such a colon only after a `?`.
std::vector<std::string> split_rate_range(const std::string& text) {
  std::vector<std::string> fields(1);
  int depth = 0;
  for (const char c : text) {
    if (c == '(') ++depth;
    if (c == ')') --depth;
    if (c == '?' && depth == 0) return {text};
    if (c == ':' && depth == 0) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  return fields;
}

}  // namespace

std::vector<FormulaText> expand_rate_ranges(const std::vector<FormulaText>& rates,
                                            std::string_view option) {
  std::vector<FormulaText> expanded;
  for (const FormulaText& rate : rates) {
    const std::string& text = rate;
    const std::vector<std::string> fields = split_rate_range(text);
    if (fields.size() == 1) {
      expanded.push_back(rate);
      continue;
    }
    const auto require = [&](bool condition, std::string_view expected) {
      if (condition) return;
      throw_option_error(option,
                         "got the range '{}'; expected {}. A range is FIRST:LAST or "
                         "FIRST:LAST:COUNT, such as 1e-4:1:9",
                         text, expected);
    };
    require(fields.size() <= 3, "at most three fields");
    const double first = parse_real(fields[0]).value_or(0);
    const double last = parse_real(fields[1]).value_or(0);
    require(first > 0 && last > 0, "finite numbers above 0 as FIRST and LAST");
    require(first < last, "FIRST < LAST");
    const double decades = std::log10(last) - std::log10(first);
    const double count = fields.size() == 3 ? parse_real(fields[2]).value_or(0)
                                            : std::max(std::round(2 * decades) + 1, 2.0);
    require(count >= 2 && count <= kMaxRangeRateCount && count == std::floor(count),
            fmt::format("a whole COUNT from 2 to {}", kMaxRangeRateCount));
    require(decades / count > 1e-10, "neighbouring rates that differ in the first ten digits");
    expanded.emplace_back(first);
    for (int i = 1; i < static_cast<int>(count) - 1; ++i) {
      // Twelve digits remove the error of pow, so that a power of ten is exact.
      expanded.emplace_back(
          fmt::format("{:.12g}", std::pow(10.0, std::log10(first) + decades * i / (count - 1))));
    }
    expanded.emplace_back(last);
  }
  return expanded;
}

}  // namespace ftpl
