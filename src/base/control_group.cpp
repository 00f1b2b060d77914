#include "base/control_group.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace ftpl {

std::optional<double> read_kernel_value(const std::filesystem::path& file, std::string_view key) {
  std::ifstream tokens(file);
  for (std::string token; token != key && tokens >> token;) {
  }
  double value = 0;
  if (tokens >> value) return value;
  return std::nullopt;
}

std::vector<ControlGroups::Group> ControlGroups::list_groups(std::string_view controller) const {
  std::vector<Group> groups;
  std::ifstream lines(membership_);
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && !("," + controllers + ",").contains("," + std::string(controller) + ",")) {
      continue;
    }
    groups.push_back({is_version_2 ? mount_ : mount_ / controller, is_version_2});
    for (const auto& name : std::filesystem::path(path).relative_path()) {
      groups.push_back({groups.back().directory / name, is_version_2});
    }
  }
  return groups;
}

double ControlGroups::get_available_memory() const {
  double available = HUGE_VAL;
  for (const Group& group : list_groups("memory")) {
    const auto read_limit = [&](const char* file) {
      return read_kernel_value(group.directory / file).value_or(HUGE_VAL);
    };
    const auto read_usage = [&](const char* file, std::string_view key = {}) {
      return read_kernel_value(group.directory / file, key).value_or(0);
    };
    const double limit = group.is_version_2
                             ? std::min(read_limit("memory.max"), read_limit("memory.high"))
                             : read_limit("memory.limit_in_bytes");
    if (limit == HUGE_VAL) continue;
    // Version 1 does not itemize kernel memory, which is large only when slab caches are.
    const double used =
        group.is_version_2
            ? read_usage("memory.current") - read_usage("memory.stat", "active_file") -
                  read_usage("memory.stat", "inactive_file") -
                  read_usage("memory.stat", "slab_reclaimable")
            : read_usage("memory.usage_in_bytes") - read_usage("memory.stat", "total_active_file") -
                  read_usage("memory.stat", "total_inactive_file") -
                  read_usage("memory.kmem.usage_in_bytes");
    available = std::min(available, limit - std::max(used, 0.0));
  }
  return available;
}

double ControlGroups::get_cpu_quota() const {
  double processors = HUGE_VAL;
  for (const Group& group : list_groups("cpu")) {
    // In microseconds. No limit is "max" in version 2, which reads as 0, and -1 in version 1.
    double quota = 0;
    double period = 0;
    if (group.is_version_2) {
      std::ifstream(group.directory / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(group.directory / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group.directory / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) processors = std::min(processors, quota / period);
  }
  return processors;
}

}  // namespace ftpl
