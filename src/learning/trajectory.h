// Simulates one run of a learner against the problem's losses, and records its regret curve.
#pragma once

#include <cstdint>
#include <vector>

#include "learning/loss_rows.h"
#include "learning/strategy.h"

namespace ftpl {

// Sums over rounds 1 to s, where w* is the first minimizer of the cumulative loss of those rounds.
template <typename Number>
struct RegretTerms {
  Number regret{};     // the sum of l_t(w_t) - l_t(w*)
  Number stability{};  // the sum of l_t(w_t) - l_t(w_(t+1))
  Number penalty{};    // R(w*) - R(w_1)
  Number movement{};   // the sum of ||w_t - w_(t+1)||_1
};

struct Trajectory {
  std::vector<RegretTerms<Interval>> curve;  // at get_curve_rounds()
  PointIndex first_play = 0;
  PointIndex best = 0;
  // Only with `use_intervals`: the plays of rounds 1 to T + 1, and w* at each curve round.
  std::vector<PointIndex> plays;
  std::vector<PointIndex> best_points;
  std::vector<double> sigma;  // of round 1
  double tie_resolution_work = 0;
};

// With `use_intervals`, the intervals enclose the exact values. Otherwise their bounds are within
// bound_loss_sum_error() of them.
Trajectory simulate_trajectory(const Strategy& strategy, const Adversary& adversary,
                               std::uint64_t draw, bool use_intervals);

}  // namespace ftpl
