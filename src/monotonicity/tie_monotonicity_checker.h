// Checks monotonicity at given tie points, both for every choice of minimizers and for each tie
// rule's choice.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "monotonicity/monotonicity_check.h"
#include "monotonicity/tie_findings.h"
#include "monotonicity/tie_point.h"
#include "oracle/ties/round_tie_breaker.h"

namespace ftpl {

class TieMonotonicityChecker {
 public:
  using Point = TiePoint;

  // The arguments must outlive the checker.
  TieMonotonicityChecker(const Problem& problem, const RoundOracles& oracles,
                         const TiePointSpace& space, const MonotonicityOptions& options);

  bool is_violated(const TiePoint& tie_point) const;
  const TiePointSpace& get_space() const { return space_; }
  // The work of making the point.
  static double get_work(const TiePoint& tie_point);
  // Returns any further work.
  double add(std::span<const TiePoint> tie_points);
  TieCheckResult findings() const;

 private:
  // Returns the greatest minimizer coordinate at sigma, and the least at the shifted sigma.
  std::pair<double, double> get_extreme_coordinates(const TiePoint& tie_point) const;
  void count(const TiePoint& tie_point, bool failed);
  void check_tie_rules(std::span<const TiePoint* const> failures);

  const Problem& problem_;
  const TiePointSpace& space_;
  std::size_t round_;
  ExactReal delta_;
  MonotonicityCheck check_;
  std::deque<RoundTieBreaker> tie_breakers_;
  std::vector<bool> is_rule_monotone_;
  std::uint64_t resolved_row_count_ = 0;
  TieCheckResult findings_;
};

}  // namespace ftpl
