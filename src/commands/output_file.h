// Writes the files of --witness and --indices. A write failure does not discard the result.
#pragma once

#include <filesystem>
#include <functional>

#include "montecarlo/runner.h"
#include "results/result.h"

namespace ftpl {

// Calls `write`, which saves a part of `result` to `path`, and records `path` as run.`option`.
// If `write` throws, the message goes to `execution` and to run.write_failure. Returns whether the
// file was written.
bool try_write_output(Json& result, const char* option, const std::filesystem::path& path,
                      const ExecutionContext& execution, const std::function<void()>& write);

}  // namespace ftpl
