#include "oracle/measure.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ftpl {

double compute_step_norm(Measure measure, std::span<const double> lengths) {
  if (measure == Measure::kL1) return std::accumulate(lengths.begin(), lengths.end(), 0.0);
  if (measure == Measure::kL2) {
    // The squares of all doubles fit in a long double.
    long double squares = 0;
    for (const long double length : lengths) squares += length * length;
    return static_cast<double>(std::sqrt(squares));
  }
  const double longest = std::ranges::max(lengths);
  return measure == Measure::kLinf ? longest : static_cast<double>(longest > 0);
}

}  // namespace ftpl
