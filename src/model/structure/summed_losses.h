// Builds the cost vectors and cumulative sums of StructuredLosses from the entries of each round.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "model/structure/structured_problem.h"
#include "runtime/lazy.h"

namespace ftpl {

struct ExactCostEntry {
  std::size_t index = 0;  // in the cost vector
  ExactReal value{};
};

// The constant of a cost vector often sums many terms, so it has a bound of its own.
struct CostRounding {
  RoundingBound terms{};  // for each slope and each entry of a factor
  RoundingBound constant{};
};

// A rounded cumulative entry is the double nearest to the exact sum of the rounded entries. No
// result depends on the argument `earlier`. Objects must be owned by a std::shared_ptr.
class SummedLosses : public StructuredLosses, public std::enable_shared_from_this<SummedLosses> {
 public:
  SummedLosses(std::shared_ptr<const StructuredDomain> domain, CostLayout layout);

  const CostLayout& get_layout() const final { return layout_; }
  std::shared_ptr<const CostVector> get_loss(std::size_t round) const final;
  std::shared_ptr<const CostVector> get_cumulative_loss(std::size_t round,
                                                        const CostVector* earlier) const final;

  // As list_entries, for the input as typed. It lists only indices below `end_index`.
  virtual void list_exact_entries(std::size_t round, std::size_t end_index,
                                  std::vector<ExactCostEntry>& entries) const = 0;
  // The default uses bound_rounding for both parts.
  virtual CostRounding bound_cost_rounding(IndexRange rounds) const;
  // False only if every rounded entry is exact. Takes constant time.
  virtual bool may_round() const { return true; }
  // True only if the slope of coordinate k is exactly 0 in every round.
  virtual bool has_zero_slope(std::size_t /*k*/) const { return false; }
  // The entries from this index on, which is past the constant's, are equal in every round.
  virtual std::size_t get_first_invariant_index() const { return layout_.size(); }
  // If it is nonzero, sums call read_dense_entries instead of list_entries, and the entries from
  // this index up to the first invariant one are 0.
  virtual std::size_t get_dense_entry_count() const { return 0; }
  // Writes the first get_dense_entry_count() rounded entries of `round`.
  virtual void read_dense_entries(std::size_t /*round*/, std::span<double> /*costs*/) const {}

 protected:
  const StructuredDomain& get_domain() const { return *domain_; }

 private:
  class RoundSum;

  // The exact sum of the first `round_count` losses.
  struct ExactPrefix {
    std::size_t round_count = 0;
    std::vector<ExactReal> costs{};
  };

  // Holds for each loss of `rounds`, which is one round or begins at round 1.
  CostRounding bound_summands(IndexRange rounds) const;
  std::span<const double> get_invariant_costs() const;
  std::span<const ExactReal> get_exact_invariant_costs() const;
  // Returns the entries before the first invariant one.
  std::vector<ExactReal> evaluate_exact_sum(IndexRange rounds) const;

  std::shared_ptr<const StructuredDomain> domain_;
  CostLayout layout_;
  // Element j covers the rounds in (2^(j - 1), 2^j].
  mutable std::array<Lazy<CostRounding>, 64> dyadic_bounds_;
  mutable Lazy<std::vector<double>> invariant_costs_;
  mutable Lazy<std::vector<ExactReal>> exact_invariant_costs_;
  mutable std::mutex prefix_mutex_;
  mutable ExactPrefix last_prefix_;
};

}  // namespace ftpl
