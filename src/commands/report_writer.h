// Implements --out for every command, and `ftpl report`.
#pragma once

#include <optional>

#include "commands/command.h"
#include "results/report/output_directory.h"

namespace ftpl {

class ReportWriter {
 public:
  // Construct before the run. Throws InputError if the output directory is unusable.
  ReportWriter(const Command& command, const BoundRequest& request);

  // Preserves `result` on failure: the error goes to execution.warn and to run.out.failure.
  void write(Result& result, const ExecutionContext& execution) const;

 private:
  const Command& command_;
  std::optional<OutputDirectory> directory_;
  std::optional<std::string> input_text_;
  FigureRenderer fallback_renderer_;
  bool in_memory_;
};

std::vector<Option> declare_output_options(const Command& command);

Command make_report_command();

}  // namespace ftpl
