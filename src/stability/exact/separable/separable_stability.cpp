#include "stability/exact/separable/separable_stability.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/noise/joint_noise.h"
#include "oracle/ties/tie_rule_spec.h"
#include "stability/cost_model.h"
#include "stability/exact/exact_stability.h"
#include "stability/exact/separable/coordinate_means.h"
#include "stability/stability_run.h"

namespace ftpl {
namespace {

std::expected<SeparableGrid, NotApplicable> make_applicable_grid(const Problem& problem,
                                                                 const StructuredRound& round,
                                                                 Measure measure) {
  auto grid = SeparableGrid::make(*round.problem);
  if (!grid) return grid;
  if ((measure == Measure::kL2 || measure == Measure::kLinf) && JointNoise(problem).is_discrete()) {
    return std::unexpected(NotApplicable{
        "needs the l1, loss or switch measure under discrete noise, or a list of the points"});
  }
  if (!JointNoise(problem).is_independent())
    return std::unexpected(
        NotApplicable{"needs independent noise coordinates, and [noise] has a covariance"});
  if (auto reason = check_exact_settings(problem))
    return std::unexpected(NotApplicable{std::move(*reason)});
  return grid;
}

Estimate to_clamped_estimate(const CoordinateMean& mean, Interval range) {
  const Interval bounds = (mean.value + Ball{0, mean.shared_error}).interval();
  const double estimate =
      std::clamp(static_cast<double>(mean.value.value), bounds.lower, bounds.upper);
  return clamp_estimate({estimate, bounds.lower, bounds.upper}, range);
}

// The measures l1 and loss add over the coordinates. For switch, the sum is over the disjoint
// events that k is the first coordinate to change; it is 1-Lipschitz in each probability. The
// norms l2 and linf are 1-Lipschitz in l1, so the coordinates' errors add.
CoordinateMean combine_coordinates(const SeparableRound& separable,
                                   std::span<const CoordinateMeans> coordinates) {
  CoordinateMean total;
  Ball unchanged_probability{1};
  ExtendedFloat max_switch_probability = 0;
  for (const CoordinateMeans& means : coordinates) {
    total.value = total.value + unchanged_probability * means.measure.value;
    if (separable.measure == Measure::kSwitch)
      unchanged_probability = unchanged_probability * (Ball{1} - means.measure.value);
    // An infinite error times a zero weight gives NaN, which must propagate.
    if (!(means.measure.shared_error <= total.shared_error)) {
      total.shared_error =
          std::isnan(means.measure.shared_error) ? kExtendedInfinity : means.measure.shared_error;
    }
    max_switch_probability = std::max(max_switch_probability, means.max_switch_probability);
  }
  if (separable.needs_lengths()) {
    std::vector<LengthDistribution> lengths;
    lengths.reserve(coordinates.size());
    for (const CoordinateMeans& means : coordinates) lengths.push_back(means.lengths);
    total.value = total.value + enclose_mean_norm(separable.measure, lengths);
  }
  if (separable.measure == Measure::kLoss && max_switch_probability > 0) {
    total.shared_error += std::min(max_switch_probability * (1 + 0x1p-20L), 1.0L) * 2 *
                          separable.round.loss->get_cost_error();
  }
  return total;
}

// A common denominator of the means under discrete noise, or 0 if none is known.
double get_separable_denominator(const SeparableRound& separable,
                                 const DiscreteDistribution& distribution) {
  if (TieRuleSpec(separable.problem).uses_random()) return 0;
  double denominator =
      separable.measure == Measure::kLoss ? separable.round.loss->get_denominator() : 1;
  const StructuredDomain& domain = separable.grid.get_domain();
  double probability_denominator = 1;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    if (k == 0 || &domain.get_axis(k) != &domain.get_axis(k - 1))
      denominator = get_common_denominator(denominator, get_denominator(domain.get_axis(k).step));
    if (k == 0 || separable.measure == Measure::kSwitch)
      probability_denominator = multiply_denominators(probability_denominator,
                                                      distribution.get_probability_denominator());
  }
  return multiply_denominators(denominator, probability_denominator);
}

std::expected<Stability, NotApplicable> solve_separable_round(const SeparableRound& separable) {
  const JointNoise noise(separable.problem);
  const DiscreteDistribution* discrete = as_discrete(noise.get_base());
  const std::optional<std::vector<CoordinateMeans>> coordinates =
      discrete != nullptr ? enumerate_coordinates(separable, noise)
                          : integrate_coordinates(separable);
  if (!coordinates) {
    return std::unexpected(
        NotApplicable{fmt::format("a tie occurs, and {} does not act on each coordinate separately",
                                  TieRuleSpec(separable.problem).describe())});
  }
  std::vector<Estimate> quantities(coordinates->size() + 1);
  Interval total_range;
  for (std::size_t k = 0; k < coordinates->size(); ++k) {
    const Interval range =
        separable.grid.get_step(k) * Interval{0, separable.grid.get_levels(k).back()};
    quantities[k + 1] = to_clamped_estimate((*coordinates)[k].distance, range);
    total_range = total_range + range;
  }
  if (separable.measure == Measure::kSwitch) total_range = {0, 1};
  if (separable.measure == Measure::kLoss) total_range = {-HUGE_VAL, HUGE_VAL};
  quantities[0] = to_clamped_estimate(combine_coordinates(separable, *coordinates), total_range);
  Stability stability = make_stability(quantities, get_method_name(Method::kExact));
  stability.enclosure = stability.total.interval();
  stability.covers_input_rounding = true;
  if (discrete != nullptr) stability.denominator = get_separable_denominator(separable, *discrete);
  return stability;
}

class SeparablePlan final : public EstimatorPlan {
 public:
  SeparablePlan(RoundContext& context, const SeparableGrid& grid) : context_(context) {
    const DiscreteDistribution* discrete = as_discrete(context.noise.get_base());
    for (std::size_t k = 0; k < grid.dimension(); ++k) {
      const auto level_count = static_cast<double>(grid.get_levels(k).size());
      predicted_work_ += discrete == nullptr ? cost_model::kSeparableWorkPerGap * level_count
                                             : cost_model::kSeparableWorkPerScore * level_count *
                                                   static_cast<double>(discrete->atoms().size());
    }
    if (discrete != nullptr && predicted_work_ > cost_model::kMaxSeparableEnumerationWork)
      predicted_work_ = HUGE_VAL;
  }

  double predict_work() override { return predicted_work_; }

  std::optional<Stability> run(const std::string& method,
                               std::span<const Estimate> /*enclosure*/) override {
    auto stability = compute_separable_stability(context_.problem, *context_.oracle.as_structured(),
                                                 context_.rates, context_.options.measure);
    if (!stability) {
      if (!context_.is_automatic()) reject_method(Method::kExact, stability.error().reason);
      predicted_work_ = HUGE_VAL;
      return std::nullopt;
    }
    stability->converged = context_.make_enclosed_result({&stability->total, 1}, method).converged;
    stability->rests_on_rounding = !stability->converged && !context_.noise.has_atoms();
    return std::move(*stability);
  }

 private:
  RoundContext& context_;
  double predicted_work_ = 0;
};

}  // namespace

std::expected<Stability, NotApplicable> compute_separable_stability(const Problem& problem,
                                                                    const StructuredRound& round,
                                                                    Rates rates, Measure measure) {
  return make_applicable_grid(problem, round, measure).and_then([&](const SeparableGrid& grid) {
    return solve_separable_round({problem, round, grid, rates, measure});
  });
}

PlanResult make_separable_plan(RoundContext& context) {
  auto grid = make_applicable_grid(context.problem, *context.oracle.as_structured(),
                                   context.options.measure);
  if (!grid) return std::unexpected(std::move(grid.error()));
  return std::make_unique<SeparablePlan>(context, *grid);
}

}  // namespace ftpl
