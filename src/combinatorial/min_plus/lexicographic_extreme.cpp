// Fixes the coordinates in turn at their best remaining level, and maintains arc consistency: an
// arc is live while some remaining point uses it. Each arc is removed at most once.
#include "combinatorial/min_plus/lexicographic_extreme.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Lists of arcs by key, by counting sort.
class ArcIndex {
 public:
  // for_each_entry(add) calls add(key, arc) for each entry.
  template <typename ForEachEntry>
  ArcIndex(std::size_t key_count, const ForEachEntry& for_each_entry) : offsets_(key_count + 1, 0) {
    for_each_entry([&](std::size_t key, std::uint32_t) { ++offsets_[key]; });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    arcs_.resize(offsets_.back());
    for_each_entry([&](std::size_t key, std::uint32_t arc) { arcs_[--offsets_[key]] = arc; });
  }

  std::span<const std::uint32_t> get_arcs(std::size_t key) const {
    return {arcs_.data() + offsets_[key], arcs_.data() + offsets_[key + 1]};
  }

 private:
  std::vector<std::size_t> offsets_;
  std::vector<std::uint32_t> arcs_;
};

class ArcConsistency {
 public:
  explicit ArcConsistency(const DecisionGraph& graph)
      : graph_(graph),
        owners_(list_owners(graph)),
        by_coordinate_(graph.dimension,
                       [&](const auto& add) {
                         for (std::uint32_t arc = 0; arc < owners_.size(); ++arc) {
                           add(graph.arcs[arc].coordinate, arc);
                         }
                       }),
        by_successor_(graph.states.size(),
                      [&](const auto& add) {
                        for (std::uint32_t arc = 0; arc < owners_.size(); ++arc) {
                          for (const std::uint32_t state : get_successors(arc)) add(state, arc);
                        }
                      }),
        is_live_(owners_.size(), 1) {
    std::uint32_t cut_end = 0;
    for (std::size_t state = 0; state < graph.states.size(); ++state) {
      const auto incoming = by_successor_.get_arcs(state);
      live_out_counts_.push_back(graph.states[state].arc_count);
      live_in_counts_.push_back(incoming.size());
      cut_ends_.push_back(cut_end);
      for (const std::uint32_t arc : incoming) cut_end = std::max(cut_end, arc + 1);
    }
  }

  // Keeps the points with the extreme level of coordinate k, and returns that level.
  Level fix_coordinate(std::size_t k, LexicographicEnd end) {
    const auto arcs = by_coordinate_.get_arcs(k);
    const bool is_least = end == LexicographicEnd::kLeast;
    if (graph_.omits_zero_levels) {
      return !arcs.empty() && is_live_[arcs[0]] != 0 ? fix_path_arc(arcs[0], is_least) : 0;
    }
    Level best = is_least ? graph_.max_level : 0;
    for (const std::uint32_t arc : arcs) {
      const Level level = graph_.arcs[arc].level;
      if (is_live_[arc] != 0) best = is_least ? std::min(best, level) : std::max(best, level);
    }
    for (const std::uint32_t arc : arcs) {
      if (graph_.arcs[arc].level != best) remove_arc(arc);
    }
    return best;
  }

 private:
  static std::vector<std::uint32_t> list_owners(const DecisionGraph& graph) {
    std::vector<std::uint32_t> owners;
    for (std::uint32_t state = 0; state < graph.states.size(); ++state) {
      owners.insert(owners.end(), graph.states[state].arc_count, state);
    }
    return owners;
  }

  std::span<const std::uint32_t> get_successors(std::uint32_t arc) const {
    const DecisionGraph::State& state = graph_.states[owners_[arc]];
    return graph_.get_successors(state, arc - state.first_arc);
  }

  // Each path has exactly one arc across the cut just below the state of `arc`.
  Level fix_path_arc(std::uint32_t arc, bool is_least) {
    const std::uint32_t state = owners_[arc];
    for (std::uint32_t other = graph_.states[state].first_arc; other < cut_ends_[state]; ++other) {
      if (is_live_[other] == 0 || other == arc || get_successors(other)[0] >= state) continue;
      remove_arc(is_least ? arc : other);
      if (is_least) return 0;
    }
    return 1;
  }

  void remove_arc(std::uint32_t first) {
    const auto push_if_live = [&](std::uint32_t arc) {
      if (std::exchange(is_live_[arc], 0) != 0) removed_.push_back(arc);
    };
    for (push_if_live(first); !removed_.empty();) {
      const std::uint32_t arc = removed_.back();
      removed_.pop_back();
      if (--live_out_counts_[owners_[arc]] == 0) {
        std::ranges::for_each(by_successor_.get_arcs(owners_[arc]), push_if_live);
      }
      for (const std::uint32_t successor : get_successors(arc)) {
        if (--live_in_counts_[successor] > 0) continue;
        const DecisionGraph::State& state = graph_.states[successor];
        for (std::uint32_t i = 0; i < state.arc_count; ++i) push_if_live(state.first_arc + i);
      }
    }
  }

  const DecisionGraph& graph_;
  std::vector<std::uint32_t> owners_;  // the state of each arc
  ArcIndex by_coordinate_;
  ArcIndex by_successor_;
  std::vector<std::uint8_t> is_live_;
  // By state. No arc from cut_ends_[state] on leads to an earlier state.
  std::vector<std::size_t> live_out_counts_;
  std::vector<std::size_t> live_in_counts_;
  std::vector<std::uint32_t> cut_ends_;
  std::vector<std::uint32_t> removed_;  // and not yet propagated
};

}  // namespace

Solution find_lexicographic_extreme(const DecisionGraph& graph, LexicographicEnd end) {
  Solution solution(graph.dimension, 0);
  if (graph.has_one_point()) {
    for (const auto [coordinate, level] : graph.arcs) solution[coordinate] = level;
    return solution;
  }
  ArcConsistency consistency(graph);
  for (std::size_t k = 0; k < solution.size(); ++k) {
    Cancellation::check();
    solution[k] = consistency.fix_coordinate(k, end);
  }
  return solution;
}

}  // namespace ftpl
