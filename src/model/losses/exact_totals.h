// Exact cumulative losses of the input as typed, computed on demand for points that may tie.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "formula/exact_real.h"
#include "model/domain/domain.h"
#include "model/losses/exact_sums.h"

namespace ftpl {

// Whether sums of rounded losses, for which `bound` holds, determine the exact totals.
bool can_recover_totals(const RoundingBound& bound);
// Returns the exact total of `point` minus that of point 0. Requires can_recover_totals(bound).
ExactReal recover_total(const ExactSums& sums, const RoundingBound& bound, PointIndex point);

// Whether l_round has one exact value at up to 64 of `points`, evenly spread. It confirms that a
// loss whose doubles are all equal is constant.
bool is_exactly_constant(const Losses& losses, std::size_t round,
                         std::span<const PointIndex> points);

// The cumulative losses over the first rounds of a problem. Thread-safe.
class ExactTotals {
 public:
  // `sums` holds the sums of the rounded losses of rounds 1 to `round_count`, up to a constant
  // common to all points. If `repeats_last` is set, round `round_count` counts twice.
  ExactTotals(std::shared_ptr<const Losses> losses, std::shared_ptr<const ExactSums> sums,
              std::size_t round_count, bool repeats_last = false);

  const RoundingBound& get_bound() const { return bound_; }
  // Up to a constant common to all points.
  ExactReal get_total(PointIndex point) const;
  // The maximum number of exact loss evaluations in one call of get_total.
  std::size_t count_evaluations() const;

 private:
  std::shared_ptr<const Losses> losses_;
  std::shared_ptr<const ExactSums> sums_;
  std::size_t round_count_;
  bool repeats_last_;
  RoundingBound bound_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<PointIndex, ExactReal> totals_;
};

}  // namespace ftpl
