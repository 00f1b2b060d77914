// Checks every function of a CombinatorialSolver and of its SolutionSets against brute force in
// rationals, on seeded random, tied and nearly tied costs.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

struct ConformanceOptions {
  std::uint64_t seed = 1;
  std::size_t trial_count = 2;  // of each kind of cost
  bool has_tight_slope = true;
};

class SolverConformance {
 public:
  SolverConformance(const StructuredDomain& domain, const CostLayout& layout,
                    std::vector<Solution> points, const ConformanceOptions& options)
      : domain_(domain),
        layout_(layout),
        points_(std::move(points)),
        options_(options),
        generator_(options.seed) {
    std::ranges::sort(points_);
  }

  void check_all() {
    auto solver = domain_.make_solver(layout_);
    REQUIRE(solver.has_value());
    solver_ = std::move(*solver);
    CHECK(solver_->predict_query_work() > 0);
    check_members(solver_->get_solutions(), points_);
    for (std::size_t trial = 0; trial < 3 * options_.trial_count; ++trial) {
      INFO(domain_.describe(), ", seed ", options_.seed, ", trial ", trial);
      kind_ = static_cast<CostKind>(trial % 3);
      check_batch();
      check_slope();
      check_restrictions();
    }
  }

 private:
  enum class CostKind : std::uint8_t { kRandom, kTied, kNearlyTied };

  std::vector<double> draw_values(std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) {
      if (kind_ == CostKind::kRandom) {
        value = std::ldexp(static_cast<double>(generator_() >> 11), -50) - 4;
        continue;
      }
      value = static_cast<double>(generator_() % 3) - 1;
      if (kind_ == CostKind::kNearlyTied && value != 0 && generator_() % 2 == 0)
        value = std::nextafter(value, generator_() % 2 == 0 ? 9.0 : -9.0);
    }
    return values;
  }

  std::vector<Rational> compute_objectives(std::span<const double> costs,
                                           std::span<const double> bonuses) const {
    std::vector<Rational> exact(costs.begin(), costs.end());
    for (std::size_t k = 0; k < bonuses.size(); ++k) exact[k] -= Rational(bonuses[k]);
    std::vector<Rational> objectives;
    objectives.reserve(points_.size());
    for (const Solution& point : points_)
      objectives.push_back(layout_.compute_cost<Rational>(exact, point));
    return objectives;
  }

  std::size_t find_point(std::span<const Level> levels) const {
    const auto found = std::ranges::find(points_, Solution(levels.begin(), levels.end()));
    REQUIRE(found != points_.end());
    return static_cast<std::size_t>(found - points_.begin());
  }

  void check_batch() {
    constexpr std::size_t kDraws = 3;
    const std::size_t d = domain_.dimension();
    std::size_t width = 0;
    for (std::size_t k = 0; k < d; ++k) width += domain_.get_axis(k).get_level_count() - 1;
    const std::vector<double> first = draw_values(layout_.size());
    std::vector<double> second = draw_values(layout_.size());
    if (kind_ == CostKind::kRandom) {
      for (std::size_t i = 0; i < first.size(); ++i) second[i] = first[i] + second[i] / 4;
    }
    const std::vector<std::span<const double>> costs{first, second};
    const std::vector<double> bonuses = draw_values(kDraws * d);
    const double margin = kind_ == CostKind::kRandom ? 0.25 : 0;

    const QueryBatch batch{costs, bonuses, kDraws};
    std::vector<Level> levels(2 * kDraws * d, 99);
    std::vector<Level> unfiltered_levels(levels);
    std::vector<std::uint8_t> is_unique(2 * kDraws, 1);
    std::vector<double> breakpoints(2 * kDraws * width, NAN);
    CHECK(solver_->minimize(batch, margin, levels, is_unique) > 0);
    solver_->minimize(batch, margin, unfiltered_levels, {});
    CHECK(solver_->find_breakpoints(batch, breakpoints) > 0);

    for (std::size_t row = 0; row < 2 * kDraws; ++row) {
      INFO("row ", row);
      const std::size_t c = row / kDraws;
      const auto bonus = std::span(bonuses).subspan(row % kDraws * d, d);
      const double error = solver_->bound_error(costs[c], 4);
      REQUIRE(error < 1e-9);
      const std::vector<Rational> objectives = compute_objectives(costs[c], bonus);
      const auto row_levels = std::span(levels).subspan(row * d, d);
      const auto row_breakpoints = std::span(breakpoints).subspan(row * width, width);
      const Rational minimum = std::ranges::min(objectives);
      const std::size_t chosen = find_point(row_levels);
      CHECK(objectives[chosen] - minimum <= Rational(error));
      CHECK(objectives[find_point(std::span(unfiltered_levels).subspan(row * d, d))] - minimum <=
            Rational(error));
      const auto count_within = [&](double gap) {
        const Rational limit = objectives[chosen] + Rational(gap);
        return std::ranges::count_if(objectives, [&](const Rational& x) { return x <= limit; });
      };
      if (is_unique[row] != 0) CHECK(count_within(margin) == 1);
      // The filter may be conservative by a factor of the dimension.
      if (count_within(margin * static_cast<double>(d) + 1e-6) == 1) CHECK(is_unique[row] == 1);
      check_breakpoints(objectives, bonus, row_breakpoints, error);

      // A draw has the same results in a batch of its own.
      std::vector<Level> single_levels(2 * d);
      std::vector<double> single_breakpoints(2 * width);
      std::vector<std::uint8_t> single_flags(2);
      solver_->minimize({costs, bonus, 1}, margin, single_levels, single_flags);
      solver_->find_breakpoints({costs, bonus, 1}, single_breakpoints);
      CHECK(single_flags[c] == is_unique[row]);
      CHECK(std::ranges::equal(std::span(single_levels).subspan(c * d, d), row_levels));
      CHECK(std::ranges::equal(std::span(single_breakpoints).subspan(c * width, width),
                               row_breakpoints));
    }
  }

  // Level j or more wins above the least, over levels high >= j, of the greatest, over levels
  // low < j, of the bonus at which the best points of `high` and `low` tie.
  void check_breakpoints(std::span<const Rational> objectives, std::span<const double> bonuses,
                         std::span<const double> breakpoints, double error) const {
    std::size_t index = 0;
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      std::map<Level, Rational> minima;
      for (std::size_t i = 0; i < points_.size(); ++i) {
        Rational& minimum = minima.try_emplace(points_[i][k], objectives[i]).first->second;
        if (objectives[i] < minimum) minimum = objectives[i];
      }
      for (Level j = 1; j < domain_.get_axis(k).get_level_count(); ++j) {
        INFO("coordinate ", k, ", level ", j);
        const double actual = breakpoints[index++];
        const auto split = minima.lower_bound(j);
        if (split == minima.begin() || split == minima.end()) {
          CHECK(actual == (split == minima.end() ? HUGE_VAL : -HUGE_VAL));
          continue;
        }
        std::vector<Rational> thresholds;
        for (auto high = split; high != minima.end(); ++high) {
          std::vector<Rational> crossings;
          for (auto low = minima.begin(); low != split; ++low)
            crossings.push_back((high->second - low->second) / (high->first - low->first));
          thresholds.push_back(std::ranges::max(crossings));
        }
        REQUIRE(std::isfinite(actual));
        const Rational expected = std::ranges::min(thresholds) + Rational(bonuses[k]);
        CHECK(abs(Rational(actual) - expected) <= Rational(error));
      }
    }
  }

  void check_slope() {
    const std::vector<double> costs = draw_values(layout_.size());
    std::vector<double> steps;
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      const std::vector<double>& values = domain_.get_axis(k).values;
      steps.push_back(values.size() > 1 ? values[1] - values[0] : 0);
    }
    const std::vector<Rational> objectives = compute_objectives(costs, {});
    const auto compute_slope = [&](std::size_t a, std::size_t b) {
      Rational distance = 0;
      for (std::size_t k = 0; k < steps.size(); ++k) {
        const auto [low, high] = std::minmax(points_[a][k], points_[b][k]);
        if (low != high) distance += Rational(steps[k]) * (high - low);
      }
      return a == b ? distance : abs(objectives[a] - objectives[b]) / distance;
    };
    Rational expected = 0;
    for (std::size_t a = 0; a < points_.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) expected = std::max(expected, compute_slope(a, b));
    }
    const SlopeBound bound = solver_->bound_slope(costs, steps);
    const Rational attained = compute_slope(find_point(bound.from), find_point(bound.to));
    CHECK(Rational(bound.upper) >= expected);
    if (options_.has_tight_slope) CHECK(bound.is_tight);
    if (bound.is_tight) CHECK(bound.upper - to_double(attained) < 1e-9);
  }

  // Restricts three times: in the solver's layout, in one with a factor per coordinate, and in a
  // linear one. The trial decides which comes first.
  void check_restrictions() {
    const std::size_t d = domain_.dimension();
    std::vector<CostLayout> layouts{layout_, CostLayout(d), CostLayout(d)};
    for (std::size_t k = 0; k < d; ++k)
      layouts[1].add_factor({k}, {domain_.get_axis(k).get_level_count()});
    std::rotate(layouts.begin(), layouts.begin() + (restriction_count_++ / 3 % 3), layouts.end());
    std::unique_ptr<const SolutionSet> set;
    std::vector<Solution> members = points_;
    for (const CostLayout& layout : layouts) {
      // Sparse costs leave large tied sets. Nearly tied ones differ by 1 in 2^200.
      std::vector<Integer> costs(layout.size());
      for (Integer& cost : costs) {
        if (kind_ == CostKind::kRandom) {
          cost = static_cast<int>(generator_() % 7) - 3;
        } else if (generator_() % 4 == 0) {
          cost = generator_() % 2 == 0 ? 1 : -1;
          if (kind_ == CostKind::kNearlyTied) cost = cost * (Integer(1) << 200) + generator_() % 2;
        }
      }
      std::map<Integer, std::vector<Solution>> members_by_cost;
      for (const Solution& member : members)
        members_by_cost[layout.compute_cost<Integer>(costs, member)].push_back(member);
      members = members_by_cost.begin()->second;
      auto result = (set ? *set : solver_->get_solutions()).keep_minimizers(layout, costs);
      REQUIRE(result.has_value());
      set = std::move(*result);
      check_members(*set, members);
    }
  }

  void check_members(const SolutionSet& set, const std::vector<Solution>& members) {
    CHECK(set.get_extreme(LexicographicEnd::kLeast) == members.front());
    CHECK(set.get_extreme(LexicographicEnd::kGreatest) == members.back());
    std::vector<LevelRange> ranges;
    for (const Level level : members.front()) ranges.push_back({level, level});
    for (const Solution& member : members) {
      for (std::size_t k = 0; k < member.size(); ++k)
        ranges[k] = {std::min(ranges[k].lowest, member[k]), std::max(ranges[k].highest, member[k])};
    }
    CHECK(set.get_level_ranges() == ranges);
    const SolutionCount count = set.count_solutions();
    CHECK_FALSE(count.is_lower_bound);
    CHECK(count.count == members.size());
    CHECK(set.list_solutions(members.size()) == std::optional(members));
    CHECK_FALSE(set.list_solutions(members.size() - 1).has_value());
    check_uniformity(set, members);
  }

  // Chernoff's bound for each member: the false-alarm rate is below 2 e^-20 = 5e-9 per member.
  void check_uniformity(const SolutionSet& set, const std::vector<Solution>& members) {
    const RandomIntegerSource draw_below = [&](const Integer& bound) {
      return ((Integer(generator_()) << 64) + generator_()) % bound;
    };
    const bool is_measurable = members.size() > 1 && members.size() <= 12;
    const std::size_t draw_count = is_measurable ? 150 * members.size() : 5;
    std::map<Solution, double> counts;
    for (std::size_t draw = 0; draw < draw_count; ++draw)
      ++counts[set.draw_solution(draw_below).value()];
    for (const auto& [solution, count] : counts) {
      CHECK(std::ranges::binary_search(members, solution));
      if (!is_measurable) continue;
      const auto total = static_cast<double>(draw_count);
      CHECK(count * std::log(count / 150) +
                (total - count) * std::log((total - count) / (total - 150)) <
            20);
    }
    if (is_measurable) CHECK(counts.size() == members.size());
  }

  const StructuredDomain& domain_;
  const CostLayout& layout_;
  std::vector<Solution> points_;
  ConformanceOptions options_;
  std::mt19937_64 generator_;
  std::unique_ptr<const CombinatorialSolver> solver_;
  CostKind kind_ = CostKind::kRandom;
  int restriction_count_ = 0;
};

// `points` lists the domain in any order. The time is quadratic in their number: use up to 150.
inline void check_solver_conformance(const StructuredDomain& domain, const CostLayout& layout,
                                     std::vector<Solution> points,
                                     const ConformanceOptions& options = {}) {
  SolverConformance(domain, layout, std::move(points), options).check_all();
}

}  // namespace ftpl
