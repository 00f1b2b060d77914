#include "combinatorial/dag/simplex_face_solutions.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <set>

#include "combinatorial/min_plus/graph_solutions.h"
#include "combinatorial/min_plus/min_plus.h"

namespace ftpl {

double count_sum_transitions(std::size_t dimension, std::size_t total) {
  const auto sums = static_cast<double>(total) + 1;
  // The first coordinate has one state, and the last has one transition per state.
  return 2 * sums + std::max(0.0, static_cast<double>(dimension) - 2) * sums * (sums + 1) / 2;
}

SimplexFaceSolutions::SimplexFaceSolutions(std::size_t dimension, Level total)
    : SimplexFaceSolutions(dimension, total, std::vector<std::size_t>(dimension)) {
  std::iota(support_.begin(), support_.end(), 0);
}

SolutionSet::Result SimplexFaceSolutions::keep_minimizers(const CostLayout& layout,
                                                          std::span<const Integer> costs) const {
  if (support_.size() > 1 && has_nonzero_table(layout, costs)) {
    const double transitions = count_sum_transitions(support_.size(), total_);
    if (transitions > kMaxTransitions) {
      return std::unexpected(NotApplicable{
          fmt::format("needs a dynamic program of {:.3g} transitions, and the limit is {}",
                      transitions, kMaxTransitions)});
    }
    return find_graph_minimizers(graph_.get([&] { return make_graph(); }), layout, costs);
  }
  std::vector<std::size_t> cheapest;
  for (const std::size_t k : support_) {
    const int order = cheapest.empty() ? 0 : costs[k].compare(costs[cheapest[0]]);
    if (order < 0) cheapest.clear();
    if (order <= 0) cheapest.push_back(k);
  }
  return std::make_unique<SimplexFaceSolutions>(dimension_, total_, std::move(cheapest));
}

Solution SimplexFaceSolutions::get_extreme(LexicographicEnd end) const {
  Solution solution(dimension_, 0);
  solution[end == LexicographicEnd::kLeast ? support_.back() : support_.front()] = total_;
  return solution;
}

std::vector<LevelRange> SimplexFaceSolutions::get_level_ranges() const {
  std::vector<LevelRange> ranges(dimension_);
  for (const std::size_t k : support_) ranges[k] = {support_.size() == 1 ? total_ : 0, total_};
  return ranges;
}

SolutionCount SimplexFaceSolutions::count_solutions() const {
  Integer count;
  mpz_bin_uiui(count.backend().data(), total_ + support_.size() - 1, support_.size() - 1);
  return {count};
}

std::optional<std::vector<Solution>> SimplexFaceSolutions::list_solutions(
    std::size_t max_count) const {
  if (count_solutions().count > max_count) return std::nullopt;
  std::vector<Solution> solutions = {get_extreme(LexicographicEnd::kLeast)};
  // The next point moves one unit of the last nonzero level to the coordinate before it, and the
  // rest of that level to the last coordinate.
  while (solutions.back()[support_.front()] != total_) {
    Cancellation::check();
    Solution next = solutions.back();
    std::size_t last = support_.size() - 1;
    while (next[support_[last]] == 0) --last;
    ++next[support_[last - 1]];
    const Level remainder = std::exchange(next[support_[last]], 0) - 1;
    next[support_.back()] = remainder;
    solutions.push_back(std::move(next));
  }
  return solutions;
}

// A point is a row of `total_` units with a separator between consecutive coordinates. Floyd's
// algorithm samples the separators' indices.
std::expected<Solution, NotApplicable> SimplexFaceSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  const std::size_t row_length = total_ + support_.size() - 1;
  std::set<std::size_t> separators = {row_length};
  for (std::size_t last = total_; last < row_length; ++last) {
    const auto index = draw_below(last + 1).convert_to<std::size_t>();
    separators.insert(separators.contains(index) ? last : index);
  }
  Solution solution(dimension_, 0);
  std::size_t start = 0;
  for (std::size_t i = 0; const std::size_t separator : separators) {
    solution[support_[i++]] = static_cast<Level>(separator - start);
    start = separator + 1;
  }
  return solution;
}

// A state is a coordinate of the support, with the sum of the levels from it on.
DecisionGraph SimplexFaceSolutions::make_graph() const {
  DecisionGraph graph{.dimension = dimension_, .max_level = total_};
  const auto arc_count = static_cast<std::size_t>(count_sum_transitions(support_.size(), total_));
  graph.reserve(support_.size() * total_ + dimension_, arc_count + dimension_, arc_count);
  for (Level sum = 0; sum <= total_; ++sum) {
    graph.add_state(0);
    graph.add_arc(support_.back(), sum);
  }
  for (std::size_t i = support_.size() - 1; i-- > 0;) {
    const auto first_successor = static_cast<std::uint32_t>(graph.states.size() - total_ - 1);
    for (Level sum = i == 0 ? total_ : 0; sum <= total_; ++sum) {
      graph.add_state(1);
      for (Level level = 0; level <= sum; ++level) {
        graph.add_arc(support_[i], level);
        graph.links.push_back(first_successor + sum - level);
      }
    }
  }
  graph.roots = {static_cast<std::uint32_t>(graph.states.size() - 1)};
  for (std::size_t k = 0; k < dimension_; ++k) {
    if (std::ranges::binary_search(support_, k)) continue;
    graph.roots.push_back(graph.add_state(0));
    graph.add_arc(k, 0);
  }
  return graph;
}

}  // namespace ftpl
