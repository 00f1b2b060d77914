#include "oracle/ties/tie_formula.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "oracle/ties/exact_scores.h"

namespace ftpl {
namespace {

std::vector<ExactVariable> append_round_variable(std::vector<ExactVariable> variables) {
  variables.push_back(describe_integers(1, kMaxRounds + 1));
  return variables;
}

}  // namespace

std::vector<PointIndex> select_near_minimum(std::span<const double> values, double error) {
  const double minimum = std::ranges::min(values);
  std::vector<PointIndex> positions;
  for (PointIndex i = 0; i < values.size(); ++i) {
    if (values[i] == minimum || values[i] - minimum <= 2 * error) positions.push_back(i);
  }
  return positions;
}

TieFormula::TieFormula(const TieRuleSpec& rule, std::vector<ExactVariable> coordinates)
    : rule_(rule),
      dimension_(coordinates.size()),
      formula_(rule.get_formula().value(), append_round_variable(std::move(coordinates))),
      bound_(formula_.bound_result()) {}

std::vector<PointIndex> TieFormula::select_lowest(const TieCandidates& candidates,
                                                  std::size_t round) const {
  const auto t = static_cast<double>(round);
  std::vector<std::vector<double>> columns;
  std::vector<Argument> arguments(dimension_ + 1, Argument(&t, 1));
  for (std::size_t k = 0; k < dimension_; ++k) {
    if (!formula_.get_formula().uses(k)) continue;
    std::vector<double>& column = columns.emplace_back(candidates.count);
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = candidates.get_coordinate(i, k);
    arguments[k] = column;
  }
  std::vector<double> values(candidates.count);
  formula_.evaluate(arguments, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(values[i])) continue;
    throw_input_error("{} is nan in round {} at {}; expected a number", rule_.describe(), round,
                      candidates.describe(i));
  }
  // An infinite value has no exact counterpart.
  const double error = std::isfinite(std::ranges::min(values)) ? bound_.error : 0;
  std::vector<PointIndex> lowest = select_near_minimum(values, error);
  if (error == 0 || can_resolve(bound_.denominator, 2 * error)) return lowest;
  const auto evaluate_exactly = [&](PointIndex position) {
    std::vector<double> element(dimension_ + 1, t);
    for (std::size_t k = 0; k < dimension_; ++k)
      element[k] = candidates.get_coordinate(position, k);
    return formula_.evaluate_exactly(element);
  };
  ExactMinimizers minimizers = select_minimizers(lowest, evaluate_exactly, {});
  if (!minimizers.is_decided) rule_.report_undecided();
  return std::move(minimizers.points);
}

}  // namespace ftpl
