// The variables of the inequalities of one kind of claim. `Inputs` holds what their values depend
// on; it has get_problem() and get_constants().
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <vector>

#include "model/constants/exact_recovery.h"
#include "model/constants/problem_constants.h"

namespace ftpl {

template <typename Inputs>
struct ClaimVariable {
  const char* name;
  Estimate (*estimate)(const Inputs&);
  ExactReal (*get_exact)(const Inputs&) = nullptr;  // null if only the estimate is known
};

template <typename Inputs>
class VariableTable {
 public:
  VariableTable(std::initializer_list<ClaimVariable<Inputs>> rows) : rows_(rows) {
    for (const ClaimVariable<Inputs>& row : rows_) names_.emplace_back(row.name);
  }

  const std::vector<std::string>& get_names() const { return names_; }
  Estimate estimate(std::size_t variable, const Inputs& inputs) const {
    return rows_.at(variable).estimate(inputs);
  }
  ExactReal get_exact(std::size_t variable, const Inputs& inputs) const {
    const ClaimVariable<Inputs>& row = rows_.at(variable);
    return row.get_exact != nullptr
               ? row.get_exact(inputs)
               : recover_exact_value(row.name, row.estimate(inputs).interval());
  }

 private:
  std::vector<ClaimVariable<Inputs>> rows_;
  std::vector<std::string> names_;
};

inline Estimate make_count_estimate(std::size_t count) {
  return to_estimate(Interval::point(static_cast<double>(count)));
}

// Encloses both the exact value and the value on the rounded input.
inline Estimate make_hull_estimate(const ExactReal& exact, Interval rounded) {
  const Interval hull = get_hull(exact.enclose(), rounded);
  return {exact.to_double(), hull.lower, hull.upper};
}

// The variables that mean the same in every kind of claim.
template <typename Inputs>
constexpr ClaimVariable<Inputs> kDimensionVariable{
    "d",
    [](const Inputs& inputs) { return make_count_estimate(inputs.get_problem().get_dimension()); }};

template <typename Inputs>
constexpr ClaimVariable<Inputs> kDiameterVariable{
    "D",
    [](const Inputs& inputs) {
      const ProblemConstants& constants = inputs.get_constants();
      return constants.estimate_length(constants.diameter(Norm::kLinf), 1);
    },
    [](const Inputs& inputs) { return inputs.get_constants().get_exact_diameter(); }};

template <typename Inputs>
constexpr ClaimVariable<Inputs> kWidthSumVariable{
    "D_sum",
    [](const Inputs& inputs) {
      const ProblemConstants& constants = inputs.get_constants();
      return constants.estimate_length(constants.width_sum(), constants.get_box().size());
    },
    [](const Inputs& inputs) {
      const ProblemConstants& constants = inputs.get_constants();
      ExactReal sum;
      for (std::size_t k = 0; k < constants.get_box().size(); ++k)
        sum = sum + constants.get_exact_width(k);
      return sum;
    }};

}  // namespace ftpl
