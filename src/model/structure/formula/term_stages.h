// Loop-invariant code motion for a term. The maximal subtrees of its body without a coordinate are
// evaluated once per term and round, and those without a round variable once per element. Only the
// rest is evaluated per element and round. The operations and their order are those of the body.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "formula/formula.h"

namespace ftpl {

// A bit mask of what a value depends on, beside the term.
enum TermDependence : std::uint8_t { kOnTermOnly = 0, kOnRound = 1, kOnLevels = 2 };

struct TermStages {
  // Over the variables of the body.
  std::vector<Formula> round_parts;
  std::vector<Formula> level_parts;
  // Over the values of `round_parts`, followed by those of `level_parts`.
  Formula combination;
};

// `slots` has an entry per variable of `body`. Empty unless the body depends on both the round and
// the levels, and needs no branch filter.
std::optional<TermStages> split_into_stages(const Formula& body,
                                            std::span<const TermDependence> slots);

}  // namespace ftpl
