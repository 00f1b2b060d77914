// Expresses a measure through the changes of level that the `breakpoints` estimator integrates.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "stability/conditional/line_resampler.h"

namespace ftpl {

// The total is the sum over coordinates of weight times the change of level, or its magnitude,
// unless it is resampled.
struct LevelWeights {
  std::vector<double> weights;
  bool is_signed = false;
  double error = 0;  // bounds the total's own distance from that of the input as typed
  // If set, the sum is the l1 length, and this turns it into the total, by a factor in `ratios`.
  std::shared_ptr<const LineResampler> resampler{};
  Interval ratios{1, 1};
  double relative_error = 0;  // of a length in rounded coordinates
  // The ratio of a move of l1 length x is at most ratios.upper times knee_length / x, or times the
  // square root of that if `has_square_root_decay`.
  double knee_length = HUGE_VAL;
  bool has_square_root_decay = false;
  double min_length = 0;  // of any move
};

// Empty if the ratios are unbounded. The context must outlive the result.
std::optional<LevelWeights> find_level_weights(RoundContext& context);

}  // namespace ftpl
