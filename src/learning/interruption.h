// Cancels a computation that has no partial result. The command catches Cancelled and keeps the
// entries already completed.
#pragma once

#include "montecarlo/runner.h"
#include "runtime/cancellation.h"

namespace ftpl {

inline void throw_if_interrupted(const ExecutionContext& execution) {
  if (is_interrupted(execution)) throw Cancelled();
}

}  // namespace ftpl
