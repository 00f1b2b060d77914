#include "monotonicity/least_shift/sigma_support.h"

#include <algorithm>
#include <cmath>

namespace ftpl {

SigmaSupport::SigmaSupport(const NoiseDistribution& marginal, const ExactReal& exact_eta,
                           double eta)
    : marginal_(&marginal), exact_eta_(exact_eta), eta_(eta), ends_(marginal, exact_eta) {
  if (const DiscreteDistribution* discrete = as_discrete(marginal)) {
    atoms_ = discrete->atoms();
    hull_ = interior_ = {get_atom(0), get_atom(atoms_.size() - 1)};
    return;
  }
  const Interval lowest = ends_.enclose(0);
  const Interval highest = ends_.enclose(1);
  hull_ = {lowest.lower, highest.upper};
  interior_ = {lowest.upper, std::max(highest.lower, lowest.upper)};
}

Interval SigmaSupport::enclose(Interval side) const {
  if (!marginal_->has_atoms()) return side;
  return {side.lower * (1 - std::copysign(kSigmaError, side.lower)),
          side.upper * (1 + std::copysign(kSigmaError, side.upper))};
}

ExactReal SigmaSupport::to_exact(double value) const {
  if (is_discrete()) {
    const double z = atoms_[std::min(count_atoms_below(value), atoms_.size() - 1)].value;
    return marginal_->find_atom(z).value_or(ExactReal(z)) / exact_eta_;
  }
  if (const auto& lowest = ends_.get_exact(0); lowest && value <= hull_.lower) return *lowest;
  if (const auto& highest = ends_.get_exact(1); highest && value >= hull_.upper) return *highest;
  const std::optional<ExactReal> atom = marginal_->find_atom(value * eta_);
  return atom ? *atom / exact_eta_ : ExactReal(value);
}

std::size_t SigmaSupport::count_atoms_below(double value) const {
  const auto is_below = [&](const DiscreteDistribution::Atom& atom) {
    return atom.value / eta_ < value;
  };
  return static_cast<std::size_t>(std::ranges::partition_point(atoms_, is_below) - atoms_.begin());
}

double SigmaSupport::find_nearest(double value) const {
  value = std::clamp(value, interior_.lower, interior_.upper);
  if (is_discrete()) {
    const std::size_t index = count_atoms_below(value);
    const bool is_previous_nearer =
        index > 0 && value - get_atom(index - 1) < get_atom(index) - value;
    return get_atom(is_previous_nearer ? index - 1 : index);
  }
  const Interval ends = marginal_->support();
  const double z = std::clamp(value * eta_, ends.lower, ends.upper);
  if (marginal_->is_in_support(z)) return value;
  // Bisects for the least quantile from z on, or else the greatest quantile.
  const auto get_quantile = [&](double tail) {
    marginal_->inverse_survival({&tail, 1});
    return tail;
  };
  Interval tails{0x1p-52, 1 - 0x1p-52};
  while (tails.width() > 0x1p-52) {
    const double tail = (tails.lower + tails.upper) / 2;
    (get_quantile(tail) >= z ? tails.lower : tails.upper) = tail;
  }
  return get_quantile(tails.lower) / eta_;
}

std::optional<double> SigmaSupport::round_up(double value) const {
  if (marginal_->has_atoms()) value += 4 * kSigmaError * std::abs(value);
  if (!(value <= interior_.upper)) return std::nullopt;
  const double result = is_discrete() ? get_atom(count_atoms_below(value)) : find_nearest(value);
  return result >= value && std::isfinite(result) ? std::optional(result) : std::nullopt;
}

std::optional<ExactReal> SigmaSupport::round_up_exactly(const ExactReal& value) const {
  const double rounded = value.enclose().lower;
  if (is_discrete()) {
    for (std::size_t index = count_atoms_below(rounded - 4 * kSigmaError * std::abs(rounded));
         index < atoms_.size(); ++index) {
      ExactReal atom = to_exact(get_atom(index));
      if (compare_exactly(atom, value).value_or(0) >= 0) return atom;
    }
    return std::nullopt;
  }
  const std::optional<ExactReal>& lowest = ends_.get_exact(0);
  const std::optional<ExactReal>& highest = ends_.get_exact(1);
  if (highest && compare_exactly(value, *highest).value_or(1) > 0) return std::nullopt;
  const double nearest = find_nearest(rounded);
  if (nearest == std::clamp(rounded, interior_.lower, interior_.upper) && !marginal_->has_atoms())
    return lowest ? get_maximum(value, *lowest) : value;
  ExactReal next = to_exact(nearest);
  if (compare_exactly(next, value).value_or(-1) < 0) return std::nullopt;
  return next;
}

std::optional<std::array<Interval, 2>> SigmaSupport::split(Interval side, double value) const {
  if (!(side.lower < side.upper)) return std::nullopt;
  if (!is_discrete()) {
    if (!(side.lower < value && value < side.upper)) return std::nullopt;
    return std::array{Interval{side.lower, value}, Interval{value, side.upper}};
  }
  const std::size_t index =
      count_atoms_below(std::clamp(value, std::nextafter(side.lower, HUGE_VAL), side.upper));
  return std::array{Interval{side.lower, get_atom(index - 1)},
                    Interval{get_atom(index), side.upper}};
}

}  // namespace ftpl
