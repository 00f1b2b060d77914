// Conditional Monte Carlo on a structured domain (docs/methods.md). With p and q a column's
// probabilities in rounds t and t + 1, both of these have the mean P(the column changes):
//
//   kAllColumns      |p - q|
//   kReachedColumns  |p - q| / max(p, q) if a leader of either round reaches the column, otherwise
//   0
//
// The sum of the first over all columns has the smaller variance. That of the second has a range
// that grows with the size of a solution, not with the dimension.
//
// Where the coordinates have a constant sum, the l1 distance is also twice the decreases alone, or
// the increases. If the loss is sparse, one of these has few terms, and so a small range.
//
// For l2, linf and switch, a term is multiplied by the ratio of the measure to the l1 length of a
// move (line_resampler.h), which falls as the move grows. If the leaders u and v differ in a column
// whose breakpoints are a and b, their optimality conditions add up to |a - b| <= g |u - v|_1,
// where g is the Lipschitz constant of the change in the costs. So a large term implies a long
// move, and a small ratio. Each term is damped by that bound on its ratio, and the selected term's
// ratio is divided by it. This keeps the mean, and makes a term's range depend on g, not on the
// diameter.
#pragma once

#include <memory>

#include "stability/conditional/breakpoint_tails.h"
#include "stability/conditional/level_weights.h"
#include "stability/plain/plain_sampler.h"

namespace ftpl {

enum class BreakpointSum { kAllColumns, kReachedColumns };

NoiseIntegrand make_breakpoint_integrand(const StructuredProblem& problem,
                                         std::shared_ptr<const BreakpointTails> tails,
                                         const LevelWeights& level_weights, BreakpointSum sum);

}  // namespace ftpl
