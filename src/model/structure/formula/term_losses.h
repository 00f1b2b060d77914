// Sums the terms of a formula into the cost entries of each round. An entry is the floating-point
// sum of its terms, in a fixed order that begins with those that do not vary by round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "model/structure/formula/term_layout.h"
#include "model/structure/summed_losses.h"
#include "runtime/lazy.h"

namespace ftpl {

// Must not be moved once it has groups, because they refer to `inputs`.
struct FormulaTerms {
  TermInputs inputs;
  std::deque<TermEvaluator> groups{};
};

class TermLosses final : public SummedLosses {
 public:
  // `layout` is that of `terms`, and `solver` is for it.
  TermLosses(std::shared_ptr<const StructuredDomain> domain,
             std::shared_ptr<const CombinatorialSolver> solver,
             std::unique_ptr<const FormulaTerms> terms, TermLayout layout);

  std::size_t rounds() const override { return terms_->inputs.get_loss().rounds; }
  void list_entries(std::size_t round, std::vector<CostEntry>& entries) const override;
  void list_exact_entries(std::size_t round, std::size_t end_index,
                          std::vector<ExactCostEntry>& entries) const override;
  std::size_t get_first_invariant_index() const override {
    return term_layout_.get_first_invariant_index();
  }
  std::size_t get_dense_entry_count() const override { return get_plan().dense_costs.size(); }
  void read_dense_entries(std::size_t round, std::span<double> costs) const override;
  RoundingBound bound_rounding(IndexRange round_range) const override;
  CostRounding bound_cost_rounding(IndexRange round_range) const override;
  bool has_undecided_value() const override;
  bool has_zero_slope(std::size_t k) const override;

 private:
  // What all rounds share.
  struct Plan {
    std::vector<LevelRange> level_ranges{};  // empty if no term needs them
    // Per group: its elements, if their values vary by round and their targets do not.
    std::vector<TermBatch> batches{};
    // The targets that do not vary by round, in increasing order, with the sums of invariant terms.
    std::vector<CostEntry> fixed_entries{};
    std::vector<std::uint32_t> positions{};  // per cost entry: in `fixed_entries`, or kNotFixed
    std::vector<double> dense_costs{};       // those sums as an array; empty if it would be sparse
    bool has_dynamic_group = false;
  };

  // Per group.
  struct GroupBounds {
    SummandCounts counts{};
    RoundingBound invariant_bound{};  // unless the group varies by round
  };

  using BatchVisitor = std::function<void(const TermBatch&)>;

  const Plan& get_plan() const;
  Plan build_plan() const;
  // Visits the elements of a group in `round`, in nonempty batches.
  void visit_batches(const Plan& plan, std::size_t group, std::size_t round,
                     const BatchVisitor& visit) const;
  // The values are valid until this thread's next call.
  std::span<const double> evaluate_batch(std::size_t group, const TermBatch& batch,
                                         std::size_t round) const;
  // Adds the exact values of the groups that vary by round, or else of the others.
  void add_exact_terms(bool varies_by_round, std::size_t round, std::size_t end_index,
                       std::vector<ExactCostEntry>& entries) const;
  RoundingBound bound_group(std::size_t group, IndexRange round_range) const;
  [[noreturn]] void throw_overflow_error(std::size_t round) const;

  std::shared_ptr<const CombinatorialSolver> solver_;
  std::unique_ptr<const FormulaTerms> terms_;
  TermLayout term_layout_;
  mutable Lazy<Plan> plan_;
  mutable Lazy<std::vector<ExactCostEntry>> exact_fixed_entries_;
  mutable Lazy<std::vector<GroupBounds>> group_bounds_;
};

}  // namespace ftpl
