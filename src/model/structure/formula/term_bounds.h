// Rounding bounds for the values of terms, and for the cost entries that sum them.
#pragma once

#include <cstddef>
#include <span>

#include "model/structure/formula/term_evaluator.h"

namespace ftpl {

// Bounds the values of `element_count` elements where a singularity lies between them: splits the
// elements at the median of one slot after another, until each box has a finite error. `arguments`
// has the slots' values. A slot with an empty one ranges over its bound in `slot_bounds`.
RoundingBound bound_by_partition(const TermEvaluator& group, std::span<const Argument> arguments,
                                 std::size_t element_count,
                                 std::span<const RoundingBound> slot_bounds);

// Bounds a floating-point sum that takes up to a given number of summands from each of several
// sets.
class RoundedSumBound {
 public:
  void add_summands(const RoundingBound& summand, std::size_t max_count);
  RoundingBound get_bound() const;

 private:
  RoundingBound unrounded_;
  double summand_count_ = 0;
};

}  // namespace ftpl
