#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "ftpl/input_error.h"
#include "ftpl/monitor.h"

namespace ftpl {

class Checkpoint;
class Communicator;

// The callbacks, ranks and checkpoint of one command. Used only on the command's thread.
struct ExecutionContext {
  std::function<void(double fraction)> progress = {};  // of the current run
  // Returning true ends the command early, with valid intervals. Inside run_interruptibly it is a
  // collective operation, so all ranks must call it at the same points, which must not depend on
  // time, memory or the thread count.
  std::function<bool()> interrupted = {};
  std::function<bool()> interrupted_locally = {};  // set by run_interruptibly; not collective
  std::function<void(const Message&)> warn = {};   // reports non-fatal errors
  Communicator* ranks = nullptr;                   // null for a single process
  bool writes_files = true;                        // true on exactly one rank
  Checkpoint* checkpoint = nullptr;
  std::string checkpoint_key_prefix = {};  // position in the command
  // Receives a run's completed and predicted remaining work before each batch. The scheduler uses
  // it to interrupt a task that all ranks should share.
  std::function<void(double completed, double remaining)> observe_work = {};
  PhaseObserver phases = {};  // called at every poll
  PollTiming poll_timing = {};
};

// The context of a single process without a checkpoint.
ExecutionContext make_execution_context(const Monitor& monitor);

// Returns the context of part `index` of `count` equal parts. `whole` must outlive it.
ExecutionContext make_subcontext(const ExecutionContext& whole, std::size_t index,
                                 std::size_t count);

bool is_interrupted(const ExecutionContext& execution);

}  // namespace ftpl
