// Formats messages and throws InputError. A message names an option or a command through an
// argument from one of the quote functions, and includes another error through its message().
#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "ftpl/input_error.h"

template <>
struct fmt::formatter<ftpl::Message> : fmt::formatter<std::string_view> {
  auto format(const ftpl::Message& message, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(message.text, context);
  }
};

namespace ftpl {

// `--rel-error` and `rel_error`. With a value, `--learner ogd` and `learner='ogd'`.
Message quote_option(std::string_view name, std::string_view value = {});
// `ftpl check` and `ftpl.check`.
Message quote_command(std::string_view command);
// `ftpl check --help` and `help(ftpl.check)`. `command` may be empty.
Message quote_help(std::string_view command);

// The option of the first of `parts` that names one. Null parts are skipped.
std::string find_first_option(std::initializer_list<const Message*> parts);

template <typename Argument>
const Message* as_message(const Argument& argument) {
  if constexpr (std::is_same_v<Argument, Message>) return &argument;
  return nullptr;
}

template <typename Argument>
const auto& select_keyword_text(const Argument& argument) {
  if constexpr (std::is_same_v<Argument, Message>) {
    return argument.keyword_text;
  } else {
    return argument;
  }
}

// Like fmt::format. An argument that is a Message contributes each of its spellings.
template <typename... Args>
Message format_message(fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 100000
  const fmt::string_view pattern = format.get();
#else
  const fmt::string_view pattern = format;  // deprecated in fmt 12
#endif
  const std::string text = fmt::vformat(pattern, fmt::make_format_args(args...));
  if constexpr ((std::is_same_v<std::remove_cvref_t<Args>, Message> || ...)) {
    return {text, fmt::vformat(pattern, fmt::make_format_args(select_keyword_text(args)...)),
            find_first_option({as_message(args)...})};
  } else {
    return {text, text};
  }
}

template <typename... Args>
[[noreturn]] void throw_input_error(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(format_message(format, std::forward<Args>(args)...));
}

// Throws "--OPTION: " followed by the formatted text.
template <typename... Args>
[[noreturn]] void throw_option_error(std::string_view option, fmt::format_string<Args...> format,
                                     Args&&... args) {
  throw_input_error("{}: {}", quote_option(option),
                    format_message(format, std::forward<Args>(args)...));
}

}  // namespace ftpl
