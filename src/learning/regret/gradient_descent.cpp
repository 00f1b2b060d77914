#include "learning/regret/gradient_descent.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "model/losses/formula_losses.h"
#include "model/losses/tabulated_losses.h"

namespace ftpl {
namespace {

double compute_l2_norm(std::span<const double> vector) {
  return std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
}

// Evaluates losses and gradients at arbitrary points, including those outside W.
class DifferentiableLosses {
 public:
  explicit DifferentiableLosses(const Losses& losses)
      : formula_(dynamic_cast<const FormulaLosses*>(&losses)),
        linear_(dynamic_cast<const LinearLosses*>(&losses)) {
    if (formula_ == nullptr && linear_ == nullptr) {
      throw_input_error(
          "{} leaves W, where a table or experts give no loss; expected losses by `formula` or "
          "`linear`",
          quote_option("learner", "ogd"));
    }
  }

  // Returns the loss at `x`, and writes its gradient unless `gradient` is empty.
  double at(std::size_t round, std::span<const double> previous, std::span<const double> x,
            std::span<double> gradient) const {
    if (formula_ != nullptr) return formula_->gradient(round, previous, x, gradient);
    std::vector<double> slope(x.size());
    linear_->gradient(round, slope);
    std::ranges::copy_n(slope.begin(), std::ssize(gradient), gradient.begin());
    return std::inner_product(slope.begin(), slope.end(), x.begin(), 0.0);
  }

 private:
  const FormulaLosses* formula_;
  const LinearLosses* linear_;
};

// Generates the iterates x_t with their losses and gradients.
class DescentIterator {
 public:
  DescentIterator(const Problem& problem, double step)
      : losses_(*problem.losses),
        step_(step),
        previous_(get_point_coordinates(*problem.domain, 0)),
        x_(previous_.size()),
        gradient_(x_.size()),
        sum_(x_.size()),
        enclosed_sum_(x_.size()) {}

  // Applies the previous round's update, then evaluates the loss and gradient of `round`.
  void advance_to(std::size_t round) {
    round_ = round;
    if (round > 1) {
      previous_ = x_;
      x_ = compute_next_iterate();
      for (std::size_t k = 0; k < x_.size(); ++k) {
        sum_[k] += gradient_[k];
        enclosed_sum_[k] = enclosed_sum_[k] + Interval::point(gradient_[k]);
      }
    }
    loss_ = losses_.at(round, previous_, x_, gradient_);
    if (!std::isfinite(loss_) || !std::isfinite(compute_l2_norm(gradient_))) throw_not_finite(x_);
  }

  std::vector<double> compute_next_iterate() const {
    std::vector<double> point(x_.size());
    for (std::size_t k = 0; k < x_.size(); ++k) point[k] = 0 - step_ * (sum_[k] + gradient_[k]);
    return point;
  }
  double evaluate_loss(std::span<const double> point) const {
    const double loss = losses_.at(round_, previous_, point, {});
    if (!std::isfinite(loss)) throw_not_finite(point);
    return loss;
  }
  double loss() const { return loss_; }
  const std::vector<double>& previous() const { return previous_; }
  const std::vector<double>& x() const { return x_; }
  const std::vector<double>& gradient() const { return gradient_; }
  const std::vector<Interval>& earlier_gradients() const { return enclosed_sum_; }

 private:
  [[noreturn]] void throw_not_finite(std::span<const double> point) const {
    throw_input_error(
        "{}: with step {}, the loss of round {} or its gradient is not finite at an iterate of "
        "length {:.4g}; expected a loss that is defined there, or a smaller {}",
        quote_option("learner", "ogd"), step_, round_, compute_l2_norm(point),
        quote_option("step"));
  }

  DifferentiableLosses losses_;
  double step_;
  std::size_t round_ = 0;
  std::vector<double> previous_;
  std::vector<double> x_;
  std::vector<double> gradient_;
  std::vector<double> sum_;  // g_1 + ... + g_(t-1)
  std::vector<Interval> enclosed_sum_;
  double loss_ = 0;
};

double compute_max_gradient_norm(const Problem& problem, double step) {
  DescentIterator iterator(problem, step);
  double largest = 0;
  Phase phase("bounding the gradients", problem.get_round_count());
  for (std::size_t round = 1; round <= problem.get_round_count(); ++round, phase.advance()) {
    Cancellation::check();
    iterator.advance_to(round);
    largest = std::max(largest, compute_l2_norm(iterator.gradient()));
  }
  return largest;
}

// Fills the regret curve of `descent` and the best point of each prefix.
void measure_regret(const Problem& problem, const ExecutionContext& execution,
                    GradientDescentRun& descent) {
  const Domain& domain = *problem.domain;
  const auto* formula = dynamic_cast<const FormulaLosses*>(problem.losses.get());
  DescentIterator iterator(problem, descent.step);
  ExactSums totals(domain.size());
  std::vector<double> row(domain.size());
  RegretTerms<Interval> sums;
  Expansion loss_sum;
  Phase phase("playing rounds", problem.get_round_count());
  std::size_t round = 1;
  for (const std::size_t end : get_curve_rounds(problem.get_round_count())) {
    throw_if_interrupted(execution);
    for (; round <= end; ++round, phase.advance()) {
      iterator.advance_to(round);
      if (formula != nullptr) {
        formula->evaluate_adaptive(round, iterator.previous(), 0, row);
      } else {
        problem.losses->evaluate(round, 0, row);
      }
      totals.add(row);
      descent.loss_range = descent.loss_range + enclose_range_width(row);
      const std::vector<double> next = iterator.compute_next_iterate();
      const Interval loss = Interval::point(iterator.loss());
      loss_sum.add(iterator.loss());
      sums.stability = sums.stability + (loss - Interval::point(iterator.evaluate_loss(next)));
      for (std::size_t k = 0; k < next.size(); ++k) {
        const auto [low, high] = std::minmax(next[k], iterator.x()[k]);
        sums.movement = sums.movement + (Interval::point(high) - Interval::point(low));
      }
    }
    const PointIndex best = find_best_in_hindsight(totals, *problem.losses, end);
    descent.prefixes.push_back({end, get_point_coordinates(domain, best)});
    descent.regret.curve.push_back(to_term_estimates(
        {subtract_total(loss_sum, totals, best), sums.stability, {}, sums.movement}));
  }
  descent.regret.method = RegretMethod::kExact;
}

// The first-order approximation of l_t at x_t, evaluated at another point.
struct Linearization {
  Interval linear_decrease;  // g_t . (x_t - point), for the iterate before rounding
  Interval excess;           // l_t(x_t) - l_t(point) - linear_decrease
  bool is_nonconvex = false;
};

Linearization linearize_at(const DescentIterator& iterator, double step,
                           std::span<const double> point) {
  constexpr double kRelativeTolerance = 1e-12;
  const double at_point = iterator.evaluate_loss(point);
  double size = std::abs(iterator.loss()) + std::abs(at_point);
  Interval linear_decrease;
  for (std::size_t k = 0; k < point.size(); ++k) {
    const Interval g = Interval::point(iterator.gradient()[k]);
    const Interval x = -Interval::point(step) * iterator.earlier_gradients()[k];
    linear_decrease = linear_decrease + g * (x - Interval::point(point[k]));
    size += std::abs(g.lower) * (std::abs(x.lower) + std::abs(point[k]));
  }
  const Interval excess =
      Interval::point(iterator.loss()) - Interval::point(at_point) - linear_decrease;
  return {linear_decrease, excess, excess.lower > kRelativeTolerance * size};
}

// Computes the terms of the regret bound's proof. They depend on x*, so this is a second pass.
void measure_linearizations(const Problem& problem, GradientDescentRun& descent) {
  DescentIterator iterator(problem, descent.step);
  Interval excess_sum;
  for (std::size_t round = 1; round <= problem.get_round_count(); ++round) {
    iterator.advance_to(round);
    Interval square;
    for (const double g : iterator.gradient())
      square = square + Interval::point(g) * Interval::point(g);
    Linearization linearization;  // after the loop: that of the whole run
    const std::vector<double>* previous_best = nullptr;
    for (GradientDescentRun::PrefixSummary& prefix : descent.prefixes) {
      if (prefix.rounds < round) continue;
      if (previous_best == nullptr || *previous_best != prefix.best) {
        linearization = linearize_at(iterator, descent.step, prefix.best);
      }
      previous_best = &prefix.best;
      if (linearization.is_nonconvex && !prefix.nonconvex_round) prefix.nonconvex_round = round;
      prefix.max_gradient_norm_squared = {
          std::max(prefix.max_gradient_norm_squared.lower, square.lower),
          std::max(prefix.max_gradient_norm_squared.upper, square.upper)};
    }
    excess_sum = excess_sum + Interval{0, std::max(linearization.excess.upper, 0.0)};
    descent.linear_regret = descent.linear_regret + linearization.linear_decrease;
    descent.gradient_norm_squared_sum = descent.gradient_norm_squared_sum + square;
  }
  descent.linearization_error = excess_sum.upper;
  for (std::size_t k = 0; k < iterator.gradient().size(); ++k) {
    descent.gradient_sum.push_back(iterator.earlier_gradients()[k] +
                                   Interval::point(iterator.gradient()[k]));
  }
}

// M = ||x*||, or the largest norm in W if x* is 0 or depends on the run.
double compute_comparator_norm(const Problem& problem) {
  const Domain& domain = *problem.domain;
  double radius = 0;
  if (!is_adaptive(*problem.losses)) {
    ExactSums totals(domain.size());
    totals.add(*problem.losses, 1, problem.get_round_count());
    radius = compute_l2_norm(get_point_coordinates(
        domain, find_best_in_hindsight(totals, *problem.losses, problem.get_round_count())));
    if (radius > 0) return radius;
  }
  for (std::size_t i = 0; i < domain.size(); ++i) {
    radius = std::max(radius, compute_l2_norm(get_point_coordinates(domain, i)));
  }
  return radius > 0 ? radius : 1;
}

double choose_step(const Problem& problem, const Formula& formula, GradientDescentRun& descent) {
  const auto step = [&] {
    const double value = formula.evaluate(std::array{static_cast<double>(problem.get_round_count()),
                                                     static_cast<double>(problem.get_dimension()),
                                                     descent.radius, descent.gradient_bound});
    if (!(value > 0 && value < HUGE_VAL)) {
      throw_option_error("step", "{} is {}; expected a positive number", formula.text(), value);
    }
    return value;
  };
  if (formula.uses(2)) descent.radius = compute_comparator_norm(problem);
  if (!formula.uses(3)) return step();
  // If all gradients at the origin are 0, the iterates are 0 for every step size.
  descent.gradient_bound = compute_max_gradient_norm(problem, 0);
  if (descent.gradient_bound == 0) descent.gradient_bound = 1;
  constexpr int kMaxIterations = 60;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    const double observed_bound = compute_max_gradient_norm(problem, step());
    if (observed_bound <= descent.gradient_bound) return step();
    descent.gradient_bound =
        std::clamp(observed_bound, descent.gradient_bound * (iteration < 4 ? 1 : 1.1),
                   descent.gradient_bound * 4);
  }
  throw_option_error("step",
                     "no L was found that bounds the gradients at the step {}; expected a number",
                     formula.text());
}

}  // namespace

Formula parse_step(const std::string& text) {
  try {
    return {text, {"T", "d", "M", "L"}};
  } catch (const InputError& error) {
    throw_option_error("step", "{}", error.what());
  }
}

GradientDescentRun run_gradient_descent(const Problem& problem, const Formula& step,
                                        const ExecutionContext& execution) {
  const DifferentiableLosses validated_losses(*problem.losses);
  GradientDescentRun descent;
  descent.step = choose_step(problem, step, descent);
  measure_regret(problem, execution, descent);
  measure_linearizations(problem, descent);
  return descent;
}

}  // namespace ftpl
