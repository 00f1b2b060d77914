#include "cli/cluster.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/serialization.h"
#include "cli/launcher.h"
#include "cli/supervisor.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Large jobs start slowly, but if the launcher started ftpl directly, every rank eventually
// connects.
std::chrono::duration<double> get_startup_timeout(const LaunchInfo& launch) {
  const char* text = std::getenv("FTPL_MPI_TIMEOUT");
  const double seconds = text != nullptr ? std::strtod(text, nullptr) : 0;
  return std::chrono::duration<double>(seconds > 0 ? seconds : launch.is_indirect ? 20 : 600);
}

}  // namespace

std::unique_ptr<Transport> connect_to_ranks() {
  const LaunchInfo launch = detect_launch();
  const std::size_t process_count = launch.process_count;
  if (process_count <= 1) return nullptr;
  const auto make_connection_error = [&](const std::string& cause) {
    return std::runtime_error(fmt::format(
        "started as one of {} processes, but {}; to run each independently, set FTPL_ALONE=1",
        process_count, cause));
  };

  const auto plugin =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("libftpl_mpi.so");
  // Open MPI's own plugins look for its symbols in the global scope.
  void* library = dlopen(plugin.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* connect = library != nullptr ? dlsym(library, "ftpl_connect") : nullptr;
  if (connect == nullptr) {
    throw make_connection_error(fmt::format("this build cannot use MPI ({})", dlerror()));
  }
  std::unique_ptr<Transport> transport;
  const auto timeout = get_startup_timeout(launch);
  const StartupOutcome outcome = supervise_startup(
      [&] { transport.reset(reinterpret_cast<Transport* (*)()>(connect)()); }, timeout);
  if (outcome == StartupOutcome::kAborted) {
    throw make_connection_error(
        "MPI could not be initialized: srun needs --mpi=pmix, and each rank of one launch can run "
        "only one MPI program");
  }
  if (outcome == StartupOutcome::kTimedOut) {
    throw make_connection_error(fmt::format(
        "the other ranks did not join within {:g} s (FTPL_MPI_TIMEOUT)", timeout.count()));
  }
  if (transport->size() != process_count) {
    throw make_connection_error(
        fmt::format("MPI reports {} ranks: use the mpirun of the MPI that ftpl was built with, "
                    "or srun --mpi=pmix",
                    transport->size()));
  }
  return transport;
}

int compute_thread_share(Communicator& communicator) {
  utsname host{};
  uname(&host);
  cpu_set_t processors{};
  sched_getaffinity(0, sizeof processors, &processors);
  const std::string affinity_key = pack(std::string_view(host.nodename), processors);
  const auto sharing_rank_count = static_cast<int>(
      std::ranges::count(communicator.exchange("processors", affinity_key), affinity_key));
  return std::getenv("OMP_NUM_THREADS") != nullptr
             ? 0
             : std::max(1, get_thread_count() / sharing_rank_count);
}

}  // namespace ftpl
