// The SIMD kernels of DominanceFilter::prune. Their results do not depend on the vector width.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "numeric/interval.h"

namespace ftpl {

struct DominancePass {
  std::span<const Interval> box;
  const double* coordinates = nullptr;  // indexed by k * stride + slot
  std::size_t stride = 0;
  std::array<double*, 2> losses = {};
  std::size_t size = 0;       // a multiple of the widest vector
  double relative_error = 0;  // of a loss difference, relative to |L(p)| + |L(q)|
  double absolute_error = 0;  // of the box's maximum of sigma . (p - q)
};

// Returns the first slot that dominates `slot` by the largest floating-point margin, or pass.size
// if none does.
std::size_t find_dominator(const DominancePass& pass, std::size_t round, std::size_t slot);

// Marks the slots that `slot` dominates in each round. Returns the number of slots that are
// undominated in at least one round.
std::size_t mark_dominated(const DominancePass& pass, std::size_t slot);

}  // namespace ftpl
