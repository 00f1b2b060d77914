// Cancellable growth of large vectors. Page faults make zeroing gigabytes take seconds, which
// exceeds the poll period.
#pragma once

#include <algorithm>
#include <cstddef>

#include "runtime/cancellation.h"

namespace ftpl {

// Grows `values` to `size` value-initialized elements, checking for cancellation every 16 MiB.
template <typename Vector>
void grow_cancellably(Vector& values, std::size_t size) {
  constexpr std::size_t kStep = (std::size_t{1} << 24U) / sizeof(typename Vector::value_type);
  if (size <= values.size() + kStep) return values.resize(size);
  values.reserve(size);
  for (Phase phase("allocating memory"); values.size() < size; Cancellation::check()) {
    phase.set_progress(values.size(), size);
    values.resize(std::min(size, values.size() + kStep));
  }
}

}  // namespace ftpl
