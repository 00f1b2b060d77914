// The support of one coordinate of sigma. Its values are doubles; one that represents an atom or an
// end of the support has the exact value that `to_exact` returns.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "model/noise/discrete_distribution.h"
#include "model/noise/exact_noise.h"
#include "monotonicity/support_ends.h"

namespace ftpl {

class SigmaSupport {
 public:
  // `marginal` must outlive this object. `eta` is `exact_eta` rounded.
  SigmaSupport(const NoiseDistribution& marginal, const ExactReal& exact_eta, double eta);

  bool is_discrete() const { return !atoms_.empty(); }
  // enclose(get_hull()) contains the support. The ends may be infinite.
  Interval get_hull() const { return hull_; }
  // Contains the exact values of both ends of `side`.
  Interval enclose(Interval side) const;
  ExactReal to_exact(double value) const;

  // A value of the support near `value`.
  double find_nearest(double value) const;
  // A value of the support that is provably at least `value`, and the least such up to rounding.
  std::optional<double> round_up(double value) const;
  // The least value of the support from `value` on. Empty if there is none or if it is not known.
  // An atom whose order with `value` is undecided counts as equal to it.
  std::optional<ExactReal> round_up_exactly(const ExactReal& value) const;
  // Two parts that cover the support within `side`, divided near `value`. Empty for a single value.
  std::optional<std::array<Interval, 2>> split(Interval side, double value) const;

 private:
  double get_atom(std::size_t index) const { return atoms_[index].value / eta_; }
  std::size_t count_atoms_below(double value) const;

  const NoiseDistribution* marginal_;
  std::span<const DiscreteDistribution::Atom> atoms_;
  ExactReal exact_eta_;
  double eta_;
  SupportEnds ends_;
  Interval hull_;
  Interval interior_;  // the doubles between the ends
};

}  // namespace ftpl
