// Online gradient descent from the origin, without projection, with regret against the best point
// x* of W.
//
// The iterates are x_t = -step (g_1 + ... + g_(t-1)), rounded to doubles, where g_t is the gradient
// of l_t at x_t. Each interval encloses the exact value for these rounded iterates.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "learning/regret/regret.h"

namespace ftpl {

struct GradientDescentRun {
  // The first `rounds` rounds, against the best point of W for those rounds.
  struct PrefixSummary {
    std::size_t rounds = 0;
    std::vector<double> best;                 // x*
    Interval max_gradient_norm_squared = {};  // L^2 = max ||g_t||^2
    // The first round in which l_t(x*) is below the linearization at x_t by more than rounding
    // error.
    std::optional<std::size_t> nonconvex_round = {};
  };

  double step = 0;
  // The values of M and L in the step formula.
  double radius = 0;
  double gradient_bound = 0;

  Regret regret;
  std::vector<PrefixSummary> prefixes;  // one per curve round; the last is the whole run
  Interval loss_range;                  // the sum over rounds of max l_t - min l_t

  Interval gradient_norm_squared_sum;  // the sum of ||g_t||^2
  std::vector<Interval> gradient_sum;
  Interval linear_regret;  // the sum of g_t . (x_t - x*), for the iterates before rounding

  // regret <= linear_regret + linearization_error. For convex losses this is rounding error only.
  double linearization_error = 0;
};

// Parses a formula in T, d, M = ||x*|| and L, an upper bound on the gradient norms of the run.
Formula parse_step(const std::string& text);
inline const char* const kTheoryStep = "M / (L * sqrt(T))";
inline const char* const kPrintedStep = "M / (2 * L * sqrt(T))";

// Throws InputError unless the losses are a formula or linear. L depends on the run, so it is
// increased by fixed-point iteration until it bounds the gradient norms of the resulting run.
GradientDescentRun run_gradient_descent(const Problem& problem, const Formula& step,
                                        const ExecutionContext& execution = {});

}  // namespace ftpl
