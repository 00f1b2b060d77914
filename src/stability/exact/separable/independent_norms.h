// The mean l2 and linf norms of a vector whose coordinates are independent and discrete.
//
// Both use U(q_1, ..., q_d) = 1 - product of (1 - q_k), which has no cancellation when it is
// accumulated as u + (1 - u) q. The mean linf norm is the integral over x of U(P(|X_k| > x)). With
// S the squared l2 norm, 1 - E exp(-t S) = U(1 - E exp(-t X_k^2)), and
//
//   sqrt(S) = 1 / (2 sqrt(pi)) * integral over u of (1 - exp(-e^u S)) exp(-u / 2).
//
// By Poisson summation, the trapezoidal rule with step h has, for every S, a relative error of at
// most the sum over n != 0 of |Gamma(-1/2 + 2 pi i n / h)| / (2 sqrt(pi)). Here
// |Gamma(-1/2 + i y)|^2 = pi / (cosh(pi y) (1/4 + y^2)), so for h = 0.4 that is below 2e-12.
#pragma once

#include <span>
#include <vector>

#include "numeric/ball.h"
#include "oracle/measure.h"

namespace ftpl {

struct LengthAtom {
  double length = 0;  // positive
  double probability = 0;
};

// The distribution of |X_k|, which is 0 with the remaining probability.
using LengthDistribution = std::vector<LengthAtom>;

// `measure` is kL2 or kLinf.
Ball enclose_mean_norm(Measure measure, std::span<const LengthDistribution> coordinates);

}  // namespace ftpl
