// As TieMonotonicityChecker, for a structured domain. The check for every choice of minimizers
// needs only their level ranges.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "monotonicity/monotonicity.h"
#include "monotonicity/structured_tie_space.h"
#include "monotonicity/tie_findings.h"
#include "oracle/structured_ties/structured_tie_breaker.h"

namespace ftpl {

class StructuredTieChecker {
 public:
  using Point = StructuredTiePoint;

  // The arguments must outlive the checker.
  StructuredTieChecker(const Problem& problem, const StructuredTieSpace& space,
                       const MonotonicityOptions& options);

  const StructuredTieSpace& get_space() const { return space_; }
  static double get_work(const Point& point) { return point.minimizers.work; }
  // Returns the work of applying the tie rules.
  double add(std::span<const Point> points);
  TieCheckResult findings() const;

 private:
  enum class RuleStatus { kSurviving, kUnchecked, kFailed };

  // w_k,min - w_k,max + delta.
  ExactReal compute_slack(std::size_t k, Level high, Level low) const;
  TieObservation observe(const Point& point) const;
  double check_tie_rules(const Point& failure);

  const Problem& problem_;
  const StructuredTieSpace& space_;
  ExactReal delta_;
  std::deque<StructuredTieBreaker> tie_breakers_;
  std::vector<RuleStatus> statuses_;
  TieCheckResult findings_;
  std::optional<Point> failure_;
};

}  // namespace ftpl
