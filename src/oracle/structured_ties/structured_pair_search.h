// Selects one point from each round's minimizers on a structured domain so as to minimize or
// maximize the displacement. That is NP-hard in general, so the result may be a pair and a bound.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "oracle/measure.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// The displacement from `from` to `to` under `measure`.
double measure_move(const StructuredRound& round, Measure measure, std::span<const Level> from,
                    std::span<const Level> to);

struct ExtremePair {
  Solution from;
  Solution to;
  // Set unless the pair is known to be extreme: no pair's displacement is beyond it.
  std::optional<double> bound{};
  std::size_t query_count = 1;  // the work done, in exact queries
};

// Immutable and thread-safe. The round must outlive it.
class StructuredPairSearch {
 public:
  StructuredPairSearch(const StructuredRound& round, Measure measure, bool farthest);

  // The pair is extreme if a set is a single point or both are small, on top-k sets, and for the
  // measure kLoss.
  ExtremePair find(const SolutionSet& before, const SolutionSet& after) const;

 private:
  class Search;

  ExtremePair find_by_loss(const SolutionSet& before, const SolutionSet& after) const;

  const StructuredRound& round_;
  Measure measure_;
  bool farthest_;
  // Over weights_.denominator: the loss's cost vector under kLoss, and otherwise each axis's step,
  // squared under kL2 and kLinf.
  ScaledIntegers weights_;
};

}  // namespace ftpl
