#include "runtime/openmp_runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace ftpl {
namespace {

std::optional<std::size_t> get_openmp_stack_size() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE", "OMP_STACKSIZE_ALL"}) {
    const char* text = std::getenv(name);
    if (const auto size = text != nullptr ? parse_stack_size(text) : std::nullopt) return size;
  }
  return std::nullopt;
}

// A thread retains its stack until it is joined. std::thread would also allocate a malloc arena
// that is never freed.
int count_startable_threads(int requested) {
  std::vector<pthread_t> started;
  started.reserve(requested);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (const auto size = get_openmp_stack_size()) pthread_attr_setstacksize(&attributes, *size);
  const auto idle = [](void*) -> void* { return nullptr; };
  for (pthread_t thread{}; std::ssize(started) < requested &&
                           pthread_create(&thread, &attributes, idle, nullptr) == 0;) {
    started.push_back(thread);
  }
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return static_cast<int>(started.size());
}

// Tests PF_FORKNOEXEC in the ninth field of /proc/self/stat. The second field may contain spaces.
bool is_forked_without_exec() {
  constexpr unsigned long kForkNoExec = 0x40;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned long flags = 0;
  fields >> flags;
  return (flags & kForkNoExec) != 0;
}

// The dynamic linker lists objects in the order of loading, so a dependency follows its first user.
bool was_libgomp_loaded_earlier() {
  static const int marker = 0;
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(&marker, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  for (; object != nullptr; object = object->l_prev) {
    if (std::string_view(object->l_name).contains("libgomp")) return true;
  }
  return false;
}

// The pool is released before every fork that follows the loading of this library, whoever started
// its threads. True if the library was loaded too late for that, after a fork.
bool install_fork_handler() noexcept {
  const auto release_pool = [] {
    if (!may_have_stale_thread_pool()) omp_pause_resource_all(omp_pause_soft);
  };
  pthread_atfork(release_pool, nullptr, nullptr);
  return was_libgomp_loaded_earlier() && is_forked_without_exec();
}

const bool loaded_after_fork = install_fork_handler();

}  // namespace

std::optional<std::size_t> parse_stack_size(std::string_view text) {
  std::istringstream tokens{std::string(text)};
  std::size_t count = 0;
  if (text.contains('-') || !(tokens >> count)) return std::nullopt;
  char unit = 'K';
  tokens >> unit;
  const std::size_t power = std::string_view("BKMG").find(
      static_cast<char>(std::toupper(static_cast<unsigned char>(unit))));
  if (power == std::string_view::npos || tokens >> unit || count > SIZE_MAX >> (10 * power)) {
    return std::nullopt;
  }
  return count << (10 * power);
}

int limit_team_size(int requested) {
  // Each thread's malloc arena reserves eight times the address space of a default stack.
  constexpr int kStacksPerThread = 16;
  thread_local int last_requested = 1;
  thread_local int granted = 1;
  if (last_requested != requested) {
    last_requested = requested;
    const int started = count_startable_threads(requested);
    granted = started == requested ? requested : std::max(1, started / kStacksPerThread);
  }
  return granted;
}

// Pools belong to threads, and the thread that forked is the child's main thread.
bool may_have_stale_thread_pool() { return loaded_after_fork && gettid() == getpid(); }

}  // namespace ftpl
