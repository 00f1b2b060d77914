// The distance is a sum over coordinates. Bounding each term by a function of one point alone, or
// by a sum of two such functions (a Lagrangian relaxation), separates the two sets. Each relaxation
// gives a bound, and its optimum with the best response in the other set gives a pair.
#include "oracle/structured_ties/structured_pair_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "oracle/structured/domain_bounds.h"
#include "oracle/structured/separable_cost.h"
#include "oracle/structured_ties/structured_tie_rule.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

bool is_squared(Measure measure) { return measure == Measure::kL2 || measure == Measure::kLinf; }
bool is_fixed(LevelRange range) { return range.lowest == range.highest; }

}  // namespace

double measure_move(const StructuredRound& round, Measure measure, std::span<const Level> from,
                    std::span<const Level> to) {
  if (measure == Measure::kLoss)
    return compute_cost_gap(round.problem->losses->get_layout(), round.loss->get_rounded(), from,
                            to);
  thread_local std::vector<double> lengths;
  lengths.assign(1, 0);
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k] == to[k]) continue;
    const std::vector<double>& values = round.problem->domain->get_axis(k).values;
    lengths.push_back(std::abs(values[from[k]] - values[to[k]]));
  }
  return compute_step_norm(measure, lengths);
}

// Minimizes the objective, which is the weighted sum for the nearest pair and its negative for the
// farthest. Side 0 is round t, and side 1 is round t + 1.
class StructuredPairSearch::Search {
 public:
  Search(const StructuredPairSearch& owner, const SolutionSet& before, const SolutionSet& after)
      : owner_(owner),
        domain_(*owner.round_.problem->domain),
        sign_(owner.farthest_ ? -1 : 1),
        sets_{&before, &after} {}

  ExtremePair run() {
    constexpr std::size_t kFewPoints = 8;
    constexpr std::size_t kMaxListedPoints = 128;
    if (search_listed(kFewPoints)) return std::move(best_);
    ranges_ = {sets_[0]->get_level_ranges(), sets_[1]->get_level_ranges()};
    if (owner_.farthest_ && owner_.measure_ == Measure::kLinf) return find_widest_coordinate();
    for (std::size_t k = 0; k < domain_.dimension(); ++k)
      bound_ += weights()[k] * get_term(get_reach(ranges_[0][k], ranges_[1][k]));
    if (relax_one_side(0) || relax_one_side(1) || relax_both_sides(true) ||
        relax_both_sides(false) || try_extremes() || respond_to_each(0, kMaxListedPoints) ||
        respond_to_each(1, kMaxListedPoints) || search_listed(kMaxListedPoints)) {
      return std::move(best_);
    }
    best_.bound = bound_displacement();
    return std::move(best_);
  }

 private:
  struct Optimum {
    Solution levels;
    Integer objective;
  };

  std::span<const Integer> weights() const { return owner_.weights_.numerators; }

  // The objective's term, without its weight, for a difference of levels.
  std::int64_t get_term(std::int64_t difference) const {
    return sign_ * (is_squared(owner_.measure_) ? difference * difference : std::abs(difference));
  }

  // The least difference between levels in the two ranges, or the greatest for the farthest pair.
  std::int64_t get_reach(LevelRange a, LevelRange b) const {
    const auto subtract = [](Level x, Level y) { return std::int64_t{x} - y; };
    if (owner_.farthest_)
      return std::max(subtract(a.highest, b.lowest), subtract(b.highest, a.lowest));
    return std::max(
        {std::int64_t{0}, subtract(a.lowest, b.highest), subtract(b.lowest, a.highest)});
  }

  Integer sum_terms(std::span<const Level> levels, const LevelTerm& term) const {
    Integer sum;
    for (std::size_t k = 0; k < levels.size(); ++k) {
      if (const std::int64_t value = term(k, levels[k])) sum += weights()[k] * value;
    }
    return sum;
  }

  // Empty if the side's structure does not admit the terms.
  std::optional<Optimum> minimize(std::size_t side, const LevelTerm& term) {
    Cancellation::check();
    ++best_.query_count;
    const SeparableCost cost = make_separable_cost(domain_, ranges_.at(side), term);
    const auto minimizers =
        sets_.at(side)->keep_minimizers(cost.layout, cost.apply_weights(weights()));
    if (!minimizers) return std::nullopt;
    Solution levels = get_first_solution(domain_, **minimizers);
    Integer objective = sum_terms(levels, term);
    return Optimum{std::move(levels), std::move(objective)};
  }

  LevelTerm make_distance_term(const Solution& levels) const {
    return [this, &levels](std::size_t k, Level level) {
      return get_term(std::int64_t{level} - levels[k]);
    };
  }

  void consider(const Solution& from, const Solution& to) {
    const Integer objective = sum_terms(from, make_distance_term(to));
    if (!best_.from.empty() && objective >= objective_) return;
    objective_ = objective;
    best_.from = from;
    best_.to = to;
  }

  // Pairs `levels`, a member of `side`, with its best response. Returns false if that is refused.
  bool respond(std::size_t side, const Solution& levels) {
    const std::optional<Optimum> response = minimize(1 - side, make_distance_term(levels));
    if (!response) return false;
    consider(side == 0 ? levels : response->levels, side == 0 ? response->levels : levels);
    return true;
  }

  // Bounds the displacement under the measure, given bound_.
  double bound_displacement() const {
    const Measure measure = owner_.measure_;
    if (measure == Measure::kSwitch) return bound_ != 0 ? 1 : 0;
    if (measure != Measure::kLinf) {
      const double sum = to_double(Rational(sign_ * bound_, owner_.weights_.denominator));
      return measure == Measure::kL2 ? std::sqrt(sum) : sum;
    }
    double widest_gap = 0;
    double least_step = HUGE_VAL;
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      const double step = domain_.get_axis(k).step.to_double();
      if (step > 0) least_step = std::min(least_step, step);
      widest_gap =
          std::max(widest_gap, step * static_cast<double>(get_reach(ranges_[0][k], ranges_[1][k])));
    }
    return bound_ > 0 ? std::max(widest_gap, least_step) : 0;
  }

  bool is_certified() const {
    if (best_.from.empty()) return false;
    const Measure measure = owner_.measure_;
    if (measure == Measure::kL1 || measure == Measure::kL2) return objective_ == bound_;
    const double displacement = measure_move(owner_.round_, measure, best_.from, best_.to);
    return sign_ * displacement <= sign_ * bound_displacement() * (1 + sign_ * 0x1p-48);
  }

  // These functions improve the pair or the bound, and return whether the pair is now extreme.

  bool relax_one_side(std::size_t side) {
    const std::optional<Optimum> optimum = minimize(side, [&](std::size_t k, Level level) {
      return get_term(get_reach({level, level}, ranges_.at(1 - side)[k]));
    });
    if (!optimum) return false;
    bound_ = std::max(bound_, optimum->objective);
    respond(side, optimum->levels);
    return is_certified();
  }

  // Where both levels a and b of a coordinate vary, a - b and b - a bound their distance from
  // below, and the distances of a and b from an end of their ranges sum to a bound from above.
  bool relax_both_sides(bool is_upward) {
    Integer bound;
    for (std::size_t side = 0; side < 2; ++side) {
      const std::optional<Optimum> optimum = minimize(side, [&](std::size_t k, Level level) {
        const LevelRange own = ranges_.at(side)[k];
        const LevelRange other = ranges_.at(1 - side)[k];
        if (is_fixed(own) && (side == 1 || !is_fixed(other))) return std::int64_t{0};
        if (is_fixed(other)) return get_term(std::int64_t{level} - other.lowest);
        if (!owner_.farthest_) return (is_upward == (side == 0) ? 1 : -1) * std::int64_t{level};
        return get_term(std::int64_t{level} - (is_upward ? std::min(own.lowest, other.lowest)
                                                         : std::max(own.highest, other.highest)));
      });
      if (!optimum) return false;
      bound += optimum->objective;
      respond(side, optimum->levels);
    }
    bound_ = std::max(bound_, bound);
    return is_certified();
  }

  bool try_extremes() {
    constexpr std::array kEnds = {LexicographicEnd::kLeast, LexicographicEnd::kGreatest};
    for (const LexicographicEnd from : kEnds) {
      for (const LexicographicEnd to : kEnds)
        consider(sets_[0]->get_extreme(from), sets_[1]->get_extreme(to));
    }
    return is_certified();
  }

  bool respond_to_each(std::size_t side, std::size_t max_count) {
    const auto members = list_by_index(domain_, *sets_.at(side), max_count);
    if (!members) return false;
    for (const Solution& levels : *members) {
      if (!respond(side, levels)) return false;
    }
    bound_ = objective_;
    return is_certified();
  }

  bool search_listed(std::size_t max_count) {
    const auto before = list_by_index(domain_, *sets_[0], max_count);
    const auto after = before ? list_by_index(domain_, *sets_[1], max_count) : std::nullopt;
    if (!before || !after) return false;
    const Measure norm = owner_.measure_ == Measure::kSwitch ? Measure::kL1 : owner_.measure_;
    double least_cost = HUGE_VAL;
    for (const Solution& from : *before) {
      Cancellation::check();
      for (const Solution& to : *after) {
        const double cost = sign_ * measure_move(owner_.round_, norm, from, to);
        if (cost >= least_cost) continue;
        least_cost = cost;
        best_.from = from;
        best_.to = to;
      }
    }
    best_.query_count += before->size() * after->size() / 64;
    return true;
  }

  ExtremePair find_widest_coordinate() {
    const auto get_width = [&](std::size_t k) {
      const std::int64_t reach = get_reach(ranges_[0][k], ranges_[1][k]);
      return weights()[k] * (reach * reach);
    };
    std::size_t widest = 0;
    for (std::size_t k = 1; k < domain_.dimension(); ++k) {
      if (get_width(k) > get_width(widest)) widest = k;
    }
    const LevelRange from = ranges_[0][widest];
    const LevelRange to = ranges_[1][widest];
    const std::int64_t direction = from.highest + from.lowest < to.highest + to.lowest ? 1 : -1;
    const auto find_end = [&](std::size_t side, std::int64_t slope) {
      const auto term = [&](std::size_t k, Level level) { return k == widest ? slope * level : 0; };
      return minimize(side, term).value().levels;
    };
    return {find_end(0, direction), find_end(1, -direction), std::nullopt, 3};
  }

  const StructuredPairSearch& owner_;
  const StructuredDomain& domain_;
  int sign_;
  std::array<const SolutionSet*, 2> sets_;
  std::array<std::vector<LevelRange>, 2> ranges_;
  ExtremePair best_;
  Integer objective_;  // of best_
  Integer bound_;      // on the objective of every pair, from below
};

StructuredPairSearch::StructuredPairSearch(const StructuredRound& round, Measure measure,
                                           bool farthest)
    : round_(round), measure_(measure), farthest_(farthest) {
  std::vector<ExactReal> weights;
  if (measure == Measure::kLoss) {
    for (const double cost : round.loss->get_rounded()) weights.emplace_back(cost);
  } else {
    for (std::size_t k = 0; k < round.problem->domain->dimension(); ++k) {
      const Rational step = round.problem->domain->get_axis(k).step.to_rational();
      weights.emplace_back(is_squared(measure) ? step * step : step);
    }
  }
  weights_ = scale_to_integers(weights);
}

ExtremePair StructuredPairSearch::find(const SolutionSet& before, const SolutionSet& after) const {
  if (measure_ == Measure::kLoss) return find_by_loss(before, after);
  return Search(*this, before, after).run();
}

ExtremePair StructuredPairSearch::find_by_loss(const SolutionSet& before,
                                               const SolutionSet& after) const {
  const auto select = [&](const SolutionSet& solutions, bool is_highest) {
    std::vector<Integer> costs = weights_.numerators;
    for (std::size_t i = 0; is_highest && i < costs.size(); ++i) costs[i] = -costs[i];
    return get_first_solution(
        *round_.problem->domain,
        *solutions.keep_minimizers(round_.problem->losses->get_layout(), costs).value());
  };
  return {select(before, farthest_), select(after, !farthest_), std::nullopt, 2};
}

}  // namespace ftpl
