// Runs a command by name, with its options as text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ftpl/input_error.h"
#include "ftpl/monitor.h"
#include "ftpl/problem_source.h"
#include "ftpl/result.h"

namespace ftpl {

struct BoundRequest;

enum class OptionKind {
  kFlag,      // present or absent
  kValue,     // one string; list items are comma-separated
  kRepeated,  // any number of strings
};

struct Option {
  std::string name;   // without the leading dashes
  std::string value;  // the placeholder in the help text, such as FILE
  std::string help;
  OptionKind kind = OptionKind::kValue;
};

// Each getter returns an empty value for an absent option, and throws InputError for a malformed
// one.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  // `text` is ignored for a flag.
  void add(const std::string& name, std::string text = "");
  const Values& values() const { return values_; }

  bool has_flag(std::string_view name) const { return values_.contains(name); }
  std::vector<std::string> get_repeated(std::string_view name) const;
  std::optional<std::string> get_text(std::string_view name) const;
  std::optional<double> get_real(std::string_view name) const;
  std::optional<std::uint64_t> get_count(std::string_view name, std::uint64_t minimum = 1) const;
  // Splits the value at commas outside parentheses.
  std::vector<std::string> get_list(std::string_view name) const;
  // Returns the index of the value in `names`.
  std::optional<std::size_t> get_choice(std::string_view name,
                                        std::span<const std::string> names) const;

 private:
  Values values_;
};

struct Request {
  ProblemSource input;
  Arguments arguments;
  Monitor monitor;
};

struct Command {
  struct Input {
    std::string name = {};  // such as PROBLEM; empty if the command takes none
    std::string help = {};
    bool required = true;
  };
  struct Example {
    std::string arguments;  // the command line after the command's name
    std::string purpose;
  };

  std::string name;
  std::string summary;
  Input input = {};
  std::vector<Option> options = {};
  std::vector<Example> examples = {};
  Result (*run)(const BoundRequest&) = nullptr;
  // If true, the command accepts --checkpoint and runs on all MPI ranks. Otherwise it runs on one.
  bool uses_sampling = false;
  bool has_leaders = false;   // accepts --leaders
  bool reads_result = false;  // its input is a saved result, whose report it writes
};

// Each command includes the options that run_command handles, such as --threads.
const std::vector<Command>& commands();
const Command& find_command(std::string_view name);

// Runs `command`, and records its command line and timing under `run`. Throws InputError for an
// unknown option.
Result run_command(const Command& command, const Request& request);

}  // namespace ftpl
