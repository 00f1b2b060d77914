// Workarounds for two libgomp failures: it exits with status 1 if it cannot start a thread, and
// after a fork it deadlocks on threads that the child did not inherit.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace ftpl {

// Parses a value of OMP_STACKSIZE to bytes: a count with an optional unit B, K (the default), M or
// G. Empty if it is malformed, in which case libgomp ignores it.
std::optional<std::size_t> parse_stack_size(std::string_view text);

// Returns `requested`, or fewer if the process's resource limits do not allow that many OpenMP
// threads.
int limit_team_size(int requested);

// Whether the calling thread's pool of OpenMP threads may have been lost in a fork.
bool may_have_stale_thread_pool();

}  // namespace ftpl
