// The limits on memory and CPU time that containers and schedulers set through Linux cgroups.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace ftpl {

// The number after the token `key` in a procfs or cgroupfs file; with an empty key, its first
// token.
std::optional<double> read_kernel_value(const std::filesystem::path& file,
                                        std::string_view key = {});

// The cgroups, of version 1 or 2, that the file `membership` lists, and their ancestors. Each
// getter gives the tightest limit among them, or infinity if there is none.
class ControlGroups {
 public:
  explicit ControlGroups(std::filesystem::path membership = "/proc/self/cgroup",
                         std::filesystem::path mount = "/sys/fs/cgroup")
      : membership_(std::move(membership)), mount_(std::move(mount)) {}

  // In bytes, before the kernel kills or throttles the process. What it can reclaim counts as free.
  double get_available_memory() const;
  // In processors: CPU time allowed per unit of wall-clock time.
  double get_cpu_quota() const;

 private:
  struct Group {
    std::filesystem::path directory;
    bool is_version_2 = false;
  };

  std::vector<Group> list_groups(std::string_view controller) const;

  std::filesystem::path membership_;
  std::filesystem::path mount_;
};

}  // namespace ftpl
