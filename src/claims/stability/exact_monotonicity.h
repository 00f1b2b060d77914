// Transfers the result of the monotonicity check, which may run on the rounded input, to the exact
// input.
#pragma once

#include <optional>

#include "claims/claim.h"
#include "monotonicity/least_shift/shift_decision.h"
#include "monotonicity/monotonicity_check.h"

namespace ftpl {

class ExactMonotonicity {
 public:
  // The arguments must outlive this object. `counts_ties` requests exact oracles even if no tie can
  // violate monotonicity.
  ExactMonotonicity(const ClaimContext& context, const RoundOracles& oracles,
                    const MonotonicityOptions& options, bool counts_ties = false);

  // The oracles for the check: exact ones if rounding could change its outcome and their cost is
  // within the limit.
  const RoundOracles& get_oracles() const { return *chosen_oracles_; }

  // The violation at `sigma` in coordinate `k` on the exact input, or nullopt if it is not
  // confirmed.
  std::optional<Witness> confirm_failure(const std::vector<Rational>& sigma, std::size_t k) const;

  // Whether `result`, a check on get_oracles() without a violation, also holds on the exact input.
  bool confirms_success(const MonotonicityResult& result, const ShiftDecision& decision) const;

  // The decision that follows from `result` if it is a sweep of d = 1 under noise whose support is
  // an interval without an upper end. Otherwise it is empty of information.
  ShiftDecision decide_by_sweep(const MonotonicityResult& result) const;

 private:
  // For d = 1, bounds the effect of input rounding on the smallest shift.
  double bound_sweep_error() const;
  const RoundOracles& get_exact_oracles() const;

  const ClaimContext& context_;
  const RoundOracles& oracles_;
  const MonotonicityOptions& options_;
  mutable std::optional<RoundOracles> exact_oracles_;
  const RoundOracles* chosen_oracles_;
  bool is_input_exact_;
  bool may_fail_;
};

// mark_rests_on_rounding for a pointwise claim.
void mark_undecided_by_rounding(ClaimOutcome& outcome);

}  // namespace ftpl
