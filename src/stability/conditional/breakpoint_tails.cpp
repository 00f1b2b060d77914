#include "stability/conditional/breakpoint_tails.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/scratch_buffer.h"
#include "model/noise/tail_bounds.h"
#include "oracle/structured/domain_bounds.h"
#include "stability/conditional/breakpoint_kernel.h"
#include "stability/conditional/subset_floors.h"

namespace ftpl {
namespace {

// Covers the relative error of a survival probability above 1e-25, with room to spare.
constexpr double kTailError = 0x1p-41;

// The values of the base distribution, without its tails of probability `tail`.
Interval get_truncated_support(const ContinuousDistribution& distribution, double tail) {
  std::array ends = {1 - tail, tail};
  distribution.inverse_survival(ends);
  const Interval support = distribution.support();
  return {std::isfinite(support.lower) ? support.lower : ends[0],
          std::isfinite(support.upper) ? support.upper : ends[1]};
}

// Bounds the sum of the magnitudes of the terms in any point's cost, without the constant.
double bound_term_magnitudes(const StructuredProblem& problem, std::vector<double> costs) {
  for (double& cost : costs) cost = std::abs(cost);
  costs[problem.losses->get_layout().get_constant_index()] = 0;
  return enclose_cost_range(problem, costs).upper;
}

}  // namespace

void BreakpointTails::ClampedScaling::append(Interval range, double factor) {
  lower.push_back(range.lower);
  upper.push_back(range.upper);
  scale.push_back(factor);
}

void BreakpointTails::ClampedScaling::apply(const double* in, double* out) const {
  clamp_and_scale(in, lower.data(), upper.data(), scale.data(), scale.size(), out);
}

BreakpointTails::BreakpointTails(const StructuredRound& round, JointNoise noise, Rates rates,
                                 double tail_probability)
    : noise_(std::move(noise)), distribution_(*noise_.get_base().continuous()) {
  const StructuredProblem& problem = *round.problem;
  const StructuredDomain& domain = *problem.domain;
  const std::size_t subset_size = problem.solver->get_subset_size();
  const bool has_relative_errors = subset_size > 0 && std::isfinite(distribution_.support().lower);
  if (!has_relative_errors) {
    tail_probability = find_balanced_tail(distribution_, tail_probability,
                                          static_cast<double>(domain.dimension()));
  }
  const Interval base_range = get_truncated_support(distribution_, tail_probability);
  // A subset's breakpoint is computed from one other score, so its error is relative to itself and
  // to the costs. kTailError covers kFarTailError.
  const double rounded_magnitude =
      subset_size > 0 ? bound_near_magnitude(distribution_, base_range) : get_magnitude(base_range);
  clamp_probability_ = 4 * tail_probability * static_cast<double>(domain.dimension() + 1);

  std::vector<Interval> bonus_ranges;
  std::vector<Level> level_counts;
  double max_bonus = 0;
  bool has_rounded_step = false;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const LevelAxis& axis = domain.get_axis(k);
    const bool is_repeated = k > 0 && &axis == &domain.get_axis(k - 1);
    steps_.push_back(is_repeated ? steps_.back() : axis.step.to_double());
    has_rounded_step |= !is_repeated && compare_exactly(axis.step, ExactReal(steps_[k])) != 0;
    level_counts.push_back(axis.get_level_count());
    const double scale = noise_.get_scale(k);
    const Interval range{scale * base_range.lower, scale * base_range.upper};
    to_bonus_.append(range, steps_[k]);
    bonus_ranges.push_back({range.lower * steps_[k], range.upper * steps_[k]});
    max_bonus = std::max(max_bonus, rounded_magnitude * scale * steps_[k]);
  }

  // A rounded step rescales a coordinate's noise. This bounds the total variation distance.
  if (has_rounded_step) clamp_probability_ += 0x1p-46 * static_cast<double>(domain.dimension());

  // A breakpoint compares two points, so an error in each point's cost moves it by twice that.
  double error = 0;
  for (std::size_t next = 0; next < 2; ++next) {
    const CostVector& costs = (next == 0 ? round.before : round.after)->get_costs();
    const double eta = next == 0 ? rates.before : rates.after;
    for (const double cost : costs.get_rounded()) costs_[next].push_back(eta * cost);
    costs_[next][problem.losses->get_layout().get_constant_index()] = 0;
    const double solver_error = problem.solver->bound_error(costs_[next], max_bonus);
    if (!std::isfinite(solver_error)) return;
    error = std::max(error, solver_error + 2 * eta * costs.get_cost_error() + 0x1p-50 * max_bonus +
                                0x1p-49 * bound_term_magnitudes(problem, costs_[next]));
  }
  if (!std::isfinite(error)) return;

  const std::array<std::span<const double>, 2> cost_vectors = {costs_[0], costs_[1]};
  solver_ = problem.solver->make_parametric_solver({cost_vectors, bonus_ranges, level_counts});
  is_identity_ = get_columns().size() == domain.dimension();
  std::vector<double> floors(domain.dimension(), -HUGE_VAL);
  if (subset_size > 0 && noise_.is_independent()) {
    floors = find_subset_floors(
        {cost_vectors[0].first(floors.size()), cost_vectors[1].first(floors.size())}, steps_[0],
        subset_size, noise_, tail_probability);
    clamp_probability_ += tail_probability;
  }
  for (const BreakpointColumn& column : get_columns()) {
    is_identity_ &= column.coordinate == to_noise_.scale.size();
    const double step = steps_[column.coordinate];
    const double floor = std::clamp(floors[column.coordinate] * step - error, column.range.lower,
                                    column.range.upper);
    to_noise_.append({floor, column.range.upper},
                     1 / (step * noise_.get_conditional_scale(column.coordinate)));
  }

  set_bounds(problem, error);
}

std::vector<double> BreakpointTails::get_cost_change() const {
  std::vector<double> change(costs_[0].size());
  for (std::size_t i = 0; i < change.size(); ++i) change[i] = costs_[1][i] - costs_[0][i];
  return change;
}

std::vector<Interval> BreakpointTails::bound_shifts(const StructuredProblem& problem) const {
  const std::vector<double> change = get_cost_change();
  const double spread = enclose_cost_range(problem, change).width();
  std::vector<Interval> shifts(steps_.size(), {-spread, spread});
  if (problem.solver->has_pairwise_exchanges()) {
    const auto [least, greatest] = std::ranges::minmax(std::span(change).first(shifts.size()));
    for (std::size_t k = 0; k < shifts.size(); ++k) {
      shifts[k] = {std::max(change[k] - greatest, -spread), std::min(change[k] - least, spread)};
    }
  }
  return shifts;
}

void BreakpointTails::set_bounds(const StructuredProblem& problem, double error) {
  const std::vector<Interval> shifts = bound_shifts(problem);
  std::vector<double> ends;
  for (std::size_t c = 0; c < get_columns().size(); ++c) {
    ends.insert(ends.end(),
                {to_noise_.lower[c] * to_noise_.scale[c], to_noise_.upper[c] * to_noise_.scale[c]});
  }
  // A conditional shift can move a breakpoint anywhere.
  for (std::size_t i = 0; !noise_.is_independent() && i < ends.size(); ++i)
    ends[i] = i % 2 == 0 ? -HUGE_VAL : HUGE_VAL;
  if (!ends.empty())
    max_hazard_ =
        bound_hazard(distribution_, {std::ranges::min(ends), std::ranges::max(ends)}).rate;
  std::vector<double> end_tails = ends;
  distribution_.survival(end_tails);
  for (std::size_t c = 0; c < get_columns().size(); ++c) {
    const double breakpoint_error = error * to_noise_.scale[c];
    const double density =
        distribution_.bound_density(widen({ends[2 * c], ends[2 * c + 1]}, breakpoint_error));
    const double greatest = end_tails[2 * c];
    const auto to_distance = [&](double shift) {
      return (shift * to_noise_.scale[c] + 4 * breakpoint_error) * (1 + kTailError);
    };
    const auto bound_relative = [&](double shift) {
      return std::isfinite(max_hazard_) ? -std::expm1(-max_hazard_ * to_distance(shift)) : 1;
    };
    const auto bound_absolute = [&](double shift) {
      return std::min({greatest - end_tails[2 * c + 1], density * to_distance(shift),
                       greatest * bound_relative(shift)}) +
             4 * kTailError * greatest;
    };
    const Interval shift = shifts[get_columns()[c].coordinate];
    bounds_.push_back({bound_absolute(shift.upper), bound_absolute(-shift.lower),
                       bound_relative(get_magnitude(shift)) + 4 * kTailError, density,
                       breakpoint_error});
  }
}

std::vector<double> BreakpointTails::compute_standard_shifts(std::span<const double> noise) const {
  if (noise_.is_independent()) return {};
  std::vector<double> shifts(noise.size());
  noise_.compute_conditional_shifts(noise, shifts);
  for (std::size_t k = 0; k < steps_.size(); ++k) {
    const double scale = noise_.get_conditional_scale(k);
    for (std::size_t i = k; i < shifts.size(); i += steps_.size()) shifts[i] /= scale;
  }
  return shifts;
}

double BreakpointTails::find_breakpoints(std::span<const double> noise, std::span<double> bonuses,
                                         std::span<double> breakpoints) const {
  const std::size_t d = steps_.size();
  const std::size_t count = noise.size() / d;
  for (std::size_t i = 0; i < count; ++i) to_bonus_.apply(&noise[i * d], &bonuses[i * d]);
  const double noise_work = static_cast<double>(count) *
                            (30 + 4 * static_cast<double>(d) + noise_.predict_dependence_work());
  return breakpoints.empty() ? noise_work
                             : noise_work + solver_->find_breakpoints(bonuses, count, breakpoints);
}

double BreakpointTails::evaluate_all(std::span<const double> noise, std::span<double> tails) const {
  ScratchBuffer bonuses(noise.size(), ScratchBuffer::Uninitialized{});
  const double work = find_breakpoints(noise, bonuses.values(), tails);
  for (std::size_t i = 0; i < tails.size(); i += bounds_.size())
    to_noise_.apply(&tails[i], &tails[i]);
  const std::vector<double> shifts = compute_standard_shifts(noise);
  const std::span<const BreakpointColumn> columns = get_columns();
  for (std::size_t row = 0; row < 2 * shifts.size() / steps_.size(); ++row) {
    const double* row_shifts = &shifts[row * steps_.size() % shifts.size()];
    for (std::size_t c = 0; c < columns.size(); ++c)
      tails[row * columns.size() + c] -= row_shifts[columns[c].coordinate];
  }
  distribution_.survival(tails);
  return work + 2.5 * static_cast<double>(tails.size());
}

double BreakpointTails::evaluate_reached(std::span<const double> noise,
                                         ReachedColumns& reached) const {
  const std::size_t d = steps_.size();
  const std::size_t count = noise.size() / d;
  const std::span<const BreakpointColumn> columns = get_columns();
  const std::size_t width = columns.size();
  ScratchBuffer scratch(noise.size() + (2 * count + 1) * width, ScratchBuffer::Uninitialized{});
  const std::span<double> bonuses = scratch.values().first(noise.size());
  const std::span<double> breakpoints = scratch.values().subspan(noise.size(), 2 * count * width);
  const std::span<double> column_bonuses = scratch.values().last(width);
  const double work = find_breakpoints(noise, bonuses, breakpoints);
  const std::vector<double> shifts = compute_standard_shifts(noise);
  std::vector<std::size_t> indices(width + 1);
  for (std::size_t i = 0; i < count; ++i) {
    const std::array rows = {breakpoints.data() + i * width,
                             breakpoints.data() + (count + i) * width};
    for (std::size_t c = 0; !is_identity_ && c < width; ++c)
      column_bonuses[c] = bonuses[i * d + columns[c].coordinate];
    const std::size_t found = list_reached_columns(
        rows[0], rows[1], is_identity_ ? &bonuses[i * d] : column_bonuses.data(), width,
        indices.data());
    reached.columns.insert(reached.columns.end(), indices.data(), indices.data() + found);
    reached.row_ends.push_back(reached.columns.size());
    for (const std::size_t c : std::span(indices).first(found)) {
      const double shift = shifts.empty() ? 0 : shifts[i * d + columns[c].coordinate];
      for (const double* row : rows) {
        reached.tails.push_back(std::min(std::max(row[c], to_noise_.lower[c]), to_noise_.upper[c]) *
                                    to_noise_.scale[c] -
                                shift);
      }
    }
  }
  distribution_.survival(reached.tails);
  return work + static_cast<double>(count * width + 8 * reached.tails.size());
}

}  // namespace ftpl
