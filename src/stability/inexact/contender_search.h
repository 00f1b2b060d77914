// One search that serves rounds t and t + 1 on a list of points, for any precision and oracle.
//
// In round r, point w scores Z . w - get_loss(r, w), in the units of the standard noise Z. If one
// point exceeds all others by bound_margin, it is the whole tied set of that round, in the problem
// and in its ideal problem (tie_slack.h).
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "oracle/enumerated/point_search.h"
#include "stability/inexact/tie_slack.h"
#include "stability/round_context.h"

namespace ftpl {

// The best point and the two best scores of each round.
struct TwoRoundLeaders {
  std::array<PointIndex, 2> points{};
  std::array<double, 2> best = {-HUGE_VAL, -HUGE_VAL};
  std::array<double, 2> second = best;

  void add(PointIndex point, std::array<double, 2> scores) {
    for (std::size_t round = 0; round < 2; ++round) {
      points[round] = scores[round] > best[round] ? point : points[round];
      second[round] = std::max(second[round], std::min(best[round], scores[round]));
      best[round] = std::max(best[round], scores[round]);
    }
  }
  bool are_untied(double margin) const {
    return best[0] - second[0] > margin && best[1] - second[1] > margin;
  }
};

// Immutable and thread-safe. The context's oracles must outlive it.
class ContenderSearch {
 public:
  explicit ContenderSearch(const RoundContext& context);

  // The points that can be played in either round.
  std::span<const PointIndex> get_candidates() const { return candidates_; }
  double get_loss(std::size_t round, PointIndex point) const {
    return rates_[round] * losses_[round][point];
  }

  // Holds at every Z with |Z_k| <= magnitudes[k], and may be infinite. If `is_rounded`, the scores
  // must use the noise as both rounds round it in all coordinates but one.
  double bound_margin(std::span<const double> magnitudes, bool is_rounded) const;

  // Per row of `noise`, every candidate that the best listed point does not exceed by that row's
  // slack in both rounds. A slack must include the margin. An empty list means all candidates.
  CandidateLists find_contenders(std::span<const double> noise,
                                 std::span<const double> slacks) const;

  // Whether in each round one of `points`, a row's contenders, exceeds the others by `margin`.
  bool has_untied_leaders(std::span<const PointIndex> points, std::span<const double> noise,
                          double margin) const;

 private:
  const Domain& domain_;
  std::array<double, 2> rates_;
  std::array<std::span<const double>, 2> losses_;
  std::vector<PointIndex> candidates_;
  std::vector<double> extents_;                // of the domain's box
  std::vector<double> coordinate_magnitudes_;  // of the same
  RoundingError noise_rounding_;
  TieSlack tie_slack_;
  double max_loss_ = 0;                // in magnitude, not scaled
  double loss_error_ = 0;              // of a difference of two scaled losses
  double change_spread_ = 0;           // of the scaled loss of round t + 1 minus that of round t
  std::optional<PointSearch> search_;  // empty if the losses are too large
};

}  // namespace ftpl
