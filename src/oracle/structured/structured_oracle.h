// The exact minimizers of L(w) - sigma . w over a structured domain. Each row of `sigmas` has d
// entries.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/noise/exact_noise.h"
#include "model/structure/structured_problem.h"
#include "oracle/structured/real_minimizers.h"
#include "runtime/lazy.h"

namespace ftpl {

// Which costs an exact query is about. kRounded also rounds the step of each axis.
enum class CostSource { kRounded, kAsTyped };

// kAsTyped if has_exact_ties, and otherwise kRounded.
CostSource get_cost_source(const Problem& problem);

// Immutable and thread-safe.
class StructuredOracle {
 public:
  StructuredOracle(std::shared_ptr<const StructuredProblem> problem,
                   std::shared_ptr<const CostVector> costs);

  const StructuredProblem& get_problem() const { return *problem_; }
  const CostVector& get_costs() const { return *costs_; }

  // The floating-point filter. Writes d levels per row of `sigmas`, and returns the work done.
  // Guarantee: is_unique[i] is 1 only if row i of `levels` is the only minimizer under `source`,
  // for every noise vector within a relative kSigmaError of the row in each coordinate.
  double find_leaders(std::span<const double> sigmas, CostSource source, std::span<Level> levels,
                      std::span<std::uint8_t> is_unique) const;

  StructuredMinimizers find_minimizers(std::span<const ExactReal> sigma, CostSource source) const;
  // The same for noise.to_exact(sigma). It is much faster where sigma has a small denominator.
  StructuredMinimizers find_minimizers(std::span<const double> sigma, const ExactNoise& noise,
                                       CostSource source) const;

  // Whether every cost and step is rational. The first call may evaluate every round exactly.
  bool is_rational(CostSource source) const { return get_integer_costs(source).has_value(); }
  // The sigma_k at which two points that differ in coordinate k have equal scores. The given
  // sigma[k] is ignored.
  ExactReal intersect_scores(std::span<const ExactReal> sigma, std::size_t k,
                             std::span<const Level> low, std::span<const Level> high,
                             CostSource source) const;

 private:
  // The costs and the steps of the axes, multiplied by one positive number.
  struct IntegerCosts {
    std::vector<Integer> costs;
    std::vector<Integer> steps;
  };

  // Empty if a cost or a step is irrational.
  const std::optional<IntegerCosts>& get_integer_costs(CostSource source) const;
  // For sigma[k] = numerators[k] / denominator.
  StructuredMinimizers minimize_integers(const IntegerCosts& scaled,
                                         std::span<const Integer> numerators,
                                         const Integer& denominator) const;
  ExactReal get_step(std::size_t k, CostSource source) const;
  // The cost vector, followed by the step of each axis.
  std::vector<ExactReal> list_costs_and_steps(CostSource source) const;

  std::shared_ptr<const StructuredProblem> problem_;
  std::shared_ptr<const CostVector> costs_;
  mutable Lazy<std::optional<IntegerCosts>> rounded_integers_;
  mutable Lazy<std::optional<IntegerCosts>> typed_integers_;
};

// StructuredOracle::find_leaders for several oracles of one problem, in one call to the solver. The
// results of oracle c and draw i are in row c * draw_count + i.
double find_joint_leaders(std::span<const StructuredOracle* const> oracles,
                          std::span<const double> sigmas, CostSource source,
                          std::span<Level> levels, std::span<std::uint8_t> is_unique);

// The same for cost vectors in doubles, each with a CostVector::get_cost_error of `cost_error`.
double filter_leaders(const StructuredProblem& problem,
                      std::span<const std::span<const double>> costs, double cost_error,
                      std::span<const double> sigmas, std::span<Level> levels,
                      std::span<std::uint8_t> is_unique);

// The oracles of rounds t and t + 1.
struct StructuredRound {
  std::size_t number = 0;
  std::shared_ptr<const StructuredProblem> problem;
  std::shared_ptr<const CostVector> loss;          // l_t
  std::shared_ptr<const StructuredOracle> before;  // of L_t
  std::shared_ptr<const StructuredOracle> after;   // of L_(t+1)
};

// If `previous` is an earlier round of the same problem, the sum of losses continues from it.
StructuredRound make_structured_round(std::shared_ptr<const StructuredProblem> problem,
                                      std::size_t round, const StructuredRound* previous = nullptr);

}  // namespace ftpl
