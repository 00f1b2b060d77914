#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string>

namespace ftpl {
namespace {

constexpr std::chrono::milliseconds kProgressPeriod(250);

std::atomic<std::int64_t> first_signal_ms = 0;

// `timeout` and launchers may deliver one request twice, so only a late repeat counts as a second.
void handle_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t ms = 1 + now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (!first_signal_ms.compare_exchange_strong(first, ms) && ms - first > 1000) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void install_signal_handlers() {
  for (const int signal : kInterruptSignals) std::signal(signal, handle_signal);
  // Exceeding RLIMIT_FSIZE must fail the write instead of terminating the process.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted() { return first_signal_ms != 0; }

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::erase() {
  if (is_shown_) std::fputs("\r\033[K", stderr);
  is_shown_ = false;
}

void ProgressLine::show(std::span<const PhaseStatus> phases) {
  if (!is_terminal_ || Clock::now() - last_update_ < kProgressPeriod) return;
  last_update_ = Clock::now();
  const std::string text = format_phases(phases);
  if (text.empty()) return erase();
  is_shown_ = true;
  std::fprintf(stderr, "\r%s\033[K", text.c_str());
}

}  // namespace ftpl
