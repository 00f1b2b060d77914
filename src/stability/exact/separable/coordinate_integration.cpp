// One coordinate under continuous noise. Both rounds' leaders are nondecreasing in Z, so they lie
// on different sides of a gap exactly when Z is between the gap's two thresholds.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "model/noise/exact_noise.h"
#include "model/noise/joint_noise.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "stability/exact/exact_breakpoint.h"
#include "stability/exact/separable/coordinate_means.h"

namespace ftpl {
namespace {

// Covers the rounding of the error bounds themselves.
constexpr ExtendedFloat kErrorBoundFactor = 1 + 0x1p-20L;

// A threshold rounded to a double, and the probability that Z lies between it and the true one.
struct RoundedThreshold {
  double z = 0;
  ExtendedFloat own_error = 0;     // from this coordinate's arithmetic, eta and step
  ExtendedFloat shared_error = 0;  // from the cost errors; see CoordinateMean
};

class CoordinateIntegrator {
 public:
  explicit CoordinateIntegrator(const SeparableRound& separable)
      : separable_(separable),
        noise_(separable.problem),
        loss_(separable.round.loss->get_rounded()) {
    const StructuredRound& round = separable.round;
    std::array<ExactReal, 2> exact_rates;
    for (std::size_t i = 0; i < 2; ++i) {
      const CostVector& costs = (i == 0 ? round.before : round.after)->get_costs();
      costs_[i] = costs.get_rounded();
      cost_variation_ += 2 * static_cast<ExtendedFloat>(costs.get_cost_error());
      exact_rates[i] = get_exact_rate(separable.problem, round.number + i,
                                      i == 0 ? separable.rates.before : separable.rates.after);
      rates_[i] = Ball::from_interval(exact_rates[i].enclose());
    }
    can_skip_constant_loss_ =
        compare_exactly(exact_rates[0], exact_rates[1]) == 0 && round.loss->get_cost_error() == 0;
  }

  CoordinateMeans integrate(std::size_t k, std::array<LevelThresholds, 2>& thresholds) const {
    const SeparableGrid& grid = separable_.grid;
    const auto [slope, table] = grid.get_costs(k, loss_);
    CoordinateMeans means;
    if (can_skip_constant_loss_ && slope == 0 &&
        std::ranges::adjacent_find(table, std::ranges::not_equal_to()) == table.end()) {
      return means;
    }
    for (std::size_t i = 0; i < 2; ++i)
      grid.find_thresholds(k, costs_[i], rates_[i], thresholds[i]);
    const Ball gap_width{static_cast<ExtendedFloat>(thresholds[0].gap_width)};
    const ContinuousDistribution& distribution = noise_.get_conditional(k);
    CoordinateMean gap_count;  // of the gaps between the two leaders
    double covered_end = -HUGE_VAL;
    std::vector<std::pair<double, int>> crossings;
    for (std::size_t gap = 0; gap < thresholds[0].z.size(); ++gap) {
      const RoundedThreshold before = round_threshold(distribution, thresholds[0], gap);
      const RoundedThreshold after = round_threshold(distribution, thresholds[1], gap);
      const auto compute_mass = [&](double from, double to) {
        return compute_interval_mass(distribution, from, to) +
               Ball{0, before.own_error + after.own_error};
      };
      const auto [from, to] = std::minmax(before.z, after.z);
      const Ball mass = compute_mass(from, to);
      const auto add_term = [&](CoordinateMean& sum, const Ball& weight, const Ball& probability) {
        sum.value = sum.value + weight * probability;
        sum.shared_error +=
            (std::abs(weight.value) + weight.error) * (before.shared_error + after.shared_error);
      };
      add_term(gap_count, Ball{1}, mass);
      if (separable_.needs_lengths()) {
        crossings.insert(crossings.end(), {{before.z, 1}, {after.z, -1}});
      } else if (separable_.measure == Measure::kLoss) {
        const Ball increase = Ball{slope} * gap_width +
                              (table.empty() ? Ball{} : difference(table[gap + 1], table[gap]));
        add_term(means.measure, increase,
                 {before.z < after.z ? mass.value : -mass.value, mass.error});
      } else if (separable_.measure == Measure::kSwitch) {
        // The leader changes on the union of the gaps' intervals, whose ends are nondecreasing.
        add_term(means.measure, Ball{1}, from < covered_end ? compute_mass(covered_end, to) : mass);
        covered_end = to;
      }
    }
    const Ball gap_length = gap_width * Ball::from_interval(grid.get_step(k));
    means.distance = {gap_length * gap_count.value,
                      (gap_length.value + gap_length.error) * gap_count.shared_error};
    if (separable_.measure == Measure::kL1) means.measure = means.distance;
    if (separable_.needs_lengths()) {
      means.measure = {{0, means.distance.value.error}, means.distance.shared_error};
      tabulate_lengths(distribution, gap_length, crossings, means);
    }
    means.max_switch_probability =
        gap_count.value.value + gap_count.value.error + gap_count.shared_error;
    return means;
  }

 private:
  // At each of `crossings`, the difference between the leaders changes by that number of gaps.
  static void tabulate_lengths(const ContinuousDistribution& distribution, const Ball& gap_length,
                               std::span<std::pair<double, int>> crossings,
                               CoordinateMeans& means) {
    std::ranges::sort(crossings);
    std::map<int, Ball> masses;  // by the number of gaps
    int difference = 0;
    for (std::size_t i = 0; i + 1 < crossings.size(); ++i) {
      difference += crossings[i].second;
      if (difference == 0 || crossings[i].first == crossings[i + 1].first) continue;
      Ball& mass = masses[std::abs(difference)];
      mass = mass + compute_interval_mass(distribution, crossings[i].first, crossings[i + 1].first);
    }
    for (const auto& [gap_count, mass] : masses) {
      const Ball length = gap_length * Ball{static_cast<ExtendedFloat>(gap_count)};
      const LengthAtom atom{static_cast<double>(length.value),
                            std::clamp(static_cast<double>(mass.value), 0.0, 1.0)};
      if (atom.probability > 0 && atom.length > 0 && atom.length < HUGE_VAL) {
        means.lengths.push_back(atom);
        means.measure.value.error +=
            kErrorBoundFactor * (length * mass - Ball{atom.length} * Ball{atom.probability}).error +
            atom.length * std::abs(mass.value - atom.probability) +
            atom.probability * std::abs(length.value - atom.length);
      } else {
        const Ball omitted = length * mass;
        means.measure.value.error += kErrorBoundFactor * (std::abs(omitted.value) + omitted.error);
      }
    }
  }

  RoundedThreshold round_threshold(const ContinuousDistribution& distribution,
                                   const LevelThresholds& thresholds, std::size_t gap) const {
    constexpr ExtendedFloat kLargest = std::numeric_limits<double>::max();
    const Ball& threshold = thresholds.z[gap];
    const ExtendedFloat shared_shift = thresholds.sensitivity * cost_variation_;
    const auto z = static_cast<double>(std::clamp(threshold.value, -kLargest, kLargest));
    const Interval range = Ball{threshold.value, threshold.error + shared_shift}.interval();
    const Interval support = distribution.support();
    // Outside the support, or beyond the doubles, a shift has no representable effect.
    if (range.upper <= support.lower || range.lower >= support.upper ||
        std::abs(std::clamp(0.0, range.lower, range.upper)) == kLargest) {
      return {z};
    }
    const ExtendedFloat density = kErrorBoundFactor * std::max(distribution.bound_density(range),
                                                               std::numeric_limits<double>::min());
    return {z, density * (threshold.error + std::abs(threshold.value - z)), density * shared_shift};
  }

  static Ball compute_interval_mass(const ContinuousDistribution& distribution, double from,
                                    double to) {
    const Interval support = distribution.support();
    if (std::max(from, support.lower) >= std::min(to, support.upper)) return {};
    return compute_mass_between(*distribution.get_density(), LazyExactBreakpoint(from),
                                LazyExactBreakpoint(to), false);
  }

  const SeparableRound& separable_;
  JointNoise noise_;
  std::span<const double> loss_;
  std::array<std::span<const double>, 2> costs_;  // L_t and L_(t+1)
  std::array<Ball, 2> rates_;
  // Bounds the sum, over both rounds and all coordinates, of the range of a coordinate's errors.
  ExtendedFloat cost_variation_ = 0;
  bool can_skip_constant_loss_ = false;
};

}  // namespace

std::vector<CoordinateMeans> integrate_coordinates(const SeparableRound& separable) {
  const CoordinateIntegrator integrator(separable);
  std::vector<CoordinateMeans> means(separable.grid.dimension());
  Phase phase("integrating", means.size());
  parallel_for_chunks(means.size(), 256, [&](std::size_t first, std::size_t count) {
    std::array<LevelThresholds, 2> thresholds;
    for (std::size_t k = first; k < first + count; ++k) {
      Cancellation::check();
      means[k] = integrator.integrate(k, thresholds);
    }
    phase.advance(count);
  });
  return means;
}

}  // namespace ftpl
