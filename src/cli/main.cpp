// The command-line front end of the command table. CLI11 only tokenizes; each command parses its
// own option values.
#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "cli/cluster.h"
#include "cli/terminal.h"
#include "commands/command.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr const char* kExitStatuses =
    "Exit status: 0 done, 1 a claim is violated, 2 bad input or usage, 3 any other failure.";

std::string format_example(const Command& command, const Command::Example& example) {
  return fmt::format("  ftpl {} {}\n      {}\n", command.name, example.arguments, example.purpose);
}

std::string format_overview() {
  std::string text =
      "ftpl measures the stability of Follow-the-Perturbed-Leader and checks claims about it.\n\n"
      "Usage: ftpl COMMAND [FILE] [OPTIONS]\n\nCommands:\n";
  std::string examples;
  for (const Command& command : commands()) {
    text += fmt::format("  {:<14}{}\n", command.name, command.summary);
    if (!command.examples.empty()) examples += format_example(command, command.examples.front());
  }
  return fmt::format("{}\nExamples:\n{}\n`ftpl COMMAND --help` lists its options.\n{}\n", text,
                     examples, kExitStatuses);
}

void declare_options(CLI::App& app, const Command& command) {
  app.allow_extras();
  app.get_formatter()->column_width(23);
  if (!command.input.name.empty())
    app.add_option(command.input.name)->description(command.input.help);
  for (const Option& option : command.options) {
    if (option.kind == OptionKind::kFlag) {
      app.add_flag("--" + option.name)->description(option.help)->disable_flag_override();
    } else {
      app.add_option("--" + option.name)
          ->description(option.help)
          ->type_name(option.value)
          ->take_all();
    }
  }
  app.add_flag("--json")
      ->description("Print the result as JSON in place of the table")
      ->disable_flag_override();
  std::string examples = command.examples.empty() ? "" : "Examples:\n";
  for (const Command::Example& example : command.examples)
    examples += format_example(command, example);
  app.footer(examples + '\n' + kExitStatuses);
}

BoundRequest make_request(const CLI::App& app, const Command& command) {
  for (const std::string& argument : app.remaining()) {
    if (argument.starts_with("--") && argument != "--")
      find_option(command, argument.substr(2, argument.find('=') - 2));
  }
  for (const std::string& argument : app.remaining()) {
    if (argument == "--") continue;
    throw_input_error("unexpected argument '{}'; quote a formula, and put commas in a list",
                      argument);
  }
  BoundRequest request;
  if (!command.input.name.empty()) {
    for (const std::string& path : app.get_option(command.input.name)->results()) {
      request.input = std::filesystem::path(path);
    }
  }
  for (const Option& option : command.options) {
    for (const std::string& text : app.get_option("--" + option.name)->results()) {
      if (text.starts_with("--")) {
        throw_option_error(option.name, "got '{}', which looks like an option; expected {}", text,
                           option.value);
      }
      request.arguments.add(option.name, text);
    }
  }
  return request;
}

// The text to print and the exit status.
struct ProgramOutput {
  std::string text;
  ExitStatus status = kDone;
};

void print_diagnostic(const std::string& message) {
  std::fprintf(stderr, "ftpl: %s\n", message.c_str());
}

// Makes a write to a closed pipe or descriptor fail with an error that print_output() can handle. A
// closed standard descriptor is reopened on /dev/null, so that no file opened later receives the
// output.
void guard_standard_streams() {
  std::signal(SIGPIPE, SIG_IGN);
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitStatus print_output(const ProgramOutput& output) {
  const std::string& text = output.text;
  std::FILE* stream = output.status == kBadInput ? stderr : stdout;
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0) {
    return output.status;
  }
  print_diagnostic(fmt::format("cannot write the result: {}. Here it is:\n{}",
                               std::generic_category().message(errno), text));
  return kFailure;
}

Result run_monitored(const Command& command, BoundRequest request,
                     const ExecutionContext& base_execution) {
  ProgressLine line;
  install_signal_handlers();
  request.execution = base_execution;
  if (base_execution.writes_files)
    request.execution.phases = [&](auto phases) { line.show(phases); };
  request.execution.interrupted = was_interrupted;
  request.execution.warn = [&](const Message& message) {
    line.erase();
    print_diagnostic(message.text);
  };
  return run_bound_command(command, request);
}

ProgramOutput execute_arguments(int argc, char** argv, const ExecutionContext& base_execution) {
  const std::string first = argc > 1 ? argv[1] : "";
  if (first.empty()) return {format_overview(), kBadInput};
  if (first == "--version") return {fmt::format("ftpl {}\n", version())};
  if (first == "--help" || first == "-h" || first == "help") return {format_overview()};

  const Command& command = find_command(first);
  CLI::App app(command.summary, "ftpl " + command.name);
  declare_options(app, command);
  try {
    app.parse(argc - 1, argv + 1);
  } catch (const CLI::CallForHelp&) {
    return {app.help()};
  } catch (const CLI::ParseError& error) {
    throw_input_error("{}", error.what());
  }
  const Result result = run_monitored(command, make_request(app, command), base_execution);
  if (!base_execution.writes_files) return {};
  if (app.count("--json") > 0) return {result.json_text(), result.exit_status()};
  // The table omits the data of the file that could not be written. For `report`, the input file
  // still has them.
  if (result.has_write_failure() && !command.reads_result) {
    print_diagnostic("Here is the complete result:\n" + result.json_text());
  }
  return {result.table_text(), result.exit_status()};
}

ProgramOutput execute_collectively(int argc, char** argv, Transport& transport) {
  Communicator communicator(transport);
  ProgramOutput output;
  communicator.run_collective([&] {
    const ThreadLimit limit(compute_thread_share(communicator));
    output = execute_arguments(argc, argv,
                               {.ranks = &communicator, .writes_files = communicator.index() == 0});
  });
  return output;
}

// Only rank 0 prints or exits with a nonzero status, because a launcher kills it as soon as another
// rank fails.
ExitStatus run_program(int argc, char** argv) {
  guard_standard_streams();
  std::unique_ptr<Transport> transport;
  const auto is_secondary_rank = [&] { return transport && transport->rank() > 0; };
  const auto report_failure = [&](const char* message, ExitStatus status) {
    if (is_secondary_rank()) return kDone;
    print_diagnostic(message);
    return status;
  };
  try {
    transport = connect_to_ranks();
    const ProgramOutput output = transport ? execute_collectively(argc, argv, *transport)
                                           : execute_arguments(argc, argv, {});
    return is_secondary_rank() ? kDone : print_output(output);
  } catch (const InputError& error) {
    return report_failure(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory; use fewer points, rounds or --threads, or allow more",
                          kFailure);
  } catch (const std::exception& error) {
    return report_failure(error.what(), kFailure);
  }
}

}  // namespace
}  // namespace ftpl

int main(int argc, char** argv) { return ftpl::run_program(argc, argv); }
