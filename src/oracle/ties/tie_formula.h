// The criterion of a tie rule that is a formula in w1, ..., wd and t.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formula/robust_formula.h"
#include "oracle/ties/tie_rule_spec.h"

namespace ftpl {

// Tied points, by their position in a list.
struct TieCandidates {
  std::size_t count = 0;
  std::function<double(std::size_t position, std::size_t k)> get_coordinate;
  std::function<std::string(std::size_t position)> describe;
};

// Returns the positions that may attain the minimum if each value has an error of at most `error`.
std::vector<PointIndex> select_near_minimum(std::span<const double> values, double error);

// Thread-safe.
class TieFormula {
 public:
  // `rule` must have a formula. `coordinates` has the meanings of w1, ..., wd.
  TieFormula(const TieRuleSpec& rule, std::vector<ExactVariable> coordinates);

  // The positions of the least exact value, in increasing order. Throws InputError for NaN.
  std::vector<PointIndex> select_lowest(const TieCandidates& candidates, std::size_t round) const;

 private:
  TieRuleSpec rule_;
  std::size_t dimension_;
  RobustFormula formula_;
  RoundingBound bound_;
};

}  // namespace ftpl
