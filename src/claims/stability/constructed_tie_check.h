// Runs the check at constructed ties on either kind of domain, and confirms its failure on the
// input as typed.
#pragma once

#include <optional>

#include "claims/stability/exact_monotonicity.h"
#include "monotonicity/constructed_ties.h"

namespace ftpl {

class ConstructedTieCheck {
 public:
  // The arguments must outlive this object.
  ConstructedTieCheck(const ClaimContext& context, const SamplingContext& sampling,
                      const MonotonicityOptions& options);

  // The ties are those of the rounded input where exact arithmetic is impossible or too slow.
  // `is_proved` is as in check_constructed_ties.
  TieCheckResult run(ExtraTiePoints extra_points = {}, bool is_proved = false) const;
  // Empty if the input as typed is not proved to fail there.
  std::optional<Witness> confirm_failure(const TieFailure& failure) const;

 private:
  const ClaimContext& context_;
  const SamplingContext& sampling_;
  const MonotonicityOptions& options_;
  std::optional<ExactMonotonicity> enumerated_;
};

}  // namespace ftpl
