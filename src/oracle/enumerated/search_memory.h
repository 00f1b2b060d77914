#pragma once

#include <fmt/format.h>

#include "base/limits.h"
#include "model/domain/domain.h"

namespace ftpl {

// The approximate memory of two rounds' exact sums and search structures.
inline double estimate_search_bytes(const Domain& domain) {
  return static_cast<double>(domain.size() * (120 + 16 * domain.dimension()));
}

// `fraction` is the part of estimate_search_bytes(domain) that the caller needs.
inline void check_memory_for_search(const Domain& domain, double fraction = 1) {
  require_memory(fraction * estimate_search_bytes(domain),
                 fmt::format("the search over {} points", domain.size()));
}

}  // namespace ftpl
