#include "monotonicity/structured_monotonicity.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "model/noise/precision.h"
#include "monotonicity/least_shift/structured_shift.h"
#include "monotonicity/structured_samplers.h"
#include "stability/exact/enumeration.h"

namespace ftpl {
namespace {

// Checks every noise vector. Returns false unless the distribution is discrete and they are few.
bool check_noise_vectors(const StructuredMonotonicityCheck& check,
                         const std::vector<std::size_t>& coordinates,
                         std::span<StructuredMonotonicityResult> results) {
  constexpr double kMaxChecks = 16384;
  if (!check.get_joint_noise().is_discrete()) return false;
  const std::size_t d = results.size();
  const DiscreteNoiseVectors vectors(check.get_joint_noise());
  if (vectors.count() > std::max(kMaxChecks / static_cast<double>(d), 1.0) ||
      !std::isfinite(get_magnitude(check.get_joint_noise().get_support_hull()) / check.get_eta())) {
    return false;
  }
  const auto count = static_cast<std::size_t>(vectors.count());
  std::vector<double> sigmas(count * d);
  std::vector<Interval> probabilities(count);
  for (std::size_t j = 0; j < count; ++j)
    probabilities[j] = vectors.write(j, std::span(sigmas).subspan(j * d, d));
  scale_noise_in_place(sigmas, check.get_eta(), Precision::kDouble);
  const std::size_t n = coordinates.size();
  std::vector<double> values(2 * n * count);
  make_structured_point_sampler(check, coordinates, 0)->evaluate_draws(sigmas, values);

  std::size_t remaining_witness_count = get_max_witness_count(d);
  for (std::size_t i = 0; i < n; ++i) {
    StructuredMonotonicityResult& result = results[coordinates[i]];
    Interval mass;
    for (std::size_t j = 0; j < count; ++j) {
      if (values[(n + i) * count + j] == 0) continue;
      const bool is_proved = values[i * count + j] != 0;
      mass = mass + (is_proved ? probabilities[j] : Interval{0, probabilities[j].upper});
      if (result.evidence == ViolationEvidence::kProved) continue;
      result.evidence = is_proved ? ViolationEvidence::kProved : ViolationEvidence::kPossible;
      if (!is_proved || remaining_witness_count == 0) continue;
      double work = 0;
      const auto sigma = check.get_noise().to_exact(std::span(sigmas).subspan(j * d, d));
      record_failure(check.find_failure(sigma, coordinates[i], work), remaining_witness_count,
                     result);
    }
    result.violation = {mass.lower, mass.lower, std::min(mass.upper, 1.0)};
    result.exhaustive = true;
  }
  return true;
}

// The first pass searches for a violation. If there may be one, a second pass restarts at draw 0
// and narrows the intervals of the same confidence sequences.
RunOutcome sample_violations(const StructuredViolationSampler& sampler,
                             const MonotonicityOptions& options, std::uint64_t default_draw_count,
                             const ExecutionContext& execution) {
  constexpr double kWorkPerDefaultDraw = 2e4;
  constexpr double kRefinementWork = 3e8;
  constexpr double kMinDraws = 64;
  constexpr double kMaxDraws = 65536;
  const StoppingRule& target = options.target;
  const auto get_affordable_draws = [&](double work, double max_count) {
    const double count = std::min(std::max(work / sampler.cost(), kMinDraws), max_count);
    return std::min(static_cast<std::uint64_t>(count), target.max_draws.value_or(UINT64_MAX));
  };
  const std::size_t n = sampler.get_coordinates().size();
  const double first_count =
      std::min(static_cast<double>(target.max_draws.value_or(default_draw_count)), kMaxDraws);
  RunPlan plan;
  plan.target.draws =
      target.draws.value_or(get_affordable_draws(kWorkPerDefaultDraw * first_count, first_count));
  plan.error_probability.assign(2 * n, options.error_probability / static_cast<double>(n));
  RunOutcome first = run(sampler, plan, execution);
  bool may_violate = false;
  for (std::size_t i = 0; i < n; ++i) may_violate = may_violate || sampler.may_violate(first, i);
  const std::uint64_t second_count = get_affordable_draws(kRefinementWork, 16 * kMaxDraws);
  if (target.draws || !may_violate || second_count <= first.draws) return first;

  plan.target = target;
  plan.target.absolute_error = std::max(target.absolute_error, 1 / kMaxDraws);
  plan.target.max_draws = second_count;
  plan.targeted_count = n;
  plan.uses_bet_grid = true;
  RunOutcome second = run(sampler, plan, execution);
  return second.draws > first.draws ? std::move(second) : std::move(first);
}

}  // namespace

std::size_t get_max_witness_count(std::size_t dimension) { return (1U << 20U) / dimension; }

std::vector<StructuredMonotonicityResult> check_structured_monotonicity(
    const StructuredMonotonicityCheck& check, const std::vector<std::size_t>& coordinates,
    const MonotonicityOptions& options, std::uint64_t default_draw_count,
    std::span<ShiftDecision> decisions, const ExecutionContext& execution) {
  const std::size_t d = check.get_round().problem->domain->dimension();
  std::vector<StructuredMonotonicityResult> results(d, {.exhaustive = true, .smallest_shift = 0.0});
  for (const std::size_t k : coordinates) results[k] = {};
  const bool is_plain = options.method == Method::kPlain;
  if (coordinates.empty()) return results;
  const auto bracket_shifts = [&](std::vector<double> sigmas, std::size_t random_line_count) {
    sigmas.append_range(check.get_joint_noise().draw_sigmas(
        RandomStream(options.seed, "least shift lines"), check.get_eta(), 0, random_line_count));
    bracket_structured_shifts(check, options, coordinates, sigmas, decisions);
  };
  if (!is_plain && check_noise_vectors(check, coordinates, results)) {
    bracket_shifts({}, check.get_joint_noise().is_zero() ? 1 : 256);
    return results;
  }

  auto sampler =
      is_plain ? nullptr : make_structured_line_sampler(check, coordinates, options.seed);
  if (!sampler) sampler = make_structured_point_sampler(check, coordinates, options.seed);
  sampler->calibrate();
  // Draws cannot change a proved verdict, so by default a few of them only cross-check it.
  constexpr std::uint64_t kCrossCheckDivisor = 16;
  const bool is_cross_check = !options.target.draws && !is_plain &&
                              std::ranges::all_of(decisions, &ShiftDecision::holds) &&
                              !check.get_round().problem->losses->has_undecided_value();
  const RunOutcome outcome = sample_violations(
      *sampler, options,
      is_cross_check ? default_draw_count / kCrossCheckDivisor + 1 : default_draw_count, execution);
  sampler->write_results(outcome, get_max_witness_count(d), results);
  for (const std::size_t k : coordinates) {
    results[k].draws = outcome.draws;
    if (is_cross_check && results[k].evidence == ViolationEvidence::kNone)
      results[k].violation = {};
  }
  bracket_shifts(sampler->list_extreme_draws(outcome, outcome.draws / 4),
                 std::min<std::size_t>(outcome.draws / 64 + 1, 256));
  return results;
}

}  // namespace ftpl
