#include "stability/inexact/disagreement.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "oracle/structured/domain_bounds.h"
#include "oracle/structured_ties/structured_tied_sets.h"
#include "oracle/ties/round_tie_breaker.h"
#include "stability/inexact/tie_slack.h"
#include "stability/input_rounding.h"

namespace ftpl {
namespace {

// Upper bounds on the breakpoints of all d lines together, and on those that one point has passed.
struct BreakpointCounts {
  double total = 0;
  double passed = 0;
};

BreakpointCounts count_breakpoints(const RoundContext& context) {
  const std::size_t d = context.problem.get_dimension();
  BreakpointCounts counts;
  if (const StructuredRound* round = context.oracle.as_structured()) {
    std::vector<double> level_sum_costs(round->problem->losses->get_layout().size());
    for (std::size_t k = 0; k < d; ++k) {
      counts.total += round->problem->domain->get_axis(k).get_level_count() - 1;
      level_sum_costs[k] = 1;
    }
    counts.passed = enclose_cost_range(*round->problem, level_sum_costs).upper;
    return counts;
  }
  const Domain& domain = *context.problem.domain;
  std::vector<double> passed(domain.size());
  for (std::size_t k = 0; k < d; ++k) {
    const double gap_count = count_gaps(domain, k);
    const std::span<const double> values = domain.coordinate(k);
    counts.total += gap_count;
    for (std::size_t i = 0; i < values.size(); ++i)
      passed[i] += values[i] > domain.box()[k].lower ? gap_count : 0;
  }
  counts.passed = std::ranges::max(passed);
  return counts;
}

// Bounds the sum of |a| f(a) over the breakpoints a, on average, for the density f. For any lambda,
// |a| f(a) is at most lambda S(a) + c(lambda), and the mean sum of S(a) is that of the breakpoints
// passed. `max_noise` bounds |a|.
struct ScaledDensityBound {
  double sum = HUGE_VAL;
  double lambda = 0;
};

ScaledDensityBound bound_scaled_density_sum(const ContinuousDistribution& distribution,
                                            BreakpointCounts counts, double relative_width) {
  // The quantiles of tails that fall by a constant factor, on both sides down to 2^-50.
  std::vector<double> ends;
  for (int step = 400; step > 8; --step) ends.push_back(1 - std::exp2(-step / 8.0));
  for (int step = 8; step <= 400; ++step) ends.push_back(std::exp2(-step / 8.0));
  distribution.inverse_survival(ends);
  std::vector<Interval> cells;
  std::vector<double> tails;
  for (std::size_t i = 1; i < ends.size(); ++i) {
    const Interval cell = get_hull(Interval::point(ends[i - 1]), Interval::point(ends[i]));
    cells.push_back(widen(cell, 2 * relative_width * get_magnitude(cell)));
    tails.push_back(cells.back().upper);
  }
  distribution.survival(tails);
  std::vector<double> scaled_densities;
  scaled_densities.reserve(cells.size());
  for (const Interval cell : cells)
    scaled_densities.push_back(get_magnitude(cell) * distribution.bound_density(cell));
  ScaledDensityBound best;
  for (const double lambda : {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0}) {
    double excess = 0;
    for (std::size_t i = 0; i < cells.size(); ++i)
      excess = std::max(excess, scaled_densities[i] - lambda * tails[i]);
    const double sum = lambda * counts.passed + excess * counts.total;
    if (sum < best.sum) best = {sum, lambda};
  }
  return best;
}

}  // namespace

// A hybrid argument, which rounds one coordinate at a time. With the others fixed, rounded or not,
// the tied set is constant between the breakpoints along sigma_k. Rounding sigma_k changes it only
// if sigma_k has the same nearest number as a breakpoint a, which confines it to an interval of
// length at most epsilon |a|. A partly rounded vector has passed as many breakpoints as the ideal
// one, except in the event itself, which gives the denominator.
double bound_disagreement_probability(const RoundContext& context) {
  const JointNoise& noise = context.noise;
  if (!context.problem.oracle.exact() || !noise.is_independent()) return 1;
  const ContinuousDistribution& base = *noise.get_base().continuous();
  const RoundingError rounding(context.problem.noise.precision);
  const double width = 2.02 * rounding.relative;
  const BreakpointCounts counts = count_breakpoints(context);
  const ScaledDensityBound density = bound_scaled_density_sum(base, counts, width);
  const auto [min_rate, max_rate] = std::minmax(context.rates.before, context.rates.after);
  double probability = width * density.sum;
  double max_density = 0;
  for (std::size_t k = 0; k < noise.get_dimension(); ++k) {
    const ContinuousDistribution& marginal = *noise.get_marginal(k).continuous();
    max_density = std::max(max_density, marginal.get_max_density());
    std::array tails = {-min_rate * rounding.max_finite / 2, min_rate * rounding.max_finite / 2};
    marginal.survival(tails);
    // Saturation, and the tails beyond the quantiles.
    probability += (1 - tails[0]) + tails[1] + 0x1p-46 + base.get_approximation_error();
  }
  probability += 2 * rounding.absolute * max_rate * max_density * counts.total;
  const double denominator = 1 - width * density.lambda * counts.total;
  return denominator > 0 ? std::min(1.0, 2 * probability / denominator) : 1;
}

DisagreementSampler::DisagreementSampler(RoundContext& context, const Problem& ideal_problem,
                                         const RoundOracle& ideal_oracle)
    : context_(context),
      ideal_problem_(ideal_problem),
      ideal_oracle_(ideal_oracle),
      stream_(context.options.seed, "disagreement", 0, Generator::kThreefry),
      cost_((context.oracle.as_enumerated() != nullptr ? 0.6 : 1.5) *
            context.get_plain_sampler().cost()),
      min_block_size_(static_cast<std::size_t>(std::clamp(2e6 / cost_, 1.0, 1024.0))) {
  if (context.oracle.as_enumerated() != nullptr) search_.emplace(context);
}

// A draw whose leaders win by the margin agrees, so only the others go to the four oracles.
void DisagreementSampler::draw_enumerated(std::span<const double> noise,
                                          std::span<double> values) const {
  const std::size_t d = context_.problem.get_dimension();
  std::vector<double> slacks(noise.size() / d);
  std::vector<double> magnitudes(d);
  for (std::size_t i = 0; i < slacks.size(); ++i) {
    for (std::size_t k = 0; k < d; ++k) magnitudes[k] = std::abs(noise[i * d + k]);
    slacks[i] = search_->bound_margin(magnitudes, false);
  }
  const CandidateLists lists = search_->find_contenders(noise, slacks);
  std::vector<std::size_t> open_rows;
  std::vector<double> open_noise;
  for (std::size_t i = 0; i < slacks.size(); ++i) {
    values[i] = 0;
    if (search_->has_untied_leaders(lists.of(i), noise.subspan(i * d, d), slacks[i])) continue;
    open_rows.push_back(i);
    open_noise.append_range(noise.subspan(i * d, d));
  }
  if (open_rows.empty()) return;
  const RoundTies ties = find_round_ties(context_.problem, context_.oracle.get_enumerated(),
                                         context_.rates, open_noise);
  const RoundTies ideal =
      find_round_ties(ideal_problem_, ideal_oracle_.get_enumerated(), context_.rates, open_noise);
  for (std::size_t i = 0; i < open_rows.size(); ++i) {
    values[open_rows[i]] = static_cast<double>(ties.tied(i) || ideal.tied(i) ||
                                               ties.before[i][0] != ideal.before[i][0] ||
                                               ties.after[i][0] != ideal.after[i][0]);
  }
}

void DisagreementSampler::draw(std::uint64_t first, std::size_t count,
                               std::span<double> values) const {
  const std::size_t d = context_.problem.get_dimension();
  const Rates rates = context_.rates;
  std::vector<double> noise(count * d);
  context_.noise.draw(stream_, first, noise);
  if (search_) return draw_enumerated(noise, values);
  // A structured oracle does not depend on the precision.
  const StructuredRound& round = *context_.oracle.as_structured();
  const StructuredTieFinder ideal_finder(ideal_problem_, round, rates);
  StructuredTieFinder(context_.problem, round, rates)
      .visit_chunks(noise, [&](std::size_t first_row, const StructuredRoundTies& ties) {
        ideal_finder.visit_chunks(
            std::span(noise).subspan(first_row * d, ties.size() * d),
            [&](std::size_t offset, const StructuredRoundTies& ideal) {
              for (std::size_t i = 0; i < ideal.size(); ++i) {
                values[first_row + offset + i] = static_cast<double>(
                    ties.tied(offset + i) || ideal.tied(i) ||
                    !std::ranges::equal(ties.before.leaders[offset + i], ideal.before.leaders[i]) ||
                    !std::ranges::equal(ties.after.leaders[offset + i], ideal.after.leaders[i]));
              }
            });
      });
}

}  // namespace ftpl
