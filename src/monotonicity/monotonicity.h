// Checks the monotonicity property of coordinate k, for every choice of minimizers in both rounds:
//
//   w_k,min(sigma + shift e_k) >= w_k,max(sigma) - delta      (Agarwal, Gonen and Hazan, eq. 3, 4)
//
// The sum sigma + shift and the comparison are exact. The methods are in docs/methods.md.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "formula/exact_real.h"
#include "stability/stability.h"

namespace ftpl {

struct MonotonicityOptions {
  ExactReal shift;  // shift and delta are nonnegative
  ExactReal delta;
  Method method = Method::kAuto;
  StoppingRule target;
  std::uint64_t seed = 0;
  double error_probability = 0.025;      // joint, over all coordinates
  std::optional<ExactReal> exact_eta{};  // the exact value of eta, if it is not a double
};

// A violation confirmed on the oracles' values: `high` is a minimizer of round `high_round` at
// sigma, `low` is one of round `low_round` at the shifted sigma, and low_k < high_k - delta.
struct MonotonicityWitness {
  std::vector<Rational> sigma;
  PointIndex high = 0;
  PointIndex low = 0;
  std::size_t high_round = 0;
  std::size_t low_round = 0;
  bool is_decided = true;  // false if a comparison of irrational numbers was undecided
};

struct MonotonicityResult {
  Estimate violation;       // probability of a sigma that violates the property
  bool exhaustive = false;  // every sigma in the noise's support was checked
  // Any greater shift satisfies the property at every sigma that was checked.
  std::optional<double> smallest_shift;
  std::optional<MonotonicityWitness> witness;
  std::uint64_t draws = 0;
  std::vector<double> longest_line{};  // a sigma on the sampled line that needs the greatest shift
};

// Returns one result per coordinate.
std::vector<MonotonicityResult> check_monotonicity(const Problem& problem,
                                                   const RoundOracles& oracles, double eta,
                                                   const MonotonicityOptions& options,
                                                   const ExecutionContext& execution = {});

}  // namespace ftpl
