// The result of checking monotonicity at constructed ties, on either kind of domain.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "combinatorial/solution_set.h"
#include "monotonicity/tie_noise_space.h"

namespace ftpl {

struct TieFailure {
  std::vector<Rational> sigma;
  std::size_t coordinate = 0;
  // The indices of each query's minimizers, if the points have indices.
  std::array<std::optional<std::vector<std::uint64_t>>, kTieQueryCount> minimizers{};
};

// What one checked point shows.
struct TieObservation {
  bool ties_at_sigma = false;
  bool ties_at_shifted = false;
  bool is_violated = false;
  SolutionCount largest_tie{};
  Rational slack{};  // w_k,min - w_k,max + delta
};

struct TieCheckResult {
  // Counts of checked points that have a tie.
  std::size_t tried = 0;
  std::size_t at_sigma = 0;  // tied at sigma but not at the shifted sigma
  std::size_t at_shifted = 0;
  std::size_t at_both = 0;
  std::size_t violations = 0;
  SolutionCount largest_tie{};
  std::optional<Rational> least_slack{};  // the minimum over them

  bool fails_without_tie = false;
  bool exhaustive = false;  // any violation in the support implies one at a checked point
  std::vector<std::string> surviving_rules{};
  std::vector<std::string> unchecked_rules{};  // intractable at a violation, and failed at no other
  std::optional<TieFailure> failure{};

  // Counts the point. Returns whether it should replace `failure`.
  bool record(const TieObservation& point, bool has_failure);
};

}  // namespace ftpl
