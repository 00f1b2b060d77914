// A loss formula with the values of its per-round variables, before it is bound to a domain.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formula/block_bisection.h"
#include "formula/formula.h"
#include "model/losses/random_variable.h"

namespace ftpl {

// The value of one variable in each round. Empty if the formula does not use the variable.
struct RoundSeries {
  std::vector<double> values{};
  Notation notation = Notation::kBinary;
};

// The elements of an indexed random variable. They are drawn on demand.
struct RandomArray {
  IndexedRandomVariable source;
  IndexRange variables{};
};

// The formula's variables are w1..wd, t, T, prev1..prevd, one per element of `series`, and then
// those of `random_arrays`. Its symbols may end after any of them. A round variable is one that is
// neither w nor prev.
struct LossFormula {
  Formula formula;
  std::size_t dimension = 0;
  std::size_t rounds = 0;
  std::string source_location{};  // prefixes error messages
  std::vector<RoundSeries> series{};
  std::vector<RandomArray> random_arrays{};

  std::size_t get_round_number_variable() const { return dimension; }
  std::size_t get_horizon_variable() const { return dimension + 1; }
  std::size_t get_first_previous_variable() const { return dimension + 2; }
  std::size_t get_first_series_variable() const { return 2 * dimension + 2; }
  std::size_t get_first_array_variable() const {
    return get_first_series_variable() + series.size();
  }

  // Writes the values in `round` of consecutive round variables, from `first_variable` on.
  void read_variables(std::size_t first_variable, std::size_t round,
                      std::span<double> values) const;
  // For a round variable.
  Notation get_notation(std::size_t variable) const;
  // For consecutive round variables. A random array is bounded by its distribution, without a draw.
  RoundingBound bound_variables(IndexRange variables, IndexRange round_range) const;
};

// Appends `variable` to the last range of `runs` if it is the next of that range, and otherwise
// starts a range.
void append_to_runs(std::vector<IndexRange>& runs, std::size_t variable);

}  // namespace ftpl
