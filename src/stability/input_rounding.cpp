#include "stability/input_rounding.h"

#include <algorithm>
#include <cmath>

#include "model/constants/constants.h"
#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "model/noise/exact_noise.h"
#include "model/noise/exact_support.h"
#include "model/noise/joint_noise.h"
#include "oracle/structured/domain_bounds.h"
#include "oracle/structured/structured_oracle.h"
#include "runtime/cancellation.h"
#include "stability/exact/separable/separable_grid.h"
#include "stability/ties/undecided_ties.h"

namespace ftpl {
namespace {

bool has_exact_rate(const Problem& problem, std::size_t round, double rate) {
  return compare_exactly(get_exact_rate(problem, round, rate), ExactReal(rate)) == 0;
}

// These two return nothing if rounding cannot have changed the mean, which `is_zero` says is 0.
std::optional<InputErrors> find_input_errors(const Problem& problem, const RoundOracles& oracles,
                                             Rates rates, bool is_zero) {
  if (oracles.after->get_exact_totals() != nullptr ||
      problem.oracle.precision != Precision::kDouble)
    return std::nullopt;
  const Round& round = oracles.round;
  const Domain& domain = *round.domain;
  const Losses& losses = *problem.losses;
  InputErrors errors{.loss = losses.may_round() ? round.get_loss_bound().error : 0};
  const double coordinate_error = get_coordinate_error(domain);
  const bool has_exact_rates = has_exact_rate(problem, round.number, rates.before);
  const bool has_rounded_totals = losses.may_round() && (errors.loss > 0 || round.number > 1);
  if (!has_rounded_totals && coordinate_error == 0 && has_exact_rates) return std::nullopt;
  if (is_zero && rates.fixed() &&
      is_exactly_constant(losses, round.number, oracles.before->candidates()))
    return std::nullopt;

  // Z is taken at the size of its quartiles. Earlier rounds are taken to err as this one does, or
  // by the last bits of their total.
  const double eta = std::max(rates.before, rates.after);
  const auto d = static_cast<double>(domain.dimension());
  const double last_bits = 0x1p-51 * magnitude(round.after->rounded());
  const JointNoise noise(problem);
  const double noise_size =
      std::max(noise.get_scale(0), get_magnitude(noise.get_quantile_hull(0.25)));
  const double round_error = eta * errors.loss;
  errors.score = static_cast<double>(round.number) * round_error +
                 4 * d * noise_size * coordinate_error +
                 (has_rounded_totals || !has_exact_rates ? eta * last_bits : 0);
  for (std::size_t k = 0; k < domain.dimension(); ++k)
    errors.add_gaps(count_gaps(domain, k), domain.box()[k].width());
  return errors;
}

std::optional<InputErrors> find_input_errors(const Problem& problem, const StructuredRound& round,
                                             Rates rates, bool is_constant) {
  if (get_cost_source(problem) == CostSource::kAsTyped || is_constant) return std::nullopt;
  const double eta = std::max(rates.before, rates.after);
  const CostVector& totals = round.after->get_costs();
  InputErrors errors{
      .score = eta * std::max(round.before->get_costs().get_cost_error(), totals.get_cost_error()),
      .loss = round.loss->get_cost_error()};
  // A rounded rate or step rescales the noise, which is like rescaling the differences of the
  // totals.
  errors.score += 0x1p-51 * eta * enclose_cost_range(*round.problem, totals.get_rounded()).width();
  // The errors are sums over the coordinates. On a separable grid each part moves the gaps of one
  // coordinate only.
  const bool is_separable = SeparableGrid::make(*round.problem).has_value();
  for (std::size_t k = 0; k < problem.get_dimension(); ++k) {
    const std::vector<double>& values = round.problem->domain->get_axis(k).values;
    InputErrors part = is_separable ? InputErrors{} : errors;
    part.add_gaps(static_cast<double>(values.size() - 1), values.back() - values.front());
    errors.gap_count = std::max(errors.gap_count, part.gap_count);
    errors.gap_density = std::max(errors.gap_density, part.gap_density);
  }
  return errors;
}

// Bounds the distance of a finite endpoint of any coordinate's support from its double.
double bound_support_error(const JointNoise& noise) {
  const std::size_t marginal_count =
      noise.get_common_marginal() != nullptr ? 1 : noise.get_dimension();
  double error = 0;
  for (std::size_t k = 0; k < marginal_count; ++k) {
    const Interval rounded = noise.get_marginal(k).support();
    const auto [lower, upper] = get_exact_support(noise.get_marginal(k));
    if (lower) error = std::max(error, bound_value(*lower, rounded.lower).range.width());
    if (upper) error = std::max(error, bound_value(*upper, rounded.upper).range.width());
  }
  return error;
}

}  // namespace

double InputErrors::get_score_change(Rates rates) const {
  return score * (std::abs(rates.after - rates.before) / std::max(rates.before, rates.after));
}

double count_gaps(const Domain& domain, std::size_t k) {
  if (!domain.axes().empty()) return static_cast<double>(domain.axes()[k].size() - 1);
  const double denominator = get_coordinate_bounds(domain)[k].denominator;
  const auto most = static_cast<double>(domain.size() - 1);
  return denominator == 0 ? most : std::min(most, std::ceil(domain.box()[k].width() * denominator));
}

InputErrors estimate_input_errors(const Problem& problem, const RoundOracle& oracle, Rates rates) {
  const StructuredRound* structured = oracle.as_structured();
  InputErrors errors =
      (structured != nullptr ? find_input_errors(problem, *structured, rates, false)
                             : find_input_errors(problem, oracle.get_enumerated(), rates, false))
          .value_or(InputErrors{});
  // A rounded endpoint of the support shifts the scores there by its error times a distance.
  const double support_error = bound_support_error(JointNoise(problem));
  if (support_error == 0) return errors;
  double max_width = 0;
  for (std::size_t k = 0; k < problem.get_dimension(); ++k) {
    if (structured == nullptr) {
      max_width = std::max(max_width, oracle.get_enumerated().round.domain->box()[k].width());
    } else {
      const std::vector<double>& values = structured->problem->domain->get_axis(k).values;
      max_width = std::max(max_width, values.back() - values.front());
    }
  }
  // In every exact distribution, two leaders differ in at most two coordinates.
  errors.score += 2 * max_width * support_error;
  return errors;
}

// Along sigma_k, the leader passes each gap of coordinate k at one threshold, and an error of e in
// the scores moves it by at most 2 e / gap. Per unit of the density of Z, each gap of each round
// therefore changes the mean by at most 2 eta e. In a tail the density is far less, so the
// intervals take the same error relative to the mean, except for the part that a changing rate
// keeps from cancelling between the rounds.
void allow_for_input_rounding(const Problem& problem, const RoundOracle& oracle, Rates rates,
                              const StabilityOptions& options, Stability& stability) {
  if (stability.covers_input_rounding) return;
  // An interrupted run still reports its interval, and this is one pass over a single round.
  const Cancellation::Scope uninterrupted(nullptr);
  const bool is_zero = stability.total.interval() == Interval{};
  const double loss_spread = oracle.get_constants().get_loss_range().width();
  const StructuredRound* structured = oracle.as_structured();
  const std::optional<InputErrors> errors =
      structured != nullptr ? find_input_errors(problem, *structured, rates,
                                                is_zero && loss_spread == 0 && rates.fixed())
                            : find_input_errors(problem, oracle.get_enumerated(), rates, is_zero);
  if (!errors) return;
  const JointNoise noise(problem);
  double max_density = noise.is_standard() ? 1 : 0;
  for (std::size_t k = 0; k < noise.get_dimension(); ++k) {
    max_density =
        std::max(max_density, noise.is_continuous() ? noise.get_conditional(k).get_max_density()
                                                    : 1 / noise.get_scale(k));
  }
  const auto [unit_score_error, loss_error, gap_count, gap_density] = *errors;
  const double score_change = errors->get_score_change(rates);
  const double score_error = max_density * unit_score_error;
  const std::vector<Estimate> possible =
      get_trivial_stability(problem, oracle, rates, options.measure, options.transform);
  const double length_error = 4 * gap_count * score_error;
  const bool is_norm = !options.transform && options.measure != Measure::kLoss &&
                       options.measure != Measure::kSwitch;
  const double total_error =
      is_norm
          ? length_error
          : 4 * gap_density * score_error * get_magnitude(possible[0].interval()) + 2 * loss_error;
  stability.input_error = std::max(total_error, length_error);
  const double relative_error = 0x1p-50 + 4 * gap_density * score_error +
                                (loss_error > 0 ? 4 * gap_count * loss_error / loss_spread : 0);
  // A density that ends abruptly has no tails in which errors shrink.
  const bool is_absolute =
      is_zero || relative_error > 0.5 || std::isfinite(noise.get_support_hull().upper);
  const auto widen_mean = [&](Interval ends, double error, const Estimate& range) {
    const double partial_error = relative_error * get_magnitude(ends) +
                                 (score_change > 0 ? error * score_change / unit_score_error : 0);
    const Interval widened = widen(ends, is_absolute ? error : std::min(error, partial_error));
    return get_hull(ends,
                    {std::max(widened.lower, range.lower), std::min(widened.upper, range.upper)});
  };
  const bool was_narrow = options.target.is_reached(stability.total);
  const double earlier_width = stability.total.half_width();
  for (std::size_t index = 0; index < possible.size(); ++index) {
    Estimate& mean = index == 0 ? stability.total : stability.coordinates[index - 1];
    const Interval ends =
        widen_mean(mean.interval(), index == 0 ? total_error : length_error, possible[index]);
    mean = {mean.estimate, ends.lower, ends.upper};
  }
  if (stability.enclosure)
    stability.enclosure = widen_mean(*stability.enclosure, total_error, possible[0]);
  // An allowance far below the interval's own width does not undo convergence.
  if (was_narrow && !options.target.is_reached(stability.total) &&
      stability.total.half_width() > 1.01 * earlier_width) {
    stability.converged = false;
    stability.rests_on_rounding = true;
  }
}

}  // namespace ftpl
