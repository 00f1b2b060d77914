// Applies one tie rule in rounds t and t + 1. Several rules can share the tied sets.
#pragma once

#include <vector>

#include "oracle/round_oracles.h"
#include "oracle/ties/extreme_pair.h"
#include "oracle/ties/tie_history.h"

namespace ftpl {

struct RoundTies {
  TiedSets before;
  TiedSets after;
  TieHistoryResolver::TiedSetFinder earlier;

  std::size_t size() const { return before.size(); }
  bool tied(std::size_t row) const { return before[row].size() > 1 || after[row].size() > 1; }
  double work() const { return before.work + after.work; }
};

// `noise` has one row of standard noise Z per draw, and must outlive the result.
RoundTies find_round_ties(const Problem& problem, const RoundOracles& oracles, Rates rates,
                          std::span<const double> noise);

// Thread-safe. The problem and the oracles must outlive it.
class RoundTieBreaker {
 public:
  // `measure` is the distance that the rules `nearest` and `farthest` use.
  RoundTieBreaker(const Problem& problem, const RoundOracles& oracles, TieRule rule,
                  Measure measure, std::uint64_t seed);

  RoundTieBreaker(const RoundTieBreaker&) = delete;
  RoundTieBreaker& operator=(const RoundTieBreaker&) = delete;

  const TieRule& rule() const { return rule_; }
  std::size_t min_batch_size() const { return history_resolver_.min_batch_size(); }
  double estimate_rebuild_work() const { return history_resolver_.estimate_rebuild_work(); }
  // Row i is draw first_draw + i. Adds the work done to `work`.
  std::vector<PointPair> play(const RoundTies& ties, std::uint64_t first_draw, double& work) const;

 private:
  const Round& round_;
  TieRule rule_;
  Measure measure_;
  std::uint64_t seed_;
  TieHistoryResolver history_resolver_;
};

}  // namespace ftpl
