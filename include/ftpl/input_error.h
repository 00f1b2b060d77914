#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace ftpl {

// A diagnostic in both spellings of the options that it names.
struct Message {
  std::string text;          // for the command line: --rel-error
  std::string keyword_text;  // for Python: rel_error
  std::string option = {};   // the first option named, such as "rel-error"; empty if none is
};

// Invalid user input. The message names the source location, the value found and what was expected.
class InputError : public std::invalid_argument {
 public:
  explicit InputError(const std::string& text);
  explicit InputError(Message message);

  const Message& message() const { return *message_; }
  const std::string& option() const { return message_->option; }

 private:
  std::shared_ptr<const Message> message_;  // shared, so that copying cannot throw
};

}  // namespace ftpl
