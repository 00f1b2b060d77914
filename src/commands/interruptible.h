// Connects a command's ExecutionContext to its inner loops through one Cancellation.
#pragma once

#include <functional>
#include <string_view>

#include "montecarlo/runner.h"
#include "results/result.h"

namespace ftpl {

// Calls `work` with a copy of `execution` whose `interrupted` callback latches, saves the
// checkpoint when due, and is synchronized across ranks. Every loop inside `work` polls
// `execution`. If `work` throws Cancelled, returns an interrupted result of `command` without
// entries. A nested call that receives the copy shares the outer call's Cancellation.
Result run_interruptibly(std::string_view command, const ExecutionContext& execution,
                         const std::function<Result(const ExecutionContext&)>& work);

}  // namespace ftpl
