// Connects to the other ranks when a launcher, such as mpirun or srun, has started several. MPI is
// in a plugin next to the executable, so a single-process run never loads it.
#pragma once

#include <memory>

#include "runtime/communicator.h"

namespace ftpl {

// Null for a single process. Throws if other ranks exist but are unreachable. Call it before any
// thread starts.
std::unique_ptr<Transport> connect_to_ranks();

// Collective: the default thread count divided among the ranks with the same host and CPU affinity.
// Zero if OMP_NUM_THREADS is set.
int compute_thread_share(Communicator& communicator);

}  // namespace ftpl
