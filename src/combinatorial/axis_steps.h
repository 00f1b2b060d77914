// The steps of a structured domain's axes in floating point.
#pragma once

#include <cstddef>
#include <vector>

#include "combinatorial/structured_domain.h"

namespace ftpl {

// The double nearest to the step of each coordinate. An axis that consecutive coordinates share is
// rounded once.
inline std::vector<double> round_axis_steps(const StructuredDomain& domain) {
  std::vector<double> steps(domain.dimension());
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const LevelAxis& axis = domain.get_axis(k);
    steps[k] = k > 0 && &axis == &domain.get_axis(k - 1) ? steps[k - 1] : axis.step.to_double();
  }
  return steps;
}

}  // namespace ftpl
