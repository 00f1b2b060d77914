#include "monotonicity/structured_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/noise/joint_noise.h"
#include "monotonicity/structured_minimizers.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The least sigma_k from bracket.lower on at which a minimizer has at least `level`, by Newton's
// method for fractional programs. Empty if it is above bracket.upper. Sets `is_decided` to false at
// an irrational number.
std::optional<Rational> find_exact_breakpoint(const StructuredOracle& oracle,
                                              std::vector<ExactReal> sigma, std::size_t k,
                                              Level level, const std::array<Rational, 2>& bracket,
                                              bool& is_decided, double& work) {
  const auto find_highest = [&](const Rational& value) {
    sigma[k] = value;
    const TypedMinimizers minimizers(oracle, sigma, work);
    is_decided = is_decided && minimizers.is_decided();
    return minimizers.find_extreme(k, LexicographicEnd::kGreatest);
  };
  Solution high = find_highest(bracket[1]);
  if (high[k] < level) return std::nullopt;
  Solution low = find_highest(bracket[0]);
  if (low[k] >= level) return bracket[0];
  while (is_decided) {
    Cancellation::check();
    sigma[k] = oracle.intersect_scores(sigma, k, low, high, CostSource::kAsTyped);
    const TypedMinimizers minimizers(oracle, sigma, work);
    is_decided = sigma[k].is_rational() && minimizers.is_decided();
    Solution highest = minimizers.find_extreme(k, LexicographicEnd::kGreatest);
    Solution lowest = minimizers.find_extreme(k, LexicographicEnd::kLeast);
    if (highest[k] < level) {
      low = std::move(highest);
    } else if (lowest[k] >= level) {
      high = std::move(lowest);
    } else {
      return sigma[k].to_rational();
    }
  }
  return std::nullopt;
}

}  // namespace

Level find_min_drop(const LevelAxis& axis, const ExactReal& delta) {
  Level low = 1;
  for (Level high = axis.get_level_count(); low < high;) {
    const Level middle = low + (high - low) / 2;
    const ExactReal length = axis.step * ExactReal(static_cast<double>(middle));
    if (compare_exactly(length, delta).value_or(1) > 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

std::optional<NotApplicable> find_breakpoint_limit(const StructuredDomain& domain) {
  constexpr std::size_t kMaxBreakpoints = 30'000'000;
  if (StructuredThresholds::count_breakpoints(domain) <= kMaxBreakpoints) return std::nullopt;
  return NotApplicable{
      fmt::format("needs at most {} values in all coordinates together", kMaxBreakpoints)};
}

StructuredMonotonicityCheck::StructuredMonotonicityCheck(const StructuredRound& round,
                                                         const JointNoise& noise, double eta,
                                                         const MonotonicityOptions& options)
    : round_(round),
      joint_noise_(noise),
      eta_(eta),
      shift_(options.shift),
      shift_bounds_(options.shift.enclose()),
      delta_(options.delta),
      thresholds_(round, noise, eta) {
  const ExactReal exact_eta = options.exact_eta.value_or(ExactReal(eta));
  noise_ = make_exact_noise(noise, Precision::kDouble, exact_eta, eta);
  support_ends_ = make_support_ends(noise, exact_eta);
  for (std::size_t k = 0; k < noise.get_dimension(); ++k) {
    lowest_.push_back(support_ends_[k % support_ends_.size()].enclose(0));
    highest_.push_back(support_ends_[k % support_ends_.size()].enclose(1));
  }
  const StructuredDomain& domain = *round.problem->domain;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const bool repeats_axis = k > 0 && &domain.get_axis(k) == &domain.get_axis(k - 1);
    min_drops_.push_back(repeats_axis ? min_drops_.back()
                                      : find_min_drop(domain.get_axis(k), delta_));
  }
  tie_resolutions_.resize(domain.dimension());
  if (noise_.denominator != 0) compute_tie_resolutions();
}

// If all costs and bonuses are multiples of 1 / q, a breakpoint is a multiple of 1 / (q n) for some
// n below the level count.
void StructuredMonotonicityCheck::compute_tie_resolutions() {
  const StructuredDomain& domain = *round_.problem->domain;
  double step_denominator = 1;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    if (k > 0 && &domain.get_axis(k) == &domain.get_axis(k - 1)) continue;
    step_denominator =
        get_common_denominator(step_denominator, get_denominator(domain.get_axis(k).step));
  }
  double denominator = multiply_denominators(
      step_denominator, get_common_denominator(noise_.denominator, get_denominator(shift_)));
  for (std::size_t offset = 0; offset < 2 && denominator != 0; ++offset) {
    denominator =
        get_common_denominator(denominator, get_oracle(offset).get_costs().get_denominator());
  }
  for (std::size_t k = 0; k < domain.dimension() && denominator != 0; ++k) {
    const std::vector<double>& values = domain.get_axis(k).values;
    tie_resolutions_[k] = 0.25 / (denominator * (values.back() - values.front()));
  }
}

ViolationEvidence StructuredMonotonicityCheck::classify_point(const StructuredThresholds::Row& row,
                                                              std::size_t k, double sigma) const {
  const double radius = 2 * kSigmaError * std::abs(sigma);
  const Interval unshifted{sigma - radius, sigma + radius};
  const Interval shifted{unshifted.lower + shift_bounds_.lower * (1 - 0x1p-50),
                         unshifted.upper + shift_bounds_.upper * (1 + 0x1p-50)};
  // Whether a <= b is proved, given that it is possible.
  const auto is_at_most = [&](Interval a, Interval b) {
    return a.upper < b.lower || a.width() + b.width() < tie_resolutions_[k];
  };
  ViolationEvidence evidence = ViolationEvidence::kNone;
  thresholds_.visit_drops(row, k, min_drops_[k], [&](const LevelDrop& drop) {
    if (drop.start.lower > unshifted.upper || shifted.lower > drop.end.upper) return;
    const bool is_proved = is_at_most(drop.start, unshifted) && is_at_most(shifted, drop.end);
    evidence =
        std::max(evidence, is_proved ? ViolationEvidence::kProved : ViolationEvidence::kPossible);
  });
  return evidence;
}

std::optional<double> StructuredMonotonicityCheck::find_violating_value(
    std::size_t k, const LevelDrop& drop) const {
  if (!std::isfinite(drop.start.upper) || !std::isfinite(drop.end.lower)) return std::nullopt;
  const double last = std::min((drop.end - shift_bounds_).lower, highest_[k].lower);
  if (!(drop.start.upper < last)) return std::nullopt;
  return std::midpoint(drop.start.upper, last);
}

std::optional<StructuredFailure> StructuredMonotonicityCheck::find_failure(
    std::vector<ExactReal> sigma, std::size_t k, double& work) const {
  clamp_to_irrational_ends(support_ends_, sigma);
  StructuredFailure failure;
  const ExactReal unshifted = sigma[k];
  for (std::size_t offset = 0; offset < 2; ++offset) {
    sigma[k] = unshifted + shift_;
    const TypedMinimizers at_shifted(get_oracle(offset), sigma, work);
    sigma[k] = unshifted;
    const TypedMinimizers at_sigma(get_oracle(offset), sigma, work);
    failure.is_decided = failure.is_decided && at_sigma.is_decided() && at_shifted.is_decided();
    if (Solution high = at_sigma.find_extreme(k, LexicographicEnd::kGreatest);
        offset == 0 || high[k] > failure.high[k]) {
      failure.high = std::move(high);
      failure.high_round = round_.number + offset;
    }
    if (Solution low = at_shifted.find_extreme(k, LexicographicEnd::kLeast);
        offset == 0 || low[k] < failure.low[k]) {
      failure.low = std::move(low);
      failure.low_round = round_.number + offset;
    }
  }
  if (failure.high[k] < failure.low[k] + min_drops_[k]) return std::nullopt;
  const ExactReal length = round_.problem->domain->get_axis(k).step *
                           ExactReal(static_cast<double>(failure.high[k] - failure.low[k]));
  failure.is_decided = failure.is_decided && compare_exactly(length, delta_).has_value();
  failure.sigma = std::move(sigma);
  return failure;
}

std::optional<StructuredFailure> StructuredMonotonicityCheck::find_failure_at_start(
    std::vector<ExactReal> sigma, std::size_t k, const LevelDrop& drop, double& work) const {
  if (!std::isfinite(drop.start.width())) return StructuredFailure{.is_decided = false};
  std::array bracket{Rational(drop.start.lower), Rational(drop.start.upper)};
  const SupportEnds& ends = support_ends_[k % support_ends_.size()];
  bracket[0] = std::max(bracket[0], ends.get_outer(0).value_or(bracket[0]));
  bracket[1] = std::min(bracket[1], ends.get_outer(1).value_or(bracket[1]));
  if (bracket[0] > bracket[1]) return std::nullopt;
  std::optional<Rational> start;
  bool is_decided = true;
  for (std::size_t offset = 0; offset < 2; ++offset) {
    auto breakpoint =
        find_exact_breakpoint(get_oracle(offset), sigma, k, drop.level, bracket, is_decided, work);
    if (!is_decided) return StructuredFailure{.is_decided = false};
    if (breakpoint && (!start || *breakpoint < *start)) start = std::move(breakpoint);
  }
  if (!start) return std::nullopt;
  sigma[k] = *start;
  return find_failure(std::move(sigma), k, work);
}

}  // namespace ftpl
