// Assigns the terms of a formula to the entries of a cost vector. Terms with one scope share a
// factor. A linear term, or a function of one coordinate with two levels, is a slope and a
// constant. A coordinate with one level belongs to no scope.
#pragma once

#include <cstddef>
#include <deque>
#include <expected>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/not_applicable.h"
#include "model/structure/formula/term_evaluator.h"

namespace ftpl {

// The limit on the entries of all factors.
inline constexpr std::size_t kMaxFactorEntries = std::size_t{1} << 24U;
// The limit on the sum over the terms of their table size times their count of leaves.
inline constexpr std::size_t kMaxTermArguments = std::size_t{1} << 26U;

// Upper bounds on the number of a group's elements that are added to one entry in one round.
struct SummandCounts {
  std::size_t per_entry = 0;  // for a slope or an entry of a factor
  std::size_t constant = 0;
  bool may_subtract = false;
};

// Immutable and thread-safe.
class TermLayout {
 public:
  // Keeps a reference to `inputs`. A refusal quotes the first term that exceeds a limit.
  static std::expected<TermLayout, NotApplicable> build(const TermInputs& inputs,
                                                        const std::deque<TermEvaluator>& groups);

  const CostLayout& get_cost_layout() const { return layout_; }
  // The factors from this entry on have no term that varies by round.
  std::size_t get_first_invariant_index() const { return first_invariant_index_; }
  // Quotes the first term of a factor, as in "w[k] * w[k+1] (at k = 3)".
  std::string describe_factor(std::size_t factor) const {
    return describe_origin(origins_[factor]);
  }

  // Appends the elements of a term. It omits those at a level outside `level_ranges`, which has an
  // element per coordinate unless the group is linear.
  void append_elements(const TermEvaluator& group, std::size_t term, std::size_t round,
                       std::span<const LevelRange> level_ranges, TermBatch& batch) const;
  SummandCounts count_summands(const TermEvaluator& group) const;

 private:
  using Scope = std::vector<std::size_t>;

  struct FactorOrigin {
    formula::NodeIndex root = 0;
    std::size_t round = 0;  // 0 if the term's scope is the same in every round
    bool varies_by_round = false;
  };

  explicit TermLayout(const TermInputs& inputs)
      : inputs_(&inputs), layout_(inputs.get_domain().dimension()) {}

  std::expected<void, NotApplicable> collect_scopes(const TermEvaluator& group, std::size_t term);
  void add_factors();
  void find_scope(const TermEvaluator& group, std::size_t term, std::size_t round,
                  Scope& scope) const;
  Level get_level_count(std::size_t k) const {
    return inputs_->get_domain().get_axis(k).get_level_count();
  }
  bool is_slope(const Scope& scope) const {
    return scope.size() == 1 && get_level_count(scope[0]) == 2;
  }
  void append_linear_elements(const TermEvaluator& group, std::size_t term, std::size_t round,
                              TermBatch& batch) const;
  std::string describe_origin(const FactorOrigin& origin) const;

  const TermInputs* inputs_;
  CostLayout layout_;
  std::map<Scope, std::size_t> factor_indices_;
  std::vector<FactorOrigin> origins_;  // per factor
  std::size_t first_invariant_index_ = 0;
  double entry_count_ = 0;
  double argument_count_ = 0;
};

}  // namespace ftpl
