#include "cli/supervisor.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <new>
#include <system_error>

#include "cli/terminal.h"

namespace ftpl {
namespace {

[[noreturn]] void exit_with_wait_status(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  sigset_t none;
  sigemptyset(&none);
  std::signal(WTERMSIG(status), SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

// `signals` are blocked, and include SIGCHLD.
StartupOutcome wait_for_child(pid_t child, const sigset_t& signals,
                              const std::atomic<bool>& has_started,
                              std::chrono::duration<double> timeout) {
  const auto start_time = std::chrono::steady_clock::now();
  bool was_signalled = false;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (!has_started && std::chrono::steady_clock::now() - start_time > timeout) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return StartupOutcome::kTimedOut;
    }
    constexpr timespec kPeriod{.tv_sec = 0, .tv_nsec = 250'000'000};
    const int signal = sigtimedwait(&signals, nullptr, &kPeriod);
    if (signal <= 0 || signal == SIGCHLD) continue;
    was_signalled = true;
    kill(child, signal);
  }
  if (has_started || (was_signalled && WIFSIGNALED(status))) exit_with_wait_status(status);
  return StartupOutcome::kAborted;
}

}  // namespace

StartupOutcome supervise_startup(const std::function<void()>& start,
                                 std::chrono::duration<double> timeout) {
  void* shared = mmap(nullptr, sizeof(std::atomic<bool>), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  auto* has_started = new (shared) std::atomic<bool>(false);

  sigset_t signals;
  sigset_t previous_mask;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  for (const int signal : kInterruptSignals) sigaddset(&signals, signal);
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, waitpid gives no status
  sigprocmask(SIG_BLOCK, &signals, &previous_mask);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  if (child > 0) return wait_for_child(child, signals, *has_started, timeout);

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
  start();
  *has_started = true;
  return StartupOutcome::kCompleted;
}

}  // namespace ftpl
