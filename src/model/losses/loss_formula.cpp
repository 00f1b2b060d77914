#include "model/losses/loss_formula.h"

#include <algorithm>
#include <optional>

namespace ftpl {
namespace {

// The indices that both ranges contain.
IndexRange intersect_index_ranges(IndexRange a, IndexRange b) {
  const std::size_t first = std::max(a.first, b.first);
  return {first, std::max(first, std::min(a.first + a.count, b.first + b.count)) - first};
}

}  // namespace

void LossFormula::read_variables(std::size_t first_variable, std::size_t round,
                                 std::span<double> values) const {
  const IndexRange variables{first_variable, values.size()};
  const IndexRange scalars = intersect_index_ranges(variables, {0, get_first_array_variable()});
  for (std::size_t i = 0; i < scalars.count; ++i) {
    const std::size_t variable = first_variable + i;
    values[i] = variable >= get_first_series_variable()
                    ? series[variable - get_first_series_variable()].values[round - 1]
                    : static_cast<double>(variable == get_horizon_variable() ? rounds : round);
  }
  for (const RandomArray& array : random_arrays) {
    const IndexRange part = intersect_index_ranges(variables, array.variables);
    if (part.count == 0) continue;
    array.source.draw(round, part.first - array.variables.first,
                      values.subspan(part.first - first_variable, part.count));
  }
}

Notation LossFormula::get_notation(std::size_t variable) const {
  const bool is_series =
      variable >= get_first_series_variable() && variable < get_first_array_variable();
  return is_series ? series[variable - get_first_series_variable()].notation : Notation::kBinary;
}

RoundingBound LossFormula::bound_variables(IndexRange variables, IndexRange round_range) const {
  std::optional<RoundingBound> bound;
  const auto include = [&](const RoundingBound& part) {
    bound = merge_bounds(bound.value_or(part), part);
  };
  const IndexRange scalars = intersect_index_ranges(variables, {0, get_first_array_variable()});
  for (std::size_t variable = scalars.first; variable < scalars.first + scalars.count; ++variable) {
    if (variable >= get_first_series_variable()) {
      const RoundSeries& column = series[variable - get_first_series_variable()];
      include(
          bound_values(std::span(column.values).subspan(round_range.first - 1, round_range.count),
                       column.notation));
    } else if (variable == get_horizon_variable()) {
      include({Interval::point(static_cast<double>(rounds))});
    } else {
      include({{static_cast<double>(round_range.first),
                static_cast<double>(round_range.first + round_range.count - 1)}});
    }
  }
  for (const RandomArray& array : random_arrays) {
    if (intersect_index_ranges(variables, array.variables).count > 0)
      include(array.source.get_bound());
  }
  return bound.value_or(RoundingBound{});
}

void append_to_runs(std::vector<IndexRange>& runs, std::size_t variable) {
  if (runs.empty() || runs.back().first + runs.back().count != variable)
    runs.push_back({variable, 0});
  ++runs.back().count;
}

}  // namespace ftpl
