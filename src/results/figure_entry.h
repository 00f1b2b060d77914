// Selects the sweep entry that a single-entry figure shows.
#pragma once

#include <array>
#include <span>

#include "numeric/interval.h"
#include "results/result.h"

namespace ftpl {

struct FigureCandidate {
  Estimate stability;
  std::array<double, 3> position;  // d, size and round
  bool violates_bound;
};

// Among the candidates whose stability is at least a tenth of the maximum, returns the index of the
// most unstable one at the last position. Stabilities are compared by their lower bounds, or by
// their estimates if no interval excludes 0. Candidates with a violated bound take precedence.
// `candidates` must not be empty.
std::size_t select_figure_candidate(std::span<const FigureCandidate> candidates);

// The same choice among `entries`, the section `stability` of `result`. Null if it is empty.
const Json* select_figure_entry(const Json& result, const Json& entries);

}  // namespace ftpl
