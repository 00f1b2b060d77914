#include "combinatorial/min_plus/graph_solutions.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "combinatorial/min_plus/lexicographic_extreme.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Counts saturate once they fill this many 64-bit words in all.
constexpr std::size_t kMaxCountWords = std::size_t{1} << 25U;

class StoredGraphSolutions final : public GraphSolutions {
 public:
  explicit StoredGraphSolutions(DecisionGraph graph) : graph_(std::move(graph)) {}

 private:
  const DecisionGraph& get_graph() const override { return graph_; }

  DecisionGraph graph_;
};

// For a graph that omits zero levels. An arc is on every path if no other arc crosses the cut just
// below its state.
void fix_bridge_levels(const DecisionGraph& graph, std::vector<LevelRange>& ranges) {
  std::vector<std::size_t> in_degrees(graph.states.size(), 0);
  std::size_t cut_size = 0;
  for (std::size_t index = graph.states.size(); index-- > 0;) {
    const DecisionGraph::State& state = graph.states[index];
    cut_size = cut_size - in_degrees[index] + state.arc_count;
    for (std::size_t arc = 0; arc < state.arc_count; ++arc) {
      ++in_degrees[graph.get_successors(state, arc)[0]];
      if (cut_size == 1) ranges[graph.arcs[state.first_arc + arc].coordinate].lowest = 1;
    }
  }
}

template <typename Count>
void multiply_counts(std::span<const std::uint32_t> states, const std::vector<Count>& counts,
                     Count& product) {
  product = 1U;
  for (const std::uint32_t state : states) product *= counts[state];
}

// Maps the integers below the number of points one-to-one to the points.
template <typename Count>
Solution unrank_solution(const DecisionGraph& graph, const std::vector<Count>& counts, Count rank) {
  std::vector<std::pair<std::uint32_t, Count>> stack;
  const auto push_states = [&](std::span<const std::uint32_t> states) {
    if (states.empty()) return;
    for (const std::uint32_t state : states.subspan(1)) {
      stack.emplace_back(state, rank % counts[state]);
      rank /= counts[state];
    }
    stack.emplace_back(states[0], rank);
  };
  Solution solution(graph.dimension, 0);
  Count arc_points{};
  for (push_states(graph.roots); !stack.empty();) {
    const DecisionGraph::State& state = graph.states[stack.back().first];
    rank = std::move(stack.back().second);
    stack.pop_back();
    for (std::size_t arc = 0; arc < state.arc_count; ++arc) {
      multiply_counts(graph.get_successors(state, arc), counts, arc_points);
      if (rank < arc_points) {
        const auto [coordinate, level] = graph.arcs[state.first_arc + arc];
        solution[coordinate] = level;
        push_states(graph.get_successors(state, arc));
        break;
      }
      rank -= arc_points;
    }
  }
  return solution;
}

}  // namespace

SolutionSet::Result GraphSolutions::keep_minimizers(const CostLayout& layout,
                                                    std::span<const Integer> costs) const {
  return find_graph_minimizers(get_graph(), layout, costs);
}

Solution GraphSolutions::get_extreme(LexicographicEnd end) const {
  return find_lexicographic_extreme(get_graph(), end);
}

std::vector<LevelRange> GraphSolutions::get_level_ranges() const {
  const DecisionGraph& graph = get_graph();
  const Level initial_lowest = graph.omits_zero_levels ? 0 : graph.max_level;
  std::vector<LevelRange> ranges(graph.dimension, {initial_lowest, 0});
  for (const auto [coordinate, level] : graph.arcs) {
    LevelRange& range = ranges[coordinate];
    range = {std::min(range.lowest, level), std::max(range.highest, level)};
  }
  if (graph.omits_zero_levels) fix_bridge_levels(graph, ranges);
  return ranges;
}

SolutionCount GraphSolutions::count_solutions() const {
  return get_graph().has_one_point() ? SolutionCount{1} : get_counts().total;
}

std::optional<std::vector<Solution>> GraphSolutions::list_solutions(std::size_t max_count) const {
  const SolutionCount total = count_solutions();
  if (total.is_lower_bound || total.count > max_count) return std::nullopt;
  // No reachable state has more points than the graph.
  std::vector<std::uint64_t> counts;
  for (const Integer& count : get_counts().by_state) {
    counts.push_back(count.convert_to<std::uint64_t>());
  }
  std::vector<Solution> solutions(total.count.convert_to<std::size_t>());
  for (std::uint64_t rank = 0; rank < solutions.size(); ++rank) {
    Cancellation::check();
    solutions[rank] = unrank_solution(get_graph(), counts, rank);
  }
  std::ranges::sort(solutions);
  return solutions;
}

std::expected<Solution, NotApplicable> GraphSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  if (get_graph().has_one_point()) return get_extreme(LexicographicEnd::kLeast);
  const StateCounts& counts = get_counts();
  if (counts.total.is_lower_bound) {
    return std::unexpected(NotApplicable{"needs the number of tied points, which is too large"});
  }
  return unrank_solution(get_graph(), counts.by_state, draw_below(counts.total.count));
}

const GraphSolutions::StateCounts& GraphSolutions::get_counts() const {
  return counts_.get([&] {
    const DecisionGraph& graph = get_graph();
    StateCounts counts{std::vector<Integer>(graph.states.size())};
    std::size_t extra_words = 0;
    Integer arc_points;
    for (std::size_t index = 0; index < graph.states.size(); ++index) {
      Cancellation::check();
      const DecisionGraph::State& state = graph.states[index];
      Integer count = state.arc_count == 0 ? 1 : 0;
      for (std::size_t arc = 0; arc < state.arc_count; ++arc) {
        multiply_counts(graph.get_successors(state, arc), counts.by_state, arc_points);
        count += arc_points;
      }
      const std::size_t words = mpz_size(count.backend().data());
      extra_words += words - 1;
      if (words > 1 && extra_words > kMaxCountWords) {
        count = std::numeric_limits<std::uint64_t>::max();
        counts.total.is_lower_bound = true;
      }
      counts.by_state[index] = std::move(count);
    }
    multiply_counts(graph.roots, counts.by_state, counts.total.count);
    return counts;
  });
}

std::unique_ptr<const SolutionSet> make_graph_solutions(DecisionGraph graph) {
  return std::make_unique<StoredGraphSolutions>(std::move(graph));
}

SolutionSet::Result find_graph_minimizers(const DecisionGraph& graph, const CostLayout& layout,
                                          std::span<const Integer> costs) {
  if (layout.size() != graph.term_layout_size && has_coupling_factor(layout)) {
    return std::unexpected(NotApplicable{"couples coordinates that the loss does not couple"});
  }
  return make_graph_solutions(keep_tight_arcs(graph, layout, costs));
}

}  // namespace ftpl
