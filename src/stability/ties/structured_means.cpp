#include "stability/ties/structured_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "oracle/structured/separable_cost.h"
#include "oracle/structured_ties/structured_tied_sets.h"
#include "runtime/cancellation.h"

namespace ftpl {

StructuredMeans::StructuredMeans(const StructuredRound& round, Measure measure)
    : round_(round), domain_(*round.problem->domain), measure_(measure) {
  for (std::size_t k = 0; k < domain_.dimension(); ++k)
    steps_.push_back(domain_.get_axis(k).step.enclose());
}

Interval StructuredMeans::enclose_loss_gap(std::span<const Level> from,
                                           std::span<const Level> to) const {
  const std::span<const double> costs = round_.loss->get_rounded();
  Interval gap;
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k] == to[k]) continue;
    gap = gap + Interval::point(costs[k]) * Interval::point(static_cast<double>(from[k]) - to[k]);
  }
  for (const CostFactor& factor : round_.problem->losses->get_layout().factors()) {
    gap = gap + (Interval::point(costs[factor.get_index(from)]) -
                 Interval::point(costs[factor.get_index(to)]));
  }
  return widen(gap, 2 * round_.loss->get_cost_error());
}

std::vector<Interval> StructuredMeans::enclose_move(std::span<const Level> from,
                                                    std::span<const Level> to) const {
  std::vector<Interval> move(from.size() + 1);
  if (std::ranges::equal(from, to)) return move;
  Interval& total = move[0];
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k] == to[k]) continue;
    const Interval length =
        steps_[k] * Interval::point(std::abs(static_cast<double>(from[k]) - to[k]));
    move[k + 1] = length;
    if (measure_ == Measure::kLinf) {
      total = {std::max(total.lower, length.lower), std::max(total.upper, length.upper)};
    } else {
      total = total + (measure_ == Measure::kL2 ? length * length : length);
    }
  }
  if (measure_ == Measure::kL2) total = sqrt(total);
  if (measure_ == Measure::kSwitch) total = Interval::point(1);
  if (measure_ == Measure::kLoss) total = enclose_loss_gap(from, to);
  return move;
}

StructuredMeans::LevelTails StructuredMeans::tally_tails(
    const std::vector<Solution>& members) const {
  const Interval member_count = Interval::point(static_cast<double>(members.size()));
  LevelTails tails(domain_.dimension());
  for (std::size_t k = 0; k < tails.size(); ++k) {
    std::vector<double> counts(domain_.get_axis(k).get_level_count());
    for (const Solution& levels : members) ++counts[levels[k]];
    for (double above = member_count.lower; const double count : counts) {
      above -= count;
      if (above == 0) break;
      tails[k].push_back(Interval::point(above) / member_count);
    }
  }
  return tails;
}

std::optional<StructuredMeans::LevelTails> StructuredMeans::count_tails(
    const SolutionSet& solutions, double max_work, double& work) const {
  const SolutionCount total = solutions.count_solutions();
  const std::vector<LevelRange> ranges = solutions.get_level_ranges();
  double counting_work = 0;
  for (const LevelRange range : ranges)
    counting_work += 2 * predict_exact_query_work(*round_.problem) * (range.highest - range.lowest);
  if (total.is_lower_bound || counting_work > max_work) return std::nullopt;
  work += counting_work;
  LevelTails tails(ranges.size());
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    tails[k].assign(ranges[k].lowest, Interval::point(1));
    for (Level threshold = ranges[k].lowest; threshold < ranges[k].highest; ++threshold) {
      Cancellation::check();
      const SeparableCost indicator =
          make_separable_cost(domain_, ranges, [&](std::size_t coordinate, Level level) {
            return coordinate == k && level <= threshold ? 1 : 0;
          });
      const auto above = solutions.keep_minimizers(
          indicator.layout,
          std::vector<Integer>(indicator.entries.begin(), indicator.entries.end()));
      if (!above) return std::nullopt;
      const SolutionCount count = (*above)->count_solutions();
      if (count.is_lower_bound) return std::nullopt;
      tails[k].push_back(enclose(Rational(count.count, total.count)));
    }
  }
  return tails;
}

std::optional<std::vector<Interval>> StructuredMeans::enclose_uniform_move(
    const SolutionSet& before, const SolutionSet& after, double max_work, double& work) const {
  constexpr std::size_t kMaxListedMembers = 1024;
  const std::size_t d = domain_.dimension();
  const auto from = before.list_solutions(kMaxListedMembers);
  const auto to = after.list_solutions(kMaxListedMembers);
  const double listed_work =
      20 * static_cast<double>(d * ((from ? from->size() : 0) + (to ? to->size() : 0)));
  work += listed_work + 200 * static_cast<double>(d);
  std::vector<Interval> means(d + 1);
  if (measure_ != Measure::kL1) {
    if (!from || !to) return std::nullopt;
    const auto pair_count = static_cast<double>(from->size() * to->size());
    const double pair_work = 10 * pair_count * static_cast<double>(d + 8);
    if (pair_work > max_work) return std::nullopt;
    work += pair_work;
    for (const Solution& a : *from) {
      Cancellation::check();
      for (const Solution& b : *to) means[0] = means[0] + enclose_move(a, b)[0];
    }
    means[0] = means[0] / Interval::point(pair_count);
  }
  auto from_tails = from ? tally_tails(*from) : count_tails(before, max_work, work);
  auto to_tails = to ? tally_tails(*to) : count_tails(after, max_work, work);
  if (!from_tails || !to_tails) return std::nullopt;
  // The distance is a step for each level that exactly one of the two points exceeds.
  const Interval one = Interval::point(1);
  for (std::size_t k = 0; k < d; ++k) {
    std::vector<Interval>& p = (*from_tails)[k];
    std::vector<Interval>& q = (*to_tails)[k];
    p.resize(std::max(p.size(), q.size()));
    q.resize(p.size());
    for (std::size_t j = 0; j < p.size(); ++j)
      means[k + 1] = means[k + 1] + steps_[k] * (p[j] * (one - q[j]) + q[j] * (one - p[j]));
  }
  if (measure_ == Measure::kL1)
    means[0] = std::accumulate(means.begin() + 1, means.end(), Interval{});
  return means;
}

}  // namespace ftpl
