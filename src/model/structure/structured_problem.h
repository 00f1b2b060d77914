// A structured domain with losses that are sums of terms that its solver admits. Each loss is a
// cost vector in one layout (combinatorial/cost_layout.h). Rounds are one-based.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "combinatorial/structured_domain.h"
#include "formula/block_bisection.h"
#include "formula/rounding_bound.h"

namespace ftpl {

// The loss of one round, or a sum of losses. Immutable and thread-safe.
class CostVector {
 public:
  virtual ~CostVector() = default;
  virtual std::span<const double> get_rounded() const = 0;
  // Bounds, for every point, the difference between its cost under get_rounded() and under
  // get_exact(), both in real arithmetic. It is 0 if the doubles are exact, and may be infinite.
  virtual double get_cost_error() const = 0;
  // A common denominator of the exact entries, or 0 if none is known.
  virtual double get_denominator() const = 0;
  // The entries for the input as typed. The first call may evaluate every round exactly.
  virtual std::span<const ExactReal> get_exact() const = 0;
};

struct CostEntry {
  std::size_t index = 0;  // in the cost vector
  double value = 0;
};

// Thread-safe. Each function throws InputError, naming the round and the term, for a non-finite
// value.
class StructuredLosses {
 public:
  virtual ~StructuredLosses() = default;
  virtual std::size_t rounds() const = 0;
  virtual const CostLayout& get_layout() const = 0;

  // Replaces `entries` with those of get_loss(round)->get_rounded() that may be nonzero, each index
  // once. The time is proportional to the terms of the round, not to the layout's size.
  virtual void list_entries(std::size_t round, std::vector<CostEntry>& entries) const = 0;
  // l_round.
  virtual std::shared_ptr<const CostVector> get_loss(std::size_t round) const = 0;
  // L_round, the sum of the losses before `round`, which runs from 1 to T + 1. `earlier` is null or
  // a result of this function for a round up to `round`, from which the sum continues.
  virtual std::shared_ptr<const CostVector> get_cumulative_loss(
      std::size_t round, const CostVector* earlier) const = 0;
  // Holds for each entry of each loss of `rounds`.
  virtual RoundingBound bound_rounding(IndexRange rounds) const = 0;
  // As Losses::has_undecided_value.
  virtual bool has_undecided_value() const { return false; }
};

struct EnumerationSource;

struct StructuredProblem {
  std::shared_ptr<const StructuredDomain> domain;
  std::shared_ptr<const StructuredLosses> losses;
  std::shared_ptr<const CombinatorialSolver> solver;              // for the layout of `losses`
  std::shared_ptr<const EnumerationSource> enumeration_source{};  // for try_enumeration, or null
};

}  // namespace ftpl
