// Terminal interaction during a run: the progress line and interrupt signals.
#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <span>

#include "runtime/cancellation.h"

namespace ftpl {

// mpirun passes SIGUSR1 on to its ranks.
inline constexpr std::array kInterruptSignals = {SIGINT, SIGTERM, SIGUSR1};

// Makes kInterruptSignals request cancellation. A signal more than one second after the first
// terminates the process immediately.
void install_signal_handlers();
bool was_interrupted();

// Prints to standard error, if that is a terminal and the run is long enough. The destructor erases
// the line.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { erase(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(std::span<const PhaseStatus> phases);
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_terminal_;
  bool is_shown_ = false;
  Clock::time_point last_update_ = Clock::now();
};

}  // namespace ftpl
