// As TieHistoryResolver, for a structured domain: computes the decisions of a rule that may depend
// on the previous decision, by replaying windows of earlier rounds.
#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "oracle/structured_ties/structured_tie_rule.h"
#include "oracle/structured_ties/structured_tied_sets.h"
#include "oracle/ties/replay_window.h"

namespace ftpl {

// Thread-safe and cancellable. The constructor's arguments must outlive it.
class StructuredTieHistory {
 public:
  StructuredTieHistory(std::shared_ptr<const StructuredProblem> problem,
                       const StructuredTieRule& rule, std::size_t round, std::uint64_t seed);

  // The rule's decision in this round for each row of `sets`, where row i is draw first_draw + i.
  // Adds the work done to `work`. Pilot draws replay only a few rounds, and are charged the rest.
  std::expected<LevelRows, NotApplicable> play(const StructuredTiedSets& sets,
                                               std::uint64_t first_draw,
                                               const EarlierTiedSetFinder& find,
                                               double& work) const;
  // The same in the next round, given the decisions `previous` of this one.
  std::expected<LevelRows, NotApplicable> play_next(const StructuredTiedSets& sets,
                                                    const LevelRows& previous,
                                                    std::uint64_t first_draw, double& work) const;

 private:
  using Oracles = std::vector<std::shared_ptr<const StructuredOracle>>;

  // Advances previous[row], for each of `rows`, through the window. It stays empty until a round
  // determines it.
  std::expected<void, NotApplicable> replay_window(
      std::size_t level, std::span<const std::size_t> rows, std::uint64_t first_draw,
      const EarlierTiedSetFinder& find, std::vector<Solution>& previous, double& work) const;
  std::expected<LevelRows, NotApplicable> break_ties(
      const StructuredTiedSets& sets, std::size_t round,
      const std::function<std::span<const Level>(std::size_t row)>& get_previous,
      std::uint64_t first_draw, double& work) const;
  std::shared_ptr<const StructuredOracle> build_oracle(std::size_t round,
                                                       const StructuredOracle* earlier) const;

  std::shared_ptr<const StructuredProblem> problem_;
  const StructuredTieRule& rule_;
  std::size_t round_;
  std::uint64_t seed_;
  // The oracles of each window's first rounds, as far as they fit a memory budget.
  mutable std::array<Lazy<Oracles>, kReplayWindowCount> cached_oracles_;
};

}  // namespace ftpl
