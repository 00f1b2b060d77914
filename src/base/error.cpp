#include "base/error.h"

#include <algorithm>

namespace ftpl {

InputError::InputError(const std::string& text) : InputError(Message{text, text}) {}

InputError::InputError(Message message)
    : std::invalid_argument(message.text),
      message_(std::make_shared<const Message>(std::move(message))) {}

Message quote_option(std::string_view name, std::string_view value) {
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  if (value.empty()) return {fmt::format("--{}", name), keyword, std::string(name)};
  return {fmt::format("--{} {}", name, value), fmt::format("{}='{}'", keyword, value),
          std::string(name)};
}

Message quote_command(std::string_view command) {
  return {fmt::format("`ftpl {}`", command), fmt::format("ftpl.{}", command)};
}

Message quote_help(std::string_view command) {
  if (command.empty()) return {"`ftpl --help`", "help(ftpl)"};
  return {fmt::format("`ftpl {} --help`", command), fmt::format("help(ftpl.{})", command)};
}

std::string find_first_option(std::initializer_list<const Message*> parts) {
  for (const Message* part : parts) {
    if (part != nullptr && !part->option.empty()) return part->option;
  }
  return {};
}

}  // namespace ftpl
