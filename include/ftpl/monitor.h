// The callbacks through which a caller observes and interrupts a command.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ftpl {

struct PollTiming {
  // The minimum interval between two polls.
  std::chrono::milliseconds period{20};
  // The delay from an interruption to cancellation, during which verdicts can be computed from the
  // samples already drawn.
  std::chrono::milliseconds grace_period{500};
};

struct PhaseStatus {
  std::string_view name;
  double seconds_elapsed = 0;
  std::optional<double> fraction = {};      // empty if the amount of work is unknown
  std::optional<double> seconds_left = {};  // empty until a rate has been measured
};

// Receives the active phases, outermost first.
using PhaseObserver = std::function<void(std::span<const PhaseStatus>)>;

// Formats the progress line from the phases that exceed a minimum duration. Empty if there are
// none.
std::string format_phases(std::span<const PhaseStatus> phases);

// Any callback may be empty. All are called only on the command's thread.
struct Monitor {
  std::function<void(double fraction)> progress = {};
  // Returning true ends the command early, with valid intervals.
  std::function<bool()> interrupted = {};
  PhaseObserver phases = {};  // called at every poll
  PollTiming poll_timing = {};
};

}  // namespace ftpl
