#include "base/limits.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "base/control_group.h"
#include "base/error.h"

namespace ftpl {
namespace {

double get_remaining_under_rlimit(decltype(RLIMIT_AS) resource, std::string_view usage_key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
  return static_cast<double>(limit.rlim_cur) -
         1024 * read_kernel_value("/proc/self/status", usage_key).value_or(0);
}

std::string format_memory_size(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", bytes / 1e6)
                     : fmt::format("{:.4g} GB", bytes / 1e9);
}

}  // namespace

double get_available_memory() {
  const double system_available =
      1024 * read_kernel_value("/proc/meminfo", "MemAvailable:").value_or(HUGE_VAL);
  return std::max(0.0, std::min({system_available, get_remaining_under_rlimit(RLIMIT_AS, "VmSize:"),
                                 get_remaining_under_rlimit(RLIMIT_DATA, "VmData:"),
                                 ControlGroups().get_available_memory()}));
}

void require_memory(double bytes, std::string_view subject) {
  // Below this size, querying the kernel costs more than building the problem.
  constexpr double kMinCheckedBytes = 16e6;
  if (bytes < kMinCheckedBytes) return;
  const double available = get_available_memory();
  if (bytes > available) {
    throw_input_error("{} needs {} of memory, but {} is available", subject,
                      format_memory_size(bytes), format_memory_size(available));
  }
}

}  // namespace ftpl
