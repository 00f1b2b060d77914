// Applies one tie rule in rounds t and t + 1 on a structured domain. Several rules can share the
// tied sets.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "oracle/structured_ties/structured_pair_search.h"
#include "oracle/structured_ties/structured_tie_history.h"

namespace ftpl {

struct StructuredMoves {
  LevelRows before;
  LevelRows after;
  // Set if the rule is intractable in some row. Every row still holds a pair of minimizers.
  std::optional<NotApplicable> refusal{};
  // For `nearest` and `farthest`: ExtremePair::bound of each row.
  std::vector<std::optional<double>> bounds{};
};

// Thread-safe. The round must outlive it.
class StructuredTieBreaker {
 public:
  // `measure` is the distance that the rules `nearest` and `farthest` use.
  StructuredTieBreaker(const StructuredRound& round, TieRuleSpec rule, Measure measure,
                       std::uint64_t seed);

  StructuredTieBreaker(const StructuredTieBreaker&) = delete;
  StructuredTieBreaker& operator=(const StructuredTieBreaker&) = delete;

  const StructuredTieRule& rule() const { return rule_; }
  // Row i is draw first_draw + i. Adds the work done to `work`.
  StructuredMoves play(const StructuredRoundTies& ties, std::uint64_t first_draw,
                       double& work) const;

 private:
  StructuredMoves play_pairs(const StructuredPairSearch& search, const StructuredRoundTies& ties,
                             double& work) const;

  const StructuredRound& round_;
  StructuredTieRule rule_;
  StructuredTieHistory history_;
  std::optional<StructuredPairSearch> pair_search_;
};

}  // namespace ftpl
