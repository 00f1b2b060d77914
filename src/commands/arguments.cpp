#include "commands/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/spelling_suggestion.h"

namespace ftpl {
namespace {

std::string_view trim_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

template <typename Number>
std::optional<Number> parse_entire_string(std::string_view text) {
  text = trim_spaces(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::vector<Option> concatenate_options(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> concatenated;
  for (const std::vector<Option>& list : lists) concatenated.append_range(list);
  return concatenated;
}

std::optional<double> parse_real(std::string_view text) {
  const auto value = parse_entire_string<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t minimum) {
  auto value = parse_entire_string<std::uint64_t>(text);
  // From 2^53 on, parsing as double may change the integer.
  if (const auto real = parse_entire_string<double>(text);
      !value && real && *real >= 0 && *real < 0x1p53 && std::trunc(*real) == *real) {
    value = static_cast<std::uint64_t>(*real);
  }
  if (!value || *value < minimum) {
    throw_option_error(option, "got '{}'; expected a whole number, at least {} and below 2^64",
                       text, minimum);
  }
  return *value;
}

void Arguments::add(const std::string& name, std::string text) {
  values_[name].push_back(std::move(text));
}

std::vector<std::string> Arguments::get_repeated(std::string_view name) const {
  const auto match = values_.find(name);
  return match == values_.end() ? std::vector<std::string>() : match->second;
}

std::optional<std::string> Arguments::get_text(std::string_view name) const {
  const std::vector<std::string> texts = get_repeated(name);
  if (texts.empty()) return std::nullopt;
  if (texts.size() > 1) {
    throw_option_error(
        name, "given {} times ('{}'); expected once, with commas between the items of a list",
        texts.size(), fmt::join(texts, "', '"));
  }
  if (trim_spaces(texts.front()).empty())
    throw_option_error(name, "got an empty string; expected a value");
  return texts.front();
}

std::optional<double> Arguments::get_real(std::string_view name) const {
  const auto option_text = get_text(name);
  if (!option_text) return std::nullopt;
  const auto value = parse_real(*option_text);
  if (!value) {
    throw_option_error(name, "got '{}'; expected a finite number, such as 0.01 or 1e-3",
                       *option_text);
  }
  return value;
}

std::optional<std::uint64_t> Arguments::get_count(std::string_view name,
                                                  std::uint64_t minimum) const {
  const auto option_text = get_text(name);
  if (!option_text) return std::nullopt;
  return parse_count(name, *option_text, minimum);
}

std::vector<std::string> Arguments::get_list(std::string_view name) const {
  const auto option_text = get_text(name);
  if (!option_text) return {};
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : *option_text) {
    if (c == '(') ++depth;
    if (c == ')') --depth;
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  for (std::string& item : items) {
    item = std::string(trim_spaces(item));
    if (item.empty())
      throw_option_error(name, "got '{}'; expected no empty list item", *option_text);
  }
  return items;
}

std::optional<std::size_t> Arguments::get_choice(std::string_view name,
                                                 std::span<const std::string> names) const {
  const auto option_text = get_text(name);
  if (!option_text) return std::nullopt;
  const auto match = std::ranges::find(names, *option_text);
  if (match == names.end()) {
    throw_option_error(name, "got '{}'{}; expected one of {}", *option_text,
                       format_suggestion(*option_text, names), fmt::join(names, ", "));
  }
  return match - names.begin();
}

}  // namespace ftpl
