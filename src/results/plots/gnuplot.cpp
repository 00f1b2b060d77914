#include "results/plots/gnuplot.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <optional>
#include <system_error>
#include <thread>

#include "base/atomic_write.h"
#include "base/temporary_directory.h"
#include "io/files.h"
#include "results/plots/gnuplot_script.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

constexpr const char* kLogFile = "messages";

// The environment with GNUTERM=svg. gnuplot fails at start-up if GNUTERM names a terminal that it
// lacks, and without GNUTERM it may initialize a graphical one.
std::vector<char*> make_gnuplot_environment() {
  static std::string terminal = "GNUTERM=svg";
  std::vector<char*> variables = {terminal.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("GNUTERM=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

// Returns the wait status. Kills and reaps `child` before propagating Cancelled.
int wait_for_exit(pid_t child) {
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) {
      Cancellation::check();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  } catch (...) {
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    throw;
  }
  return status;
}

// Runs `command_line` in `directory`. Returns the wait status, or nullopt if the program is not
// found.
std::optional<int> run_process(const std::filesystem::path& directory,
                               std::vector<std::string> command_line) {
  std::vector<char*> arguments;
  arguments.reserve(command_line.size() + 1);
  for (std::string& argument : command_line) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, kLogFile, O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(),
                                 make_gnuplot_environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return std::nullopt;
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command_line[0]);
  return wait_for_exit(child);
}

// The last line of gnuplot's log is its error message.
std::string_view get_last_line(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

std::vector<FigureImages> run_gnuplot(std::span<const Plot> plots, FigureFormats formats) {
  if (plots.empty()) return {};
  const TemporaryDirectory directory(std::filesystem::temp_directory_path());
  const bool with_pdf = formats == FigureFormats::kSvgAndPdf;
  std::vector<std::string> command_line = {"gnuplot", "--default-settings"};
  std::vector<std::string> names;
  for (const Plot& plot : plots) {
    write_atomically(directory.path() / (plot.name + ".gp"), {make_gnuplot_script(plot)},
                     Durability::kCached);
    write_atomically(directory.path() / (plot.name + ".dat"), {make_gnuplot_data(plot)},
                     Durability::kCached);
    command_line.insert(command_line.end(),
                        {"-e", "reset session", "-e", with_pdf ? "with_pdf = 1" : "with_pdf = 0",
                         plot.name + ".gp"});
    names.push_back(plot.name);
  }
  const std::optional<int> status = run_process(directory.path(), std::move(command_line));
  if (!status) return {};
  const auto read_output = [&](const std::string& file) {
    return std::string(read_file(directory.path() / file).bytes);
  };
  if (*status != 0) {
    const std::string cause = WIFSIGNALED(*status)
                                  ? fmt::format("terminated by signal {}", WTERMSIG(*status))
                                  : std::string(get_last_line(read_output(kLogFile)));
    throw std::runtime_error(
        fmt::format("gnuplot could not draw {}: {}", fmt::join(names, ", "), cause));
  }
  // gnuplot ignores write errors, so a full disk shows only as a missing trailer.
  const auto read_figure = [&](const std::string& file, std::string_view trailer) {
    std::string bytes = exists(directory.path() / file) ? read_output(file) : "";
    if (!get_last_line(bytes).ends_with(trailer)) {
      throw std::runtime_error(
          fmt::format("gnuplot left {} incomplete; expected free space in {}, which TMPDIR selects",
                      file, directory.path().parent_path().string()));
    }
    return bytes;
  };
  std::vector<FigureImages> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names) {
    outputs.push_back({read_figure(name + ".svg", "</svg>"),
                       with_pdf ? read_figure(name + ".pdf", "%%EOF") : ""});
  }
  return outputs;
}

}  // namespace ftpl
