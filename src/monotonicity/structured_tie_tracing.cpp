// Floating-point breakpoints propose each move. The minimizers on its two sides then give the exact
// breakpoint, and the exact queries there show what really ties.
#include "monotonicity/structured_tie_tracing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "combinatorial/axis_steps.h"
#include "model/noise/joint_noise.h"
#include "montecarlo/random_stream.h"

namespace ftpl {
namespace {

// Moves sigma[coordinate] to about `position`, where the minimizer of `query` changes.
struct BreakpointMove {
  std::size_t coordinate = 0;
  std::size_t query = 0;
  double position = 0;
};

class StructuredTieTrace {
 public:
  StructuredTieTrace(const StructuredTieSpace& space, std::uint64_t seed, std::size_t index)
      : space_(space),
        domain_(space.domain()),
        // The traces cycle through ties at sigma, at the shifted sigma, and at both.
        first_query_(index % 3 == 1 ? 2 : 0),
        end_query_(index % 3 == 0 ? 2 : kTieQueryCount),
        seeks_worst_case_(index % 2 == 0),
        shift_(to_double(space.shift())),

        rounded_(space.get_joint_noise().draw_sigmas(RandomStream(seed, "structured tie starts"),
                                                     space.eta(), index, 1)),
        sigma_(space.to_rationals(rounded_)),
        steps_(round_axis_steps(domain_)) {
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      const std::optional<Rational>& lowest = space.lowest(k);
      const std::optional<Rational>& highest = space.highest(k);
      supports_.push_back(
          {lowest ? to_double(*lowest) : -HUGE_VAL, highest ? to_double(*highest) : HUGE_VAL});
    }
    RandomStream(seed, "structured tie moves").fill(index, variates_.size(), variates_);
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      offsets_.push_back(offsets_.back() + domain_.get_axis(k).get_level_count() - 1);
    }
  }

  std::vector<StructuredTiePoint> run(std::size_t max_point_count) {
    std::vector<StructuredTiePoint> points;
    std::optional<BreakpointMove> move = select_first_move();
    while (move && move_exactly(*move)) {
      points.push_back(space_.make_tie_point(sigma_, checked_));
      points.back().minimizers.work += std::exchange(work_, 0);
      if (points.size() == max_point_count) break;
      move = select_next_move(points.back(), variates_.at(points.size()));
    }
    return points;
  }

 private:
  std::vector<double> get_rounded_sigma(std::size_t query) const {
    std::vector<double> sigma = rounded_;
    if (query >= 2) sigma[checked_] += shift_;
    return sigma;
  }

  // The values of sigma_k at which the levels of coordinate k change, from offsets_[k] on.
  std::vector<double> find_breakpoints(std::size_t query) {
    std::vector<double> bonuses = get_rounded_sigma(query);
    for (std::size_t k = 0; k < bonuses.size(); ++k) bonuses[k] *= steps_[k];
    std::vector<double> breakpoints(offsets_.back(), HUGE_VAL);
    if (!std::ranges::all_of(bonuses, [](double bonus) { return std::isfinite(bonus); }))
      return breakpoints;
    const std::span<const double> costs = space_.oracle(query).get_costs().get_rounded();
    work_ += space_.get_round().problem->solver->find_breakpoints({{&costs, 1}, bonuses, 1},
                                                                  breakpoints);
    for (std::size_t k = 0; k < bonuses.size(); ++k) {
      for (std::size_t i = offsets_[k]; i < offsets_[k + 1]; ++i) breakpoints[i] /= steps_[k];
    }
    return breakpoints;
  }

  bool is_reachable(std::size_t k, double position) const {
    return std::isfinite(position) && supports_[k].contains(position);
  }

  template <typename T>
  static const T& select_uniformly(const std::vector<T>& items, double variate) {
    return items[std::min(items.size() - 1,
                          static_cast<std::size_t>(variate * static_cast<double>(items.size())))];
  }

  // With a level's breakpoints a <= b in the two rounds, every sigma_k from a to b - shift violates
  // monotonicity for delta = 0. The worst case is an end of the longest such interval.
  std::optional<BreakpointMove> select_first_move() {
    const std::array breakpoints = {find_breakpoints(0), find_breakpoints(1)};
    const bool is_shifted = first_query_ == 2;
    std::vector<BreakpointMove> moves;
    std::vector<double> gaps;
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      for (std::size_t i = offsets_[k]; i < offsets_[k + 1]; ++i) {
        for (std::size_t round = 0; round < 2; ++round) {
          const double own = breakpoints.at(round)[i];
          const double position = own - (is_shifted ? shift_ : 0);
          if (!is_reachable(k, position)) continue;
          moves.push_back({k, first_query_ + round, position});
          gaps.push_back((breakpoints.at(1 - round)[i] - own) * (is_shifted ? -1 : 1));
        }
      }
    }
    if (moves.empty()) return std::nullopt;
    const BreakpointMove move =
        seeks_worst_case_
            ? moves[static_cast<std::size_t>(std::ranges::max_element(gaps) - gaps.begin())]
            : select_uniformly(moves, variates_[0]);
    checked_ = move.coordinate;
    return move;
  }

  // A coordinate that is constant within each tied set can move to its nearest breakpoint.
  std::optional<BreakpointMove> select_next_move(const StructuredTiePoint& point, double variate) {
    std::array<std::vector<double>, kTieQueryCount> breakpoints;
    for (std::size_t query = first_query_; query < end_query_; ++query)
      breakpoints.at(query) = find_breakpoints(query);
    std::array<std::vector<BreakpointMove>, 2> moves;  // downward, then upward
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      BreakpointMove down{k, 0, -HUGE_VAL};
      BreakpointMove up{k, 0, HUGE_VAL};
      bool is_constant = k != checked_;
      for (std::size_t query = first_query_; query < end_query_; ++query) {
        const LevelRange range = point.ranges.at(query)[k];
        is_constant &= range.lowest == range.highest;
        const std::vector<double>& positions = breakpoints.at(query);
        const std::size_t i = offsets_[k] + range.lowest;
        if (i > offsets_[k] && positions[i - 1] > down.position)
          down = {k, query, positions[i - 1]};
        if (i < offsets_[k + 1] && positions[i] < up.position) up = {k, query, positions[i]};
      }
      if (is_constant && is_reachable(k, down.position)) moves[0].push_back(down);
      if (is_constant && is_reachable(k, up.position)) moves[1].push_back(up);
    }
    const bool is_upward = moves[0].empty() || (!moves[1].empty() && variate >= 0.5);
    const std::vector<BreakpointMove>& candidates = moves.at(is_upward ? 1 : 0);
    if (candidates.empty()) return std::nullopt;
    return select_uniformly(candidates, std::fmod(2 * variate, 1));
  }

  // Returns false if the breakpoint is not found or is outside the support.
  bool move_exactly(const BreakpointMove& move) {
    const std::size_t d = domain_.dimension();
    const std::size_t k = move.coordinate;
    const StructuredOracle& oracle = space_.oracle(move.query);
    const bool is_shifted = move.query >= 2 && k == checked_;
    const double offset = is_shifted ? shift_ : 0;
    const double margin = 0x1p-30 * (std::abs(move.position + offset) + 1 / space_.eta());
    std::array<Solution, 2> sides = {Solution(d), Solution(d)};
    std::vector<double> probe = get_rounded_sigma(move.query);
    for (std::size_t side = 0; side < 2; ++side) {
      probe[k] = move.position + offset + (side == 0 ? -margin : margin);
      std::uint8_t is_unique = 0;
      work_ += oracle.find_leaders(probe, CostSource::kRounded, sides.at(side), {&is_unique, 1});
    }
    if (sides[0][k] >= sides[1][k]) return false;
    const std::vector<ExactReal> exact(std::from_range,
                                       space_.get_query_sigma(move.query, sigma_, checked_));
    sigma_[k] =
        oracle.intersect_scores(exact, k, sides[0], sides[1], space_.get_source()).to_rational();
    if (is_shifted) sigma_[k] -= space_.shift();
    rounded_[k] = to_double(sigma_[k]);
    return space_.is_in_support({sigma_[k]});
  }

  const StructuredTieSpace& space_;
  const StructuredDomain& domain_;
  std::size_t first_query_;  // the trace keeps the ties of queries [first_query_, end_query_)
  std::size_t end_query_;
  bool seeks_worst_case_;
  double shift_;

  std::vector<Interval> supports_;
  std::vector<double> rounded_;  // of sigma_
  std::vector<Rational> sigma_;
  std::array<double, kMaxMovedCoordinates> variates_{};
  std::vector<double> steps_;
  std::vector<std::size_t> offsets_ = {0};
  std::size_t checked_ = 0;
  double work_ = 0;  // since the last point
};

}  // namespace

std::vector<StructuredTiePoint> trace_structured_ties(const StructuredTieSpace& space,
                                                      std::uint64_t seed, std::size_t index,
                                                      std::size_t max_point_count) {
  return StructuredTieTrace(space, seed, index).run(max_point_count);
}

}  // namespace ftpl
