// The problem constants in the stability bounds: diameter D, Lipschitz constant G and loss bound B.
//
// Guarantee: each interval contains the real value. For D and G it is a single number whenever that
// value is a double, so a shift of 2G is exactly the paper's and zero is recognized as zero.
// Constants in other norms may be about d ulp wide if hundreds of pairs are that close to the
// maximum.
#pragma once

#include <span>

#include "model/domain/domain.h"
#include "model/losses/losses.h"
#include "numeric/interval.h"

namespace ftpl {

enum class Norm { kL1, kL2, kLinf };

// The maximum distance between two points. D is the diameter in Norm::kLinf.
Interval diameter(const Domain& domain, Norm norm);

// The norm of a vector whose absolute coordinates lie in `lengths`.
Interval enclose_norm(std::span<const Interval> lengths, Norm norm);

struct LipschitzResult {
  Interval constant;
  // For Norm::kL1, a pair that attains the constant exactly, from which callers get its rational
  // value.
  PointIndex from = 0;
  PointIndex to = 0;
};

// The maximum of |loss difference| / distance over all pairs of points. G uses Norm::kL1.
LipschitzResult lipschitz(const Domain& domain, std::span<const double> loss, Norm norm);

// B = max |l_t|.
double magnitude(std::span<const double> loss);

// G_max and B_max: the maxima over all rounds.
Interval compute_max_lipschitz(const Domain& domain, const Losses& losses);
double compute_max_magnitude(const Domain& domain, const Losses& losses);

}  // namespace ftpl
