#include "combinatorial/elimination/box_solutions.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "combinatorial/min_plus/graph_solutions.h"

namespace ftpl {
namespace {

std::size_t count_levels(const LevelRange& range) {
  return std::size_t{range.highest} - range.lowest + 1;
}

// Halving keeps the operands balanced, which takes nearly linear time.
Integer count_box_points(std::span<const LevelRange> ranges) {
  if (ranges.size() == 1) return count_levels(ranges[0]);
  const std::size_t half = ranges.size() / 2;
  return count_box_points(ranges.first(half)) * count_box_points(ranges.subspan(half));
}

}  // namespace

BoxSolutions::BoxSolutions(const EliminationPlan& plan) : plan_(plan) {
  for (const Level count : plan.level_counts) ranges_.push_back({0, count - 1});
}

SolutionSet::Result BoxSolutions::keep_minimizers(const CostLayout& layout,
                                                  std::span<const Integer> costs) const {
  if (has_nonzero_table(layout, costs)) {
    return find_graph_minimizers(graph_.get([&] { return make_graph(); }), layout, costs);
  }
  std::vector<LevelRange> ranges = ranges_;
  for (std::size_t k = 0; k < ranges.size(); ++k) {
    if (costs[k].sign() > 0) ranges[k].highest = ranges[k].lowest;
    if (costs[k].sign() < 0) ranges[k].lowest = ranges[k].highest;
  }
  return std::make_unique<BoxSolutions>(plan_, std::move(ranges));
}

Solution BoxSolutions::get_extreme(LexicographicEnd end) const {
  Solution solution;
  for (const LevelRange& range : ranges_) {
    solution.push_back(end == LexicographicEnd::kLeast ? range.lowest : range.highest);
  }
  return solution;
}

SolutionCount BoxSolutions::count_solutions() const { return {count_box_points(ranges_)}; }

std::optional<std::vector<Solution>> BoxSolutions::list_solutions(std::size_t max_count) const {
  const Integer count = count_box_points(ranges_);
  if (count > max_count) return std::nullopt;
  std::vector<Solution> solutions = {get_extreme(LexicographicEnd::kLeast)};
  while (solutions.size() < count) {
    Cancellation::check();
    Solution next = solutions.back();
    std::size_t k = next.size() - 1;
    for (; next[k] == ranges_[k].highest; --k) next[k] = ranges_[k].lowest;
    ++next[k];
    solutions.push_back(std::move(next));
  }
  return solutions;
}

std::expected<Solution, NotApplicable> BoxSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  Solution solution = get_extreme(LexicographicEnd::kLeast);
  for (std::size_t k = 0; k < solution.size(); ++k) {
    const std::size_t count = count_levels(ranges_[k]);
    if (count > 1) solution[k] += draw_below(count).convert_to<Level>();
  }
  return solution;
}

// A state is a step with an assignment of its separator.
DecisionGraph BoxSolutions::make_graph() const {
  DecisionGraph graph{.dimension = ranges_.size(),
                      .max_level = std::ranges::max(plan_.level_counts) - 1,
                      .term_layout_size = plan_.layout.size()};
  std::vector<bool> has_step(ranges_.size(), false);
  std::size_t state_count = ranges_.size();
  std::size_t link_count = 0;
  for (std::size_t s = 0; s < plan_.steps.size(); ++s) {
    const BucketStep& step = plan_.steps[s];
    has_step[step.coordinate] = true;
    state_count += step.get_message_size();
    link_count += step.get_entry_count() * (step.child_count + plan_.scopes[s].factors.size());
  }
  std::size_t own_arc_count = 0;
  for (std::size_t k = 0; k < ranges_.size(); ++k) {
    if (!has_step[k]) own_arc_count += count_levels(ranges_[k]);
  }
  if (own_arc_count > kMaxTransitions) {
    throw_input_error("an exact query needs tables of {} entries, and the limit is {}",
                      own_arc_count, kMaxTransitions);
  }
  graph.reserve(state_count, plan_.entry_count + own_arc_count, link_count);

  std::vector<std::uint32_t> first_states;
  for (std::size_t s = 0; s < plan_.steps.size(); ++s) {
    Cancellation::check();
    const BucketStep& step = plan_.steps[s];
    const std::span<const BucketFactor> factors = plan_.scopes[s].factors;
    first_states.push_back(static_cast<std::uint32_t>(graph.states.size()));
    if (step.get_message_size() == 1) graph.roots.push_back(first_states.back());
    const auto [lowest, highest] = ranges_[step.coordinate];
    for (std::size_t row = 0; row < step.get_message_size(); ++row) {
      graph.add_state(step.child_count, factors.size());
      const std::size_t first_input = row / step.fresh_count * step.level_count;
      for (Level level = lowest; level <= highest; ++level) {
        graph.add_arc(step.coordinate, level);
        for (const std::uint32_t child : plan_.get_children(step)) {
          graph.links.push_back(first_states[child] +
                                plan_.get_parent_map(plan_.steps[child])[first_input + level]);
        }
        for (const auto [factor, map_offset] : factors) {
          graph.links.push_back(static_cast<std::uint32_t>(plan_.layout.factors()[factor].offset) +
                                plan_.index_maps[map_offset + row * step.level_count + level]);
        }
      }
    }
  }
  for (std::size_t k = 0; k < ranges_.size(); ++k) {
    if (has_step[k]) continue;
    graph.roots.push_back(graph.add_state(0));
    for (Level level = ranges_[k].lowest; level <= ranges_[k].highest; ++level) {
      graph.add_arc(k, level);
    }
  }
  return graph;
}

}  // namespace ftpl
