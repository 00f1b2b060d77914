// The extremes of the losses of a structured problem: in each round, and in hindsight.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "learning/loss_constants.h"
#include "learning/structured/loss_history.h"

namespace ftpl {

// Of a cost vector without its constant.
struct CostExtremes {
  double minimum = 0;
  double maximum = 0;
  double error = 0;  // of each

  Interval get_hull() const { return widen({minimum, maximum}, error); }
  Interval enclose_width() const;
};

// Element t - 1 is about l_t.
std::vector<CostExtremes> find_round_extremes(const LossHistory& history);

// As accumulate_loss_constants for a list of points.
std::vector<LossConstantSums> accumulate_loss_constants(const LossHistory& history,
                                                        std::span<const CostExtremes> extremes,
                                                        bool with_lipschitz);

// The best point in hindsight after `round`.
struct Hindsight {
  std::size_t round = 0;
  Solution best;                     // the first minimizer of L_(round+1), as typed
  std::vector<std::size_t> support;  // the coordinates in which its level is not 0
  double best_loss = 0;              // within get_sum_error() and the evaluation error
  double loss_range = 0;             // bounds max L_(round+1) - min L_(round+1)
};

// One element for each of get_curve_rounds().
std::vector<Hindsight> find_hindsight_points(const LossHistory& history);

// The points that minimize the losses of `rounds`, in floating point.
std::vector<Solution> find_round_minimizers(const LossHistory& history,
                                            std::span<const std::size_t> rounds);

}  // namespace ftpl
