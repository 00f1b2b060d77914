// Detects an MPI launcher from the environment and the ancestor processes.
#pragma once

#include <cstddef>

namespace ftpl {

struct LaunchInfo {
  // The size of the job to join. 1 if no launcher started this process, if FTPL_ALONE is 1, or if
  // an ancestor within the job has loaded MPI and is therefore the rank that the environment
  // describes.
  std::size_t process_count = 1;
  // The launcher started an ancestor, such as a script, whose peers may never run ftpl.
  bool is_indirect = false;
};

LaunchInfo detect_launch();

}  // namespace ftpl
