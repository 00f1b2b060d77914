#include "commands/report_writer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/files.h"
#include "results/report/report.h"

namespace ftpl {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxEmbeddedInputBytes = 16'384;

fs::path get_saved_result_path(const ProblemSource& input) {
  std::error_code ignored;
  return fs::is_directory(input.path(), ignored) ? input.path() / kResultFile : input.path();
}

fs::path get_default_report_directory(const fs::path& result) {
  if (!fs::is_regular_file(result)) {
    read_result(result);  // throws the specific error for a missing file
    throw_input_error(
        "{} is not a regular file, so there is no default output directory; expected {}",
        result.string(), quote_option("out"));
  }
  const fs::path parent = result.has_parent_path() ? result.parent_path() : ".";
  return result.filename() == kResultFile ? parent : parent / (result.stem().string() + "-report");
}

}  // namespace

ReportWriter::ReportWriter(const Command& command, const BoundRequest& request)
    : command_(command),
      fallback_renderer_(request.fallback_renderer),
      in_memory_(!request.input.empty() && request.input.path().empty()) {
  const std::optional<std::string> out = request.arguments.get_text("out");
  const fs::path& input = request.input.path();
  if (!request.execution.writes_files) return;
  if (command.reads_result) {
    const fs::path saved = get_saved_result_path(request.input);
    directory_ =
        open_report_directory(out ? fs::path(*out) : get_default_report_directory(saved), saved);
    return;
  }
  if (!out) return;
  directory_ = open_report_directory(*out);
  std::error_code ignored;
  if (fs::is_regular_file(input, ignored) &&
      fs::file_size(input, ignored) <= kMaxEmbeddedInputBytes) {
    input_text_ = read_file(input).bytes;
  }
}

void ReportWriter::write(Result& result, const ExecutionContext& execution) const {
  // `report` was interrupted while it read the saved result.
  if (!directory_ || result.json().at("command") == "report") return;
  Json& run = result.run();
  run.erase("out");
  if (input_text_) run["input"] = *input_text_;
  if (in_memory_) run["in_memory"] = true;
  Json out = {{"folder", directory_->path().string()}, {"redrawn", command_.reads_result}};
  std::vector<std::string> notices;
  try {
    Cancellation cancellation(execution.interrupted, execution.phases, execution.poll_timing);
    notices = write_report(result, *directory_, &cancellation, fallback_renderer_);
    if (command_.reads_result && !notices.empty() && cancellation.poll()) {
      out["failure"] = "interrupted";
    }
  } catch (const std::exception& error) {
    out["failure"] = error.what();
    notices = {fmt::format("The result was not saved: {}", error.what())};
  }
  run["out"] = std::move(out);
  if (!execution.warn) return;
  for (const std::string& notice : notices) execution.warn({notice, notice});
}

std::vector<Option> declare_output_options(const Command& command) {
  std::vector<Option> options = {
      {"out", "DIR",
       command.reads_result
           ? "Write here (default: beside result.json, or NAME-report for NAME.json)"
           : "Write result.json, CSV and LaTeX tables, figures and report.html in DIR"}};
  if (command.has_leaders) {
    options.push_back({"leaders", "", "Keep one round's leaders for the figures, as a report does",
                       OptionKind::kFlag});
  }
  return options;
}

Command make_report_command() {
  return {.name = "report",
          .summary = "Make the tables, figures and report.html of a saved result",
          .input = {"RESULT", "The directory of --out, its result.json, or what --json printed"},
          .examples = {{"relu", "regenerate the report in the directory relu"},
                       {"saved.json --out paper/figures", "from the output of --json"}},
          .run =
              [](const BoundRequest& request) {
                return read_result(get_saved_result_path(request.input));
              },
          .reads_result = true};
}

}  // namespace ftpl
