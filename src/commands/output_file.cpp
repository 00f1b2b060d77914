#include "commands/output_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace ftpl {

bool try_write_output(Json& result, const char* option, const std::filesystem::path& path,
                      const ExecutionContext& execution, const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception& error) {
    result["run"]["write_failure"] = error.what();
    if (execution.warn)
      execution.warn(format_message("{} was not saved: {}", quote_option(option), error.what()));
    return false;
  }
  result["run"][option] = path.string();
  return true;
}

}  // namespace ftpl
