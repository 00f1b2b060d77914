// Distributes a command's independent tasks over threads and ranks, and records them in its
// checkpoint. Without ranks or a checkpoint these are plain loops. Call them on the command's
// thread.
#pragma once

#include <string_view>

#include "montecarlo/runner.h"

namespace ftpl {

// The total thread count of all ranks.
std::size_t get_worker_count(const ExecutionContext& execution);

// Runs task(0), ..., task(count - 1), each on some thread of some rank, and returns all results in
// order on every rank. The call fails if the ranks pass different values of `subject`. A task must
// not use the execution context.
std::vector<std::string> distributed_map(const ExecutionContext& execution,
                                         std::string_view subject, std::size_t count,
                                         const std::function<std::string(std::size_t)>& task);

// Tasks that each use all threads and may start sampling runs, such as the steps of a sweep. A
// task's result must depend only on its index.
struct ResumableTasks {
  std::size_t count = 0;
  // Computes and stores a task's result, or a partial result if interrupted, in which case it may
  // throw Cancelled. Indices increase, possibly with gaps, until `rewind` is called.
  std::function<void(std::size_t, const ExecutionContext&)> compute;
  std::function<void()> rewind = {};
  // Serialize and deserialize a stored result. Without them every rank computes every task, and the
  // checkpoint keeps only the draws.
  std::function<std::string(std::size_t)> save = {};
  std::function<void(std::size_t, const std::string&)> restore = {};
};

// Starts a phase for a loop that advances it once for each of `count` tasks.
Phase start_tasks_phase(std::size_t count);

// Restores the tasks recorded in the checkpoint, and computes the rest. Ranks first compute
// disjoint tasks, and then share the draws of those that exceeded the work limit. Returns false if
// interrupted.
bool run_resumable_tasks(const ResumableTasks& tasks, const ExecutionContext& execution);

}  // namespace ftpl
