#include "stability/exact/experts/discrete_experts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "model/noise/discrete_distribution.h"
#include "model/noise/exact_noise.h"
#include "model/noise/precision.h"
#include "oracle/enumerated/exact.h"
#include "oracle/ties/tie_rule_spec.h"
#include "runtime/cancellation.h"
#include "stability/exact/experts/expert_round.h"

namespace ftpl {
namespace {

// Element k * atom_count + a is the rank of expert k with atom a, where the least rank leads. It
// decreases with a. Empty if a score is irrational.
std::vector<std::size_t> rank_expert_atoms(const RoundContext& context,
                                           std::span<const std::size_t> points, bool is_after,
                                           bool prefers_first) {
  const RoundOracles& oracles = context.oracle.get_enumerated();
  const Oracle& oracle = is_after ? *oracles.after : *oracles.before;
  if (oracle.get_exact_totals() == nullptr || !is_rational(oracle)) return {};
  const double rate = is_after ? context.rates.after : context.rates.before;
  const ExactNoise exact_noise =
      make_exact_noise(context.problem, oracles.round.number + (is_after ? 1 : 0), rate);
  std::vector<Rational> scores;
  for (std::size_t k = 0; k < points.size(); ++k) {
    const ExactReal total = get_oracle_total(oracle, static_cast<PointIndex>(points[k]));
    for (const auto& atom : as_discrete(context.noise.get_marginal(k))->atoms()) {
      double sigma = atom.value;
      scale_noise_in_place({&sigma, 1}, rate, context.problem.noise.precision);
      if (!std::isfinite(sigma)) return {};
      const ExactReal score =
          total - (exact_noise.convert ? exact_noise.convert(k, sigma) : ExactReal(sigma));
      if (!score.is_rational()) return {};
      scores.push_back(score.to_rational());
    }
  }
  const std::size_t atom_count = scores.size() / points.size();
  std::vector<std::size_t> order(scores.size());
  std::ranges::iota(order, 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    if (const int sign = scores[a].compare(scores[b]); sign != 0) return sign < 0;
    if (a / atom_count == b / atom_count) return a > b;
    return (points[a / atom_count] < points[b / atom_count]) == prefers_first;
  });
  std::vector<std::size_t> ranks(order.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

// Given that `expert` draws `atom`, the probabilities that it leads only in round t, and only in
// round t + 1. cumulative[c] is the probability of the lowest c atoms.
std::array<Interval, 2> compute_single_round_leads(
    const std::array<std::vector<std::size_t>, 2>& ranks, std::span<const Interval> cumulative,
    std::size_t expert, std::size_t atom) {
  const std::size_t atom_count = cumulative.size() - 1;
  Interval both = Interval::point(1);
  std::array<Interval, 2> only{};
  for (std::size_t start = 0; start < ranks[0].size(); start += atom_count) {
    if (start == expert * atom_count) continue;
    std::array<std::size_t, 2> counts{};
    for (std::size_t round = 0; round < 2; ++round) {
      const auto other = std::span(ranks[round]).subspan(start, atom_count);
      counts[round] = static_cast<std::size_t>(
          std::ranges::lower_bound(other, ranks[round][expert * atom_count + atom],
                                   std::ranges::greater()) -
          other.begin());
    }
    const std::size_t common_count = std::min(counts[0], counts[1]);
    if (counts[0] + counts[1] == 0) return {};
    if (common_count == atom_count) continue;
    for (std::size_t round = 0; round < 2; ++round) {
      only[round] = only[round] * cumulative[counts[round]];
      if (counts[round] > common_count)
        only[round] = only[round] + both * (cumulative[counts[round]] - cumulative[common_count]);
    }
    both = both * cumulative[common_count];
  }
  return only;
}

}  // namespace

std::optional<std::vector<Estimate>> sum_discrete_experts(const RoundContext& context) {
  constexpr double kMaxStepCount = 2e7;
  constexpr double kMaxScoreCount = 2e5;
  const Problem& problem = context.problem;
  const RoundOracles* oracles = context.oracle.as_enumerated();
  if (oracles == nullptr || !context.noise.is_discrete() || !problem.oracle.exact() ||
      context.options.transform) {
    return std::nullopt;
  }
  const TieRuleSpec rule(problem);
  const bool prefers_first = rule.order() == TieOrder::kFirstIndex;
  const auto& atoms = as_discrete(context.noise.get_base())->atoms();
  const auto d = static_cast<double>(problem.get_dimension());
  const double score_count = d * static_cast<double>(atoms.size());
  if (rule.criterion() != TieCriterion::kNone ||
      !(prefers_first || rule.order() == TieOrder::kLastIndex) || score_count > kMaxScoreCount ||
      d * score_count > kMaxStepCount) {
    return std::nullopt;
  }
  const std::vector<std::size_t> points = find_unit_vector_indices(problem);
  if (points.empty()) return std::nullopt;
  const std::array ranks = {rank_expert_atoms(context, points, false, prefers_first),
                            rank_expert_atoms(context, points, true, prefers_first)};
  if (ranks[0].empty() || ranks[1].empty()) return std::nullopt;
  std::vector<Interval> cumulative(1);
  for (const auto& atom : atoms) cumulative.push_back(cumulative.back() + atom.probability);

  std::vector<Estimate> quantities(1);
  Interval switch_probability;
  Interval loss_gap;
  for (std::size_t expert = 0; expert < points.size(); ++expert) {
    Cancellation::check();
    std::array<Interval, 2> only{};
    for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
      const auto conditional = compute_single_round_leads(ranks, cumulative, expert, atom);
      for (std::size_t round = 0; round < 2; ++round)
        only[round] = only[round] + atoms[atom].probability * conditional[round];
    }
    quantities.push_back(clamp_estimate(to_estimate(only[0] + only[1]), {0, 1}));
    switch_probability = switch_probability + only[0];
    // The totals omit a constant, which cancels in the sum.
    const auto point = static_cast<PointIndex>(points[expert]);
    const ExactReal loss =
        get_oracle_total(*oracles->after, point) - get_oracle_total(*oracles->before, point);
    loss_gap = loss_gap + loss.enclose() * (only[0] - only[1]);
  }
  const Measure measure = context.options.measure;
  const Interval length = measure == Measure::kL2
                              ? sqrt(Interval::point(2))
                              : Interval::point(measure == Measure::kL1 ? 2 : 1);
  quantities[0] = measure == Measure::kLoss
                      ? to_estimate(loss_gap)
                      : clamp_estimate(to_estimate(switch_probability * length), {0, length.upper});
  return quantities;
}

}  // namespace ftpl
