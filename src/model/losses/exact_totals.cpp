#include "model/losses/exact_totals.h"

#include "runtime/cancellation.h"

namespace ftpl {

bool can_recover_totals(const RoundingBound& bound) {
  return bound.error == 0 || can_resolve(bound.denominator, bound.error);
}

ExactReal recover_total(const ExactSums& sums, const RoundingBound& bound, PointIndex point) {
  std::vector<double> terms = sums.terms(point);
  for (const double term : sums.terms(0)) terms.push_back(-term);
  const ExactReal rounded = sum_exactly(terms);
  return bound.error == 0 ? rounded : round_to_multiple(rounded, bound.denominator);
}

bool is_exactly_constant(const Losses& losses, std::size_t round,
                         std::span<const PointIndex> points) {
  if (!losses.may_round()) return true;
  const std::size_t probe_count = std::min<std::size_t>(points.size(), 64);
  const ExactReal first = losses.evaluate_exactly(round, points.front());
  for (std::size_t probe = 1; probe < probe_count; ++probe) {
    const PointIndex point = points[probe * (points.size() - 1) / (probe_count - 1)];
    if (compare_exactly(losses.evaluate_exactly(round, point), first) != 0) return false;
  }
  return true;
}

ExactTotals::ExactTotals(std::shared_ptr<const Losses> losses,
                         std::shared_ptr<const ExactSums> sums, std::size_t round_count,
                         bool repeats_last)
    : losses_(std::move(losses)),
      sums_(std::move(sums)),
      round_count_(round_count),
      repeats_last_(repeats_last && round_count > 0),
      bound_(bound_sums(losses_->get_horizon_bound(),
                        static_cast<double>(round_count + (repeats_last_ ? 1 : 0)))) {}

std::size_t ExactTotals::count_evaluations() const {
  return can_recover_totals(bound_) ? 0 : round_count_;
}

ExactReal ExactTotals::get_total(PointIndex point) const {
  if (can_recover_totals(bound_)) return recover_total(*sums_, bound_, point);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = totals_.find(point); found != totals_.end()) return found->second;
  }
  ExactReal total;
  for (std::size_t round = 1; round <= round_count_; ++round) {
    Cancellation::check();
    total = total + losses_->evaluate_exactly(round, point);
  }
  if (repeats_last_) total = total + losses_->evaluate_exactly(round_count_, point);
  const std::scoped_lock lock(mutex_);
  return totals_.emplace(point, std::move(total)).first->second;
}

}  // namespace ftpl
