// Sets an environment variable until the end of the scope.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace ftpl::testing {

class EnvironmentOverride {
 public:
  EnvironmentOverride(const char* name, const std::string& value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    setenv(name, value.c_str(), 1);
  }
  ~EnvironmentOverride() { previous_ ? setenv(name_, previous_->c_str(), 1) : unsetenv(name_); }
  EnvironmentOverride(const EnvironmentOverride&) = delete;
  EnvironmentOverride& operator=(const EnvironmentOverride&) = delete;

 private:
  const char* name_;
  std::optional<std::string> previous_;
};

}  // namespace ftpl::testing
