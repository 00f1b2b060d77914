#include "cli/launcher.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "base/control_group.h"

namespace ftpl {
namespace {

// `assignment` is NAME=VALUE.
bool was_started_with(pid_t process, const std::string& assignment) {
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry == assignment) return true;
  }
  return false;
}

bool has_loaded_mpi(pid_t process) {
  std::ifstream mappings(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(mappings, line);) {
    if (line.substr(line.rfind('/') + 1).starts_with("libmpi")) return true;
  }
  return false;
}

pid_t get_parent(pid_t process) {
  return static_cast<pid_t>(
      read_kernel_value(fmt::format("/proc/{}/status", process), "PPid:").value_or(0));
}

}  // namespace

LaunchInfo detect_launch() {
  const char* alone = std::getenv("FTPL_ALONE");
  if (alone != nullptr && std::string_view(alone) == "1") return {};
  // Open MPI's mpirun, then MPICH's, then srun: the innermost launcher takes precedence.
  // SLURM_NTASKS is ignored, because a batch script, which runs once, also has it.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    if (value == nullptr) continue;
    LaunchInfo launch{std::strtoul(value, nullptr, 10)};
    const std::string assignment = fmt::format("{}={}", name, value);
    for (pid_t ancestor = getppid();
         launch.process_count > 1 && was_started_with(ancestor, assignment);
         ancestor = get_parent(ancestor)) {
      if (has_loaded_mpi(ancestor)) return {};
      launch.is_indirect = true;
    }
    return launch;
  }
  return {};
}

}  // namespace ftpl
