// Writes the files of --out (JSON, CSV, LaTeX, figures, HTML), and reads a saved result.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "results/plots/figure_renderer.h"
#include "results/report/output_directory.h"
#include "results/result.h"
#include "runtime/cancellation.h"

namespace ftpl {

inline constexpr const char* kResultFile = "result.json";

// Throws InputError if a report cannot be written to `path`. See OutputDirectory for `source`.
OutputDirectory open_report_directory(const std::filesystem::path& path,
                                      const std::filesystem::path& source = {});

// Returns warnings for the user, such as that gnuplot is missing. If it throws, an earlier report
// is unchanged. An interrupted result never replaces a complete one. `cancellation` can abort the
// rendering of figures; all other files are still written. `fallback_renderer`, if set, draws
// the figures where gnuplot is not installed.
std::vector<std::string> write_report(const Result& result, const OutputDirectory& directory,
                                      Cancellation* cancellation = nullptr,
                                      const FigureRenderer& fallback_renderer = {});

// Throws InputError if the file is corrupt, has another format version, or is not a result.
Result read_result(const std::filesystem::path& path);

}  // namespace ftpl
