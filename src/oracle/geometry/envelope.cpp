#include "oracle/geometry/envelope.h"

#include <algorithm>

#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "numeric/double_double.h"
#include "oracle/enumerated/exact.h"
#include "runtime/cancellation.h"

namespace ftpl {

LowerEnvelope::LowerEnvelope(const Oracle& oracle, std::size_t axis, std::vector<Rational> sigma)
    : oracle_(&oracle),
      axis_(axis),
      positions_(oracle.domain().coordinate(axis)),
      sigma_(std::move(sigma)),
      order_(oracle.candidates().begin(), oracle.candidates().end()) {
  if (const ExactTotals* totals = oracle.get_exact_totals()) {
    loss_error_ = 2 * static_cast<ExtendedFloat>(totals->get_bound().error);
    coordinate_error_ = 2 * static_cast<ExtendedFloat>(get_coordinate_error(oracle.domain()));
  }
  for (const Rational& value : sigma_)
    approximate_sigma_.push_back(Ball::from_interval(enclose(value)));
  const auto has_lower_position = [&](PointIndex a, PointIndex b) {
    return positions_[a] < positions_[b];
  };
  if (!std::is_sorted(order_.begin(), order_.end(), has_lower_position)) {
    std::stable_sort(order_.begin(), order_.end(), has_lower_position);
  }
  // Only one candidate at each position is appended.
  std::size_t position_count = 1;
  for (std::size_t i = 1; i < order_.size(); ++i)
    position_count += has_lower_position(order_[i - 1], order_[i]) ? 1 : 0;
  chain_.reset(position_count);
  for (auto next = order_.begin(); next != order_.end();) {
    if ((next - order_.begin()) % 256 == 0) Cancellation::check();
    PointIndex best = *next;
    for (++next; next != order_.end() && !has_lower_position(best, *next); ++next) {
      const auto sign = compute_objective_difference(best, *next).sign();
      if ((sign ? *sign : compute_exact_objective_difference(best, *next).sign()) < 0) best = *next;
    }
    append(best);
  }
}

void LowerEnvelope::append(PointIndex point) {
  const auto is_after = [&](const Ball& crossing, const Ball& start) {
    if (chain_.size() == 1) return true;
    if (const auto sign = (crossing - start).sign()) return *sign > 0;
    return compute_exact_crossing(chain_.lines().back(), point) > breakpoint(breakpoints() - 1);
  };
  const auto find_crossing = [&](PointIndex last) { return compute_crossing(last, point); };
  chain_.append(point, chain_.remove_hidden_lines({-kExtendedInfinity}, find_crossing, is_after));
}

Ball LowerEnvelope::get_step(PointIndex from, PointIndex to, std::size_t k) const {
  const double start = oracle_->domain().at(from, k);
  const double end = oracle_->domain().at(to, k);
  Ball step = difference(end, start);
  if (start != end) step.error += coordinate_error_;
  return step;
}

Rational LowerEnvelope::get_exact_step(PointIndex from, PointIndex to, std::size_t k) const {
  return (get_oracle_coordinate(*oracle_, to, k) - get_oracle_coordinate(*oracle_, from, k))
      .to_rational();
}

Ball LowerEnvelope::compute_objective_difference(PointIndex from, PointIndex to) const {
  const auto get_total = [&losses = oracle_->losses()](PointIndex point) {
    return DoubleDouble(losses.rounded()[point], losses.terms(point));
  };
  Ball sum = get_total(to) - get_total(from);
  sum.error += loss_error_;
  for (std::size_t k = 0; k < sigma_.size(); ++k) {
    if (k != axis_) sum = sum - approximate_sigma_[k] * get_step(from, to, k);
  }
  return sum;
}

Rational LowerEnvelope::compute_exact_objective_difference(PointIndex from, PointIndex to) const {
  Rational sum = (get_oracle_total(*oracle_, to) - get_oracle_total(*oracle_, from)).to_rational();
  for (std::size_t k = 0; k < sigma_.size(); ++k) {
    if (k != axis_) sum -= sigma_[k] * get_exact_step(from, to, k);
  }
  return sum;
}

Ball LowerEnvelope::compute_crossing(PointIndex from, PointIndex to) const {
  return compute_objective_difference(from, to) / get_step(from, to, axis_);
}

Rational LowerEnvelope::compute_exact_crossing(PointIndex from, PointIndex to) const {
  return compute_exact_objective_difference(from, to) / get_exact_step(from, to, axis_);
}

Rational LowerEnvelope::breakpoint(std::size_t i) const {
  return compute_exact_crossing(chain_.lines()[i], chain_.lines()[i + 1]);
}

std::vector<PointIndex> LowerEnvelope::tied(std::size_t i) const {
  const PointIndex leader = chain_.lines()[i];
  const Rational exact_breakpoint = breakpoint(i);
  std::vector<PointIndex> result;
  auto next = std::partition_point(order_.begin(), order_.end(),
                                   [&](PointIndex p) { return positions_[p] < position(i); });
  for (; next != order_.end() && positions_[*next] <= position(i + 1); ++next) {
    const Ball excess = compute_objective_difference(leader, *next) -
                        approximate_breakpoint(i) * get_step(leader, *next, axis_);
    if (excess.sign().value_or(0) != 0) continue;
    if (compute_exact_objective_difference(leader, *next) ==
        exact_breakpoint * get_exact_step(leader, *next, axis_)) {
      result.push_back(*next);
    }
  }
  std::sort(result.begin(), result.end());
  return result;
}

std::vector<Rational> LowerEnvelope::get_sigma_at(const Rational& value) const {
  std::vector<Rational> sigma = sigma_;
  sigma[axis_] = value;
  return sigma;
}

}  // namespace ftpl
