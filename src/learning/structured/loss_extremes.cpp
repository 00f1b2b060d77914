#include "learning/structured/loss_extremes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "oracle/structured/structured_oracle.h"
#include "oracle/structured_ties/structured_tie_rule.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

Solution minimize_costs(const LossHistory& history, std::span<const double> costs) {
  const std::vector<double> bonuses(history.get_steps().size());
  Solution levels(bonuses.size());
  history.get_problem()->solver->minimize({{&costs, 1}, bonuses, 1}, 0, levels, {});
  return levels;
}

std::vector<double> to_cost_vector(const LossHistory& history, std::span<const CostEntry> entries) {
  std::vector<double> costs(history.get_layout().size());
  for (const CostEntry& entry : entries) costs[entry.index] = entry.value;
  return costs;
}

CostExtremes find_cost_extremes(const LossHistory& history, std::vector<double> costs,
                                double magnitude) {
  const CostLayout& layout = history.get_layout();
  CostExtremes extremes;
  extremes.error = history.get_problem()->solver->bound_error(costs, 0) +
                   history.get_evaluation_error() * magnitude;
  extremes.minimum = layout.compute_cost<double>(costs, minimize_costs(history, costs));
  for (double& cost : costs) cost = -cost;
  extremes.maximum = -layout.compute_cost<double>(costs, minimize_costs(history, costs));
  return extremes;
}

// The number of ones if the losses are linear on top-k sets, whose constants have closed forms in
// the entries alone; otherwise 0.
std::size_t get_linear_subset_size(const LossHistory& history) {
  if (!history.get_layout().factors().empty()) return 0;
  return history.get_problem()->domain->get_subset_size().value_or(0);
}

CostExtremes find_subset_extremes(const LossHistory& history, std::span<const CostEntry> entries,
                                  double magnitude) {
  const std::size_t ones = get_linear_subset_size(history);
  const std::size_t zero_count = history.get_steps().size() - entries.size();
  // A point has from `min_count` to `count` ones among the entries, as do the subsets of size
  // `count` of the entries and `count` - `min_count` zeros.
  const std::size_t count = std::min(ones, entries.size());
  const std::size_t min_count = ones - std::min(ones, zero_count);
  std::vector<double> values(count - min_count);
  for (const CostEntry& entry : entries) values.push_back(entry.value);
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(count);
  const auto sum_first = [&](const auto& is_before) {
    std::ranges::nth_element(values, middle, is_before);
    return std::accumulate(values.begin(), middle, 0.0);
  };
  return {sum_first(std::less()), sum_first(std::greater()),
          0x1p-52 * static_cast<double>(entries.size() - std::min<std::size_t>(entries.size(), 1)) *
              magnitude};
}

// An exchange of two coordinates moves by 2.
Interval enclose_subset_slope(const LossHistory& history, std::span<const CostEntry> entries) {
  const std::size_t d = history.get_steps().size();
  if (entries.empty() || get_linear_subset_size(history) == d) return {};
  Interval values = Interval::point(entries.size() < d ? 0 : entries.front().value);
  for (const CostEntry& entry : entries)
    values = {std::min(values.lower, entry.value), std::max(values.upper, entry.value)};
  return (Interval::point(values.upper) - Interval::point(values.lower)) / Interval::point(2);
}

Interval enclose_slope(const LossHistory& history, std::span<const CostEntry> entries,
                       double magnitude) {
  if (get_linear_subset_size(history) > 0) return enclose_subset_slope(history, entries);
  const std::vector<double> costs = to_cost_vector(history, entries);
  const SlopeBound bound = history.get_problem()->solver->bound_slope(costs, history.get_steps());
  if (bound.from == bound.to) return {0, bound.upper};
  const CostLayout& layout = history.get_layout();
  const double error = history.get_evaluation_error();
  const double difference = std::abs(layout.compute_cost<double>(costs, bound.from) -
                                     layout.compute_cost<double>(costs, bound.to));
  const double distance = compute_l1_distance(history.get_steps(), bound.from, bound.to);
  const double lower = (difference - 2 * error * magnitude) / distance * (1 - error);
  return {std::clamp(lower, 0.0, bound.upper), bound.upper};
}

// Calls visit(round, entries) for every round, in parallel.
void visit_round_entries(
    const LossHistory& history,
    const std::function<void(std::size_t, std::span<const CostEntry>)>& visit) {
  const double round_work = get_linear_subset_size(history) > 0
                                ? 50 + 10 * history.get_mean_entry_count()
                                : 500 + 8 * history.get_problem()->solver->predict_query_work();
  Phase phase("bounding the losses", history.get_round_count());
  parallel_for_chunks(history.get_round_count(), 1 + static_cast<std::size_t>(1e6 / round_work),
                      [&](std::size_t first, std::size_t count) {
                        std::vector<CostEntry> scratch;
                        for (std::size_t round = first + 1; round <= first + count; ++round)
                          visit(round, history.get_entries(round, scratch));
                        phase.advance(count);
                      });
}

Solution find_first_minimizer(const LossHistory& history, std::shared_ptr<const CostVector> costs) {
  const StructuredOracle oracle(history.get_problem(), std::move(costs));
  const std::vector<double> sigma(history.get_steps().size());
  Solution best(sigma.size());
  std::uint8_t is_unique = 0;
  oracle.find_leaders(sigma, CostSource::kAsTyped, best, {&is_unique, 1});
  if (is_unique != 0) return best;
  return get_first_solution(
      *history.get_problem()->domain,
      *oracle.find_minimizers(sigma, ExactNoise{}, CostSource::kAsTyped).solutions);
}

}  // namespace

Interval CostExtremes::enclose_width() const {
  const Interval width = widen(Interval::point(maximum) - Interval::point(minimum), 2 * error);
  return {std::max(width.lower, 0.0), width.upper};
}

std::vector<CostExtremes> find_round_extremes(const LossHistory& history) {
  std::vector<CostExtremes> extremes(history.get_round_count());
  visit_round_entries(history, [&](std::size_t round, std::span<const CostEntry> entries) {
    if (entries.empty()) return;
    const double magnitude = history.get_magnitude(round);
    extremes[round - 1] =
        get_linear_subset_size(history) > 0
            ? find_subset_extremes(history, entries, magnitude)
            : find_cost_extremes(history, to_cost_vector(history, entries), magnitude);
  });
  return extremes;
}

std::vector<LossConstantSums> accumulate_loss_constants(const LossHistory& history,
                                                        std::span<const CostExtremes> extremes,
                                                        bool with_lipschitz) {
  std::vector<Interval> slopes(extremes.size());
  if (with_lipschitz) {
    visit_round_entries(history, [&](std::size_t round, std::span<const CostEntry> entries) {
      slopes[round - 1] = enclose_slope(history, entries, history.get_magnitude(round));
    });
  }
  std::vector<LossConstantSums> curve;
  LossConstantSums sums;
  long double square_sum = 0;
  std::size_t round = 1;
  for (const std::size_t end : get_curve_rounds(extremes.size())) {
    for (; round <= end; ++round) {
      const CostExtremes& loss = extremes[round - 1];
      const Interval values =
          Interval{loss.minimum, loss.maximum} + Interval::point(history.get_constant(round));
      const double magnitude = get_magnitude(values);
      const double magnitude_error =
          loss.error + (history.get_constant(round) == 0 ? 0 : 0x1p-52 * magnitude);
      // The default eta uses the attained range, which scales with the losses as on a list of
      // points.
      square_sum += std::pow(static_cast<long double>(loss.maximum) - loss.minimum, 2);
      sums.add({loss.enclose_width(), magnitude, history.get_magnitude(round), slopes[round - 1],
                magnitude_error});
    }
    curve.push_back(sums);
    curve.back().range_squared = square_sum;
  }
  return curve;
}

std::vector<Hindsight> find_hindsight_points(const LossHistory& history) {
  std::vector<Hindsight> points;
  std::shared_ptr<const CostVector> total;
  for (const std::size_t end : get_curve_rounds(history.get_round_count())) {
    total = history.get_problem()->losses->get_cumulative_loss(end + 1, total.get());
    std::vector<double> costs(std::from_range, total->get_rounded());
    costs[history.get_layout().get_constant_index()] = 0;
    Hindsight& point = points.emplace_back();
    point.round = end;
    point.best = find_first_minimizer(history, total);
    for (std::size_t k = 0; k < point.best.size(); ++k) {
      if (point.best[k] != 0) point.support.push_back(k);
    }
    point.best_loss = history.get_layout().compute_cost<double>(costs, point.best);
    point.loss_range =
        find_cost_extremes(history, costs, history.get_total_magnitude()).enclose_width().upper;
  }
  return points;
}

std::vector<Solution> find_round_minimizers(const LossHistory& history,
                                            std::span<const std::size_t> rounds) {
  std::vector<Solution> minimizers(rounds.size());
  parallel_for(rounds.size(), [&](std::size_t i) {
    std::vector<CostEntry> scratch;
    minimizers[i] =
        minimize_costs(history, to_cost_vector(history, history.get_entries(rounds[i], scratch)));
  });
  return minimizers;
}

}  // namespace ftpl
