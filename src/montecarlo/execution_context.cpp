#include "montecarlo/execution_context.h"

#include <fmt/format.h>

namespace ftpl {

ExecutionContext make_execution_context(const Monitor& monitor) {
  return {.progress = monitor.progress,
          .interrupted = monitor.interrupted,
          .phases = monitor.phases,
          .poll_timing = monitor.poll_timing};
}

ExecutionContext make_subcontext(const ExecutionContext& whole, std::size_t index,
                                 std::size_t count) {
  ExecutionContext part = whole;
  if (whole.checkpoint != nullptr) part.checkpoint_key_prefix += fmt::format("{}.", index);
  if (whole.progress) {
    part.progress = [&whole, index, count](double fraction) {
      whole.progress((static_cast<double>(index) + fraction) / static_cast<double>(count));
    };
  }
  return part;
}

bool is_interrupted(const ExecutionContext& execution) {
  return execution.interrupted && execution.interrupted();
}

}  // namespace ftpl
