// Isolates in a child process a call that may abort or hang, such as MPI_Init.
#pragma once

#include <chrono>
#include <functional>

namespace ftpl {

enum class StartupOutcome { kCompleted, kAborted, kTimedOut };

// Forks and calls `start` in the child, where this returns kCompleted and the program continues.
// The parent forwards signals and exits with the child's status. In the parent this returns only if
// the child terminated within `start`, or was killed there after `timeout`. The process must be
// single-threaded.
StartupOutcome supervise_startup(const std::function<void()>& start,
                                 std::chrono::duration<double> timeout);

}  // namespace ftpl
