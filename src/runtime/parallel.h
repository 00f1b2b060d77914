// Parallel loops. This is the only code that opens OpenMP regions.
#pragma once

#include <cstddef>
#include <functional>

#include "ftpl/thread_limit.h"

namespace ftpl {

// Calls body(0), ..., body(count - 1) on all threads; when nested, serially on the calling thread.
// Rethrows the exception of the lowest index, so that errors do not depend on the thread count.
// Throws Cancelled, with some tasks not run, once the current Cancellation's grace period has
// expired.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

// parallel_for over [0, count) in chunks of at most `chunk_size` indices: body(first, size).
void parallel_for_chunks(std::size_t count, std::size_t chunk_size,
                         const std::function<void(std::size_t, std::size_t)>& body);

// Without a ThreadLimit or OMP_NUM_THREADS, at most the cgroups' CPU quota, rounded up.
int get_thread_count();

}  // namespace ftpl
