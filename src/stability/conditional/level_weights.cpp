#include "stability/conditional/level_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "combinatorial/axis_steps.h"
#include "oracle/structured/domain_bounds.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/round_context.h"

namespace ftpl {
namespace {

// Whether the levels of every point have the same sum.
bool has_constant_level_sum(const StructuredProblem& problem) {
  if (problem.solver->has_pairwise_exchanges()) return true;
  if (problem.domain->is_full_grid()) return false;
  std::vector<double> costs(problem.losses->get_layout().size());
  std::fill_n(costs.begin(), problem.domain->dimension(), 1.0);
  return enclose_cost_range(problem, costs).width() < 0.5;
}

// Empty if `measure` is no weighted sum of the changes of level on this domain.
std::optional<LevelWeights> find_linear_weights(const StructuredRound& round, Measure measure) {
  const StructuredProblem& problem = *round.problem;
  const std::size_t d = problem.domain->dimension();
  LevelWeights result;
  if (measure == Measure::kLoss) {
    if (!problem.losses->get_layout().factors().empty()) return std::nullopt;
    const std::span<const double> slopes = round.loss->get_rounded().first(d);
    // Subtracting the median narrows the range, and keeps a sparse loss sparse.
    std::vector<double> sorted(slopes.begin(), slopes.end());
    std::ranges::nth_element(sorted, sorted.begin() + std::ssize(sorted) / 2);
    const double centre = has_constant_level_sum(problem) ? sorted[d / 2] : 0;
    for (const double slope : slopes) result.weights.push_back(slope - centre);
    result.is_signed = true;
    result.error = 2 * round.loss->get_cost_error();
    return result;
  }
  double scale = 1;
  if (measure != Measure::kL1) {
    if (problem.solver->get_subset_size() != 1) return std::nullopt;
    scale = compute_step_norm(measure, std::array{1.0, 1.0}) / 2;
  }
  result.weights = round_axis_steps(*problem.domain);
  for (double& weight : result.weights) weight *= scale;
  return result;
}

}  // namespace

std::optional<LevelWeights> find_level_weights(RoundContext& context) {
  const StructuredRound& round = *context.oracle.as_structured();
  const Measure measure = context.options.measure;
  if (!context.options.transform) {
    if (auto linear = find_linear_weights(round, measure)) return linear;
  }
  std::optional<LevelWeights> result = find_linear_weights(round, Measure::kL1);
  if (!result) return result;
  const StructuredDomain& domain = *round.problem->domain;
  double min_length = HUGE_VAL;
  double max_width = 0;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const std::vector<double>& values = domain.get_axis(k).values;
    if (values.size() < 2) continue;
    const double step = result->weights[k];
    min_length = std::min(min_length, step);
    max_width = std::max(max_width, values.back() - values.front());
    result->relative_error = std::max(
        result->relative_error, 0x1p-50 * get_magnitude({values.front(), values.back()}) / step);
  }
  // With a constant sum, one coordinate cannot change alone.
  if (has_constant_level_sum(*round.problem)) min_length *= 2;
  result->resampler = make_line_resampler(context);
  result->ratios = result->resampler->get_ratio().enclose_ratios(
      HUGE_VAL, min_length * (1 - result->relative_error));
  if (measure != Measure::kLoss && !context.options.transform) {
    // The factors cover the rounding of the norms. For l2, the square is at most linf times l1.
    const double rounding = (1 + 1e-8) * (1 + 4 * result->relative_error);
    const double scale = measure == Measure::kSwitch ? rounding : rounding * max_width;
    result->has_square_root_decay = measure == Measure::kL2;
    result->min_length = min_length * (1 - result->relative_error);
    double& max_ratio = result->ratios.upper;
    if (result->has_square_root_decay)
      max_ratio = std::min(max_ratio, rounding * std::sqrt(scale / result->min_length));
    const double knee_length =
        rounding * scale / (result->has_square_root_decay ? max_ratio * max_ratio : max_ratio);
    if (knee_length > 0) result->knee_length = knee_length;
  }
  if (measure == Measure::kLoss) result->error = 2 * round.loss->get_cost_error();
  if (!(result->relative_error < 0.5 && std::isfinite(result->ratios.width()))) return std::nullopt;
  return result;
}

}  // namespace ftpl
