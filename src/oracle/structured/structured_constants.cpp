#include "oracle/structured/structured_constants.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/error.h"
#include "combinatorial/axis_steps.h"
#include "model/constants/exact_recovery.h"
#include "oracle/structured/domain_bounds.h"
#include "oracle/structured/real_minimizers.h"
#include "runtime/cancellation.h"

namespace ftpl {
class StructuredConstants::LossConstants final : public RoundConstants {
 public:
  LossConstants(const StructuredConstants& domain, std::shared_ptr<const CostVector> loss)
      : domain_(domain), problem_(*domain.problem_), loss_(std::move(loss)) {}

  Interval get_loss_range() const override {
    if (!range_) {
      range_ = enclose_cost_range(problem_, loss_->get_rounded());
      if (!std::isfinite(range_->width())) {
        range_.reset();
        throw_input_error(
            "a round's loss may exceed 1.8e308, the largest double, at some point: scale the "
            "losses down");
      }
      if (is_constant()) range_ = Interval::point(get_exact_extremes()[0].to_double());
    }
    return *range_;
  }
  double get_loss_error() const override { return loss_->get_cost_error(); }

  ExactReal compute_exact_loss_spread() const override {
    const Interval range = get_loss_range();
    if (loss_->get_rounded().size() <= kMaxExactEntries)
      return get_exact_extremes()[1] - get_exact_extremes()[0];
    const double error = 2 * get_extreme_error();
    return recover_exact_value("loss_range",
                               widen_constant(Interval::point(range.width()), error).interval(),
                               loss_->get_denominator());
  }

  std::vector<ExactReal> find_exact_gradient() const override {
    if (!problem_.losses->get_layout().factors().empty()) return {};
    std::vector<ExactReal> gradient(problem_.domain->dimension());
    for (std::size_t k = 0; k < gradient.size(); ++k) {
      const ExactReal& step = problem_.domain->get_axis(k).step;
      if (step.get_sign() != 0) gradient[k] = loss_->get_exact()[k] / step;
    }
    return gradient;
  }

 private:
  // The most entries that are evaluated exactly only to sharpen B.
  static constexpr std::size_t kMaxExactEntries = 1024;

  double get_total_error() const {
    return get_loss_error() + problem_.solver->bound_error(loss_->get_rounded(), 0);
  }

  // The ends of get_loss_range() are within twice the solver's error of the extremes, and then
  // rounded.
  double get_extreme_error() const {
    return 2 * get_total_error() + 0x1p-52 *
                                       static_cast<double>(problem_.losses->get_layout().size()) *
                                       get_magnitude(get_loss_range());
  }

  // The minimum and the maximum of the loss as typed.
  const std::array<ExactReal, 2>& get_exact_extremes() const {
    if (exact_extremes_) return *exact_extremes_;
    const CostLayout& layout = problem_.losses->get_layout();
    std::vector<ExactReal> costs(std::from_range, loss_->get_exact());
    std::array<ExactReal, 2> extremes;
    for (ExactReal& extreme : extremes) {
      const StructuredMinimizers minimizers = find_real_minimizers(problem_, costs);
      extreme = layout.compute_cost(loss_->get_exact(),
                                    minimizers.solutions->get_extreme(LexicographicEnd::kLeast));
      if (!minimizers.is_decided) {
        extreme = ExactReal::make_symbol("loss", extreme,
                                         ExactReal(&extreme == extremes.data() ? 0.0 : 1.0),
                                         widen(extreme.enclose(), 2 * get_total_error()));
      }
      for (ExactReal& cost : costs) cost = -cost;
    }
    return exact_extremes_.emplace(extremes);
  }

  // Requires range_.
  bool is_constant() const {
    const Interval range = range_.value();
    if (range.width() > 8 * get_total_error() + 0x1p-40 * get_magnitude(range)) return false;
    return compare_exactly(get_exact_extremes()[0], get_exact_extremes()[1]) == 0;
  }

  const SlopeBound& get_slope_bound() const {
    if (!slope_) slope_ = problem_.solver->bound_slope(loss_->get_rounded(), domain_.steps_);
    return *slope_;
  }

  Interval enclose_lipschitz(Norm norm) const {
    if (get_loss_range().width() == 0) return {};
    const SlopeBound& slope = get_slope_bound();
    const Interval distance = domain_.enclose_distance(slope.from, slope.to, norm);
    const Interval gap =
        enclose_cost_gap(problem_.losses->get_layout(), loss_->get_rounded(), slope.from, slope.to);
    const double error = 2 * get_loss_error();
    const double lower =
        distance.lower > 0 ? std::max(std::max(gap.lower, -gap.upper) - error, 0.0) / distance.upper
                           : 0;
    double upper = slope.upper + error / domain_.min_step_;
    if (norm != Norm::kL1) {
      // The l1 norm of a difference is at most this factor times its l2 or l-infinity norm.
      const double max_support = std::min(static_cast<double>(domain_.box_.size()),
                                          domain_.diameter(Norm::kL1).upper / domain_.min_step_);
      upper = std::min(upper * (norm == Norm::kL2 ? std::sqrt(max_support) : max_support),
                       (get_loss_range().width() + error) / domain_.min_step_);
    }
    const double rounding = 0x1p-49 + 4 * domain_.get_coordinate_error() / domain_.min_step_;
    return {lower * std::max(1 - rounding, 0.0), upper * (1 + rounding)};
  }

  std::optional<Rational> recover_lipschitz(Interval enclosure) const {
    if (enclosure.width() == 0) return Rational(enclosure.lower);
    return recover_slope(enclosure, loss_->get_denominator(), domain_.coordinate_bound_.denominator,
                         domain_.width_sum().upper);
  }

  // Where G is only bracketed, the estimate is the upper end, which is a Lipschitz constant.
  Estimate compute_lipschitz(Norm norm) const override {
    const Interval enclosure = enclose_lipschitz(norm);
    if (enclosure.width() == 0 || norm != Norm::kL1 || !get_slope_bound().is_tight) {
      return {enclosure.upper, enclosure.lower, enclosure.upper};
    }
    if (const auto exact = recover_lipschitz(enclosure)) {
      const Interval ends = get_loss_error() == 0 ? enclose(*exact) : enclosure;
      return {round_to_nearest(*exact), ends.lower, ends.upper};
    }
    const SlopeBound& slope = get_slope_bound();
    const double gap =
        compute_cost_gap(problem_.losses->get_layout(), loss_->get_rounded(), slope.from, slope.to);
    return clamp_estimate(
        {std::abs(gap) / domain_.enclose_distance(slope.from, slope.to, norm).upper,
         enclosure.lower, enclosure.upper},
        enclosure);
  }

  ExactReal compute_exact_lipschitz() const override {
    const Interval enclosure = estimate_lipschitz().interval();
    const auto exact = recover_lipschitz(enclosure);
    return exact ? ExactReal(*exact) : recover_exact_value("G", enclosure);
  }

  ExactReal compute_shift_slope() const override {
    return get_exact_lipschitz().is_rational()
               ? get_exact_lipschitz()
               : ExactReal(std::min(estimate_lipschitz().upper, DBL_MAX));
  }

  Estimate compute_magnitude() const override {
    const Interval range = get_loss_range();
    if (range == Interval{}) return {};
    const double upper = get_magnitude(range);
    const Interval enclosure =
        widen_constant(Interval::point(upper), get_extreme_error()).interval();
    if (!can_resolve(loss_->get_denominator(), enclosure.width())) {
      return {upper, enclosure.lower, enclosure.upper};
    }
    const ExactReal exact = recover_exact_value("B", enclosure, loss_->get_denominator());
    const Interval ends = get_loss_error() == 0 ? exact.enclose() : enclosure;
    return {exact.to_double(), ends.lower, ends.upper};
  }

  ExactReal compute_exact_magnitude() const override {
    const Interval enclosure = estimate_magnitude().interval();
    if (enclosure.width() == 0 || can_resolve(loss_->get_denominator(), enclosure.width()) ||
        loss_->get_rounded().size() > kMaxExactEntries) {
      return recover_exact_value("B", enclosure, loss_->get_denominator());
    }
    return get_maximum(-get_exact_extremes()[0], get_exact_extremes()[1]);
  }

  const StructuredConstants& domain_;
  const StructuredProblem& problem_;
  std::shared_ptr<const CostVector> loss_;
  mutable std::optional<Interval> range_;
  mutable std::optional<std::array<ExactReal, 2>> exact_extremes_;
  mutable std::optional<SlopeBound> slope_;
};

StructuredConstants::StructuredConstants(std::shared_ptr<const StructuredProblem> problem)
    : problem_(std::move(problem)),
      level_ranges_(problem_->solver->get_solutions().get_level_ranges()),
      box_(compute_box(*problem_)),
      min_step_(HUGE_VAL),
      coordinate_bound_(bound_axes(*problem_->domain)) {
  steps_ = round_axis_steps(*problem_->domain);
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    if (box_[k].width() > 0) min_step_ = std::min(min_step_, steps_[k]);
  }
}

ExactReal StructuredConstants::get_exact_width(std::size_t k) const {
  return problem_->domain->get_axis(k).step *
         ExactReal(static_cast<double>(level_ranges_[k].highest - level_ranges_[k].lowest));
}

Interval StructuredConstants::enclose_distance(const Solution& from, const Solution& to,
                                               Norm norm) const {
  std::vector<Interval> lengths;
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k] == to[k]) continue;
    const std::vector<double>& values = problem_->domain->get_axis(k).values;
    lengths.push_back(Interval::point(values[std::max(from[k], to[k])]) -
                      Interval::point(values[std::min(from[k], to[k])]));
  }
  return enclose_norm(lengths, norm);
}

Interval StructuredConstants::compute_diameter(Norm norm) const {
  std::vector<Interval> widths(box_.size());
  for (std::size_t k = 0; k < widths.size(); ++k) widths[k] = width(k);
  const Interval box_diameter = enclose_norm(widths, norm);
  if (norm == Norm::kLinf) return box_diameter;

  // The witness pair: each point moves every coordinate of the one before toward its farther end.
  constexpr int kWitnessSteps = 4;
  std::vector<double> costs(problem_->losses->get_layout().size());
  const std::span<const double> cost_vector = costs;
  Solution from = problem_->solver->get_solutions().get_extreme(LexicographicEnd::kLeast);
  double lower = 0;
  for (int step = 0; step < kWitnessSteps; ++step) {
    std::vector<double> bonuses(box_.size());
    for (std::size_t k = 0; k < bonuses.size(); ++k) {
      const LevelRange range = level_ranges_[k];
      bonuses[k] = steps_[k] * (static_cast<double>(range.lowest) + range.highest - 2.0 * from[k]);
    }
    Solution to(from.size());
    problem_->solver->minimize({{&cost_vector, 1}, bonuses, 1}, 0, to, {});
    lower = std::max(lower, enclose_distance(from, to, norm).lower);
    from = std::move(to);
  }
  Interval upper = Interval::point(bound_l1_diameter(*problem_));
  if (norm == Norm::kL2) upper = sqrt(upper * Interval::point(diameter(Norm::kLinf).upper));
  return {lower, std::min(upper.upper, box_diameter.upper)};
}

std::unique_ptr<RoundConstants> StructuredConstants::make_round_constants(
    std::shared_ptr<const CostVector> loss) const {
  return std::make_unique<LossConstants>(*this, std::move(loss));
}

template <typename GetConstant>
Estimate StructuredConstants::find_maximum_over_rounds(const GetConstant& get_constant) const {
  Estimate maximum;
  Phase phase("finding the constants", problem_->losses->rounds());
  for (std::size_t round = 1; round <= problem_->losses->rounds(); ++round, phase.advance()) {
    Cancellation::check();
    const Estimate value = get_constant(LossConstants(*this, problem_->losses->get_loss(round)));
    maximum = {std::max(maximum.estimate, value.estimate), std::max(maximum.lower, value.lower),
               std::max(maximum.upper, value.upper)};
  }
  return maximum;
}

Estimate StructuredConstants::estimate_max_lipschitz() const {
  if (!max_lipschitz_) {
    max_lipschitz_ = find_maximum_over_rounds(
        [](const RoundConstants& constants) { return constants.estimate_lipschitz(); });
  }
  return *max_lipschitz_;
}

Estimate StructuredConstants::estimate_max_magnitude() const {
  if (!max_magnitude_) {
    max_magnitude_ = find_maximum_over_rounds(
        [](const RoundConstants& constants) { return constants.estimate_magnitude(); });
  }
  return *max_magnitude_;
}

}  // namespace ftpl
