#include "oracle/structured/structured_oracle.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/scratch_buffer.h"

namespace ftpl {

CostSource get_cost_source(const Problem& problem) {
  return has_exact_ties(problem.noise, problem.oracle) ? CostSource::kAsTyped
                                                       : CostSource::kRounded;
}

StructuredOracle::StructuredOracle(std::shared_ptr<const StructuredProblem> problem,
                                   std::shared_ptr<const CostVector> costs)
    : problem_(std::move(problem)), costs_(std::move(costs)) {}

double filter_leaders(const StructuredProblem& problem,
                      std::span<const std::span<const double>> costs, double cost_error,
                      std::span<const double> sigmas, std::span<Level> levels,
                      std::span<std::uint8_t> is_unique) {
  const std::size_t d = problem.domain->dimension();
  std::vector<double> steps(d);
  double step_error = 0;  // relative
  for (std::size_t k = 0; k < d; ++k) {
    const LevelAxis& axis = problem.domain->get_axis(k);
    if (k > 0 && &axis == &problem.domain->get_axis(k - 1)) {
      steps[k] = steps[k - 1];
      continue;
    }
    steps[k] = axis.step.to_double();
    if (steps[k] != 0) step_error = std::max(step_error, axis.step.enclose().width() / steps[k]);
  }
  ScratchBuffer scratch(sigmas.size(), ScratchBuffer::Uninitialized{});
  const std::span<double> bonuses = scratch.values();
  std::vector<double> max_bonuses(d);
  for (std::size_t start = 0; start < sigmas.size(); start += d) {
    for (std::size_t k = 0; k < d; ++k) {
      bonuses[start + k] = sigmas[start + k] * steps[k];
      max_bonuses[k] = std::max(max_bonuses[k], std::abs(bonuses[start + k]));
    }
  }
  // The factor 2 and the smallest normal number cover the rounding of the bonuses and of this sum.
  double margin = 0;
  for (std::size_t k = 0; k < d; ++k) {
    margin +=
        (2 * (kSigmaError + step_error) * max_bonuses[k] + std::numeric_limits<double>::min()) *
        (problem.domain->get_axis(k).get_level_count() - 1);
  }
  if (!std::isfinite(margin)) {
    std::ranges::fill(bonuses, 0.0);
    margin = HUGE_VAL;
  }
  margin = std::nextafter(margin + 2 * cost_error, HUGE_VAL);
  const QueryBatch batch{costs, bonuses, sigmas.size() / d};
  const auto scaling_work = static_cast<double>(sigmas.size());
  if (margin < HUGE_VAL)
    return scaling_work + problem.solver->minimize(batch, margin, levels, is_unique);
  std::ranges::fill(is_unique, 0);
  return scaling_work + problem.solver->minimize(batch, 0, levels, {});
}

double find_joint_leaders(std::span<const StructuredOracle* const> oracles,
                          std::span<const double> sigmas, CostSource source,
                          std::span<Level> levels, std::span<std::uint8_t> is_unique) {
  std::vector<std::span<const double>> costs;
  double cost_error = 0;
  for (const StructuredOracle* oracle : oracles) {
    costs.push_back(oracle->get_costs().get_rounded());
    if (source == CostSource::kAsTyped)
      cost_error = std::max(cost_error, oracle->get_costs().get_cost_error());
  }
  return filter_leaders(oracles.front()->get_problem(), costs, cost_error, sigmas, levels,
                        is_unique);
}

double StructuredOracle::find_leaders(std::span<const double> sigmas, CostSource source,
                                      std::span<Level> levels,
                                      std::span<std::uint8_t> is_unique) const {
  const StructuredOracle* const oracle = this;
  return find_joint_leaders({&oracle, 1}, sigmas, source, levels, is_unique);
}

ExactReal StructuredOracle::get_step(std::size_t k, CostSource source) const {
  const ExactReal& step = problem_->domain->get_axis(k).step;
  return source == CostSource::kAsTyped ? step : ExactReal(step.to_double());
}

ExactReal StructuredOracle::intersect_scores(std::span<const ExactReal> sigma, std::size_t k,
                                             std::span<const Level> low,
                                             std::span<const Level> high, CostSource source) const {
  const auto get_entry = [&](std::size_t i) {
    return source == CostSource::kAsTyped ? costs_->get_exact()[i]
                                          : ExactReal(costs_->get_rounded()[i]);
  };
  const auto get_rise = [&](std::size_t j) { return Rational(std::int64_t{high[j]} - low[j]); };
  ExactReal gap;
  for (std::size_t j = 0; j < sigma.size(); ++j) {
    if (low[j] == high[j]) continue;
    gap = gap + get_entry(j) * get_rise(j);
    if (j != k) gap = gap - sigma[j] * get_step(j, source) * get_rise(j);
  }
  for (const CostFactor& factor : problem_->losses->get_layout().factors()) {
    const std::size_t from = factor.get_index(low);
    const std::size_t to = factor.get_index(high);
    if (from != to) gap = gap + (get_entry(to) - get_entry(from));
  }
  return gap / (get_step(k, source) * get_rise(k));
}

std::vector<ExactReal> StructuredOracle::list_costs_and_steps(CostSource source) const {
  std::vector<ExactReal> values;
  if (source == CostSource::kAsTyped) {
    values.assign_range(costs_->get_exact());
  } else {
    for (const double cost : costs_->get_rounded()) values.emplace_back(cost);
  }
  for (std::size_t k = 0; k < problem_->domain->dimension(); ++k)
    values.push_back(get_step(k, source));
  return values;
}

const std::optional<StructuredOracle::IntegerCosts>& StructuredOracle::get_integer_costs(
    CostSource source) const {
  auto& cache = source == CostSource::kAsTyped ? typed_integers_ : rounded_integers_;
  return cache.get([&]() -> std::optional<IntegerCosts> {
    std::vector<ExactReal> values = list_costs_and_steps(source);
    const CostLayout& layout = problem_->losses->get_layout();
    values[layout.get_constant_index()] = {};
    if (!std::ranges::all_of(values, &ExactReal::is_rational)) return std::nullopt;
    IntegerCosts scaled{scale_to_integers(values).numerators, {}};
    scaled.steps.assign_range(std::span(scaled.costs).subspan(layout.size()));
    scaled.costs.resize(layout.size());
    return scaled;
  });
}

StructuredMinimizers StructuredOracle::minimize_integers(const IntegerCosts& scaled,
                                                         std::span<const Integer> numerators,
                                                         const Integer& denominator) const {
  // Every draw can tie, so the limbs are reused between calls.
  thread_local std::vector<Integer> costs;
  costs.resize(scaled.costs.size());
  for (std::size_t i = 0; i < costs.size(); ++i) {
    mpz_ptr cost = costs[i].backend().data();
    mpz_mul(cost, scaled.costs[i].backend().data(), denominator.backend().data());
    if (i < numerators.size())
      mpz_submul(cost, scaled.steps[i].backend().data(), numerators[i].backend().data());
  }
  return {problem_->solver->get_solutions()
              .keep_minimizers(problem_->losses->get_layout(), costs)
              .value()};
}

StructuredMinimizers StructuredOracle::find_minimizers(std::span<const ExactReal> sigma,
                                                       CostSource source) const {
  const std::optional<IntegerCosts>& scaled = get_integer_costs(source);
  if (scaled && std::ranges::all_of(sigma, &ExactReal::is_rational)) {
    const ScaledIntegers scaled_sigma = scale_to_integers(sigma);
    return minimize_integers(*scaled, scaled_sigma.numerators, scaled_sigma.denominator);
  }
  std::vector<ExactReal> costs = list_costs_and_steps(source);
  const std::size_t size = costs.size() - sigma.size();
  for (std::size_t k = 0; k < sigma.size(); ++k) costs[k] = costs[k] - sigma[k] * costs[size + k];
  costs.resize(size);
  return find_real_minimizers(*problem_, costs);
}

StructuredMinimizers StructuredOracle::find_minimizers(std::span<const double> sigma,
                                                       const ExactNoise& noise,
                                                       CostSource source) const {
  const RoundingBound bound = bound_values(sigma, Notation::kBinary);
  const double denominator = noise.convert ? noise.denominator : bound.denominator;
  const double error = noise.convert ? 2 * kSigmaError * get_magnitude(bound.range) : 0;
  const std::optional<IntegerCosts>& scaled = get_integer_costs(source);
  if (!scaled || !can_resolve(denominator, error))
    return find_minimizers(noise.to_exact(sigma), source);
  thread_local std::vector<Integer> numerators;
  numerators.resize(sigma.size());
  for (std::size_t k = 0; k < sigma.size(); ++k)
    numerators[k] = static_cast<std::int64_t>(round_to_integer(sigma[k] * denominator));
  return minimize_integers(*scaled, numerators, static_cast<std::int64_t>(denominator));
}

StructuredRound make_structured_round(std::shared_ptr<const StructuredProblem> problem,
                                      std::size_t round, const StructuredRound* previous) {
  const StructuredLosses& losses = *problem->losses;
  if (previous != nullptr && (previous->problem != problem || previous->number >= round))
    previous = nullptr;
  const auto make_next_oracle = [&](std::size_t next_round, const StructuredOracle* earlier) {
    return std::make_shared<const StructuredOracle>(
        problem, losses.get_cumulative_loss(next_round,
                                            earlier != nullptr ? &earlier->get_costs() : nullptr));
  };
  std::shared_ptr<const StructuredOracle> before = previous != nullptr ? previous->after : nullptr;
  if (previous == nullptr || previous->number + 1 < round)
    before = make_next_oracle(round, before.get());
  auto after = make_next_oracle(round + 1, before.get());
  return {round, std::move(problem), losses.get_loss(round), std::move(before), std::move(after)};
}

}  // namespace ftpl
