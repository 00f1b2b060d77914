#include "combinatorial/min_plus/decision_graph.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/limits.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

using WideCost = __int128;

// `Number` must hold the cost of every point, and each partial sum.
template <typename Number>
class TightArcFinder {
 public:
  TightArcFinder(const DecisionGraph& graph, const CostLayout& layout, std::vector<Number> costs)
      : graph_(graph),
        costs_(std::move(costs)),
        table_offsets_(graph.dimension, 0),
        has_terms_(has_coupling_factor(layout)),
        values_(graph.states.size()) {
    for (const CostFactor& factor : layout.factors()) {
      if (factor.scope.size() != 1) continue;
      table_offsets_[factor.scope[0]] = factor.offset;
      // Level 0 may have no arc, so its cost is shifted to 0.
      for (std::size_t j = factor.size; j-- > 1;)
        costs_[factor.offset + j] -= costs_[factor.offset];
    }
  }

  DecisionGraph find_subgraph() {
    compute_values();
    DecisionGraph subgraph{graph_.dimension, graph_.max_level, graph_.term_layout_size,
                           graph_.omits_zero_levels};
    std::vector<std::uint32_t> new_indices(graph_.states.size());
    for (const std::uint32_t index : list_reachable_states()) {
      const DecisionGraph::State& state = graph_.states[index];
      new_indices[index] = subgraph.add_state(state.successor_count, state.term_count);
      for (std::size_t arc = 0; arc < state.arc_count; ++arc) {
        if (!is_tight(index, arc)) continue;
        const auto [coordinate, level] = graph_.arcs[state.first_arc + arc];
        subgraph.add_arc(coordinate, level);
        const auto links = graph_.get_links(state, arc);
        for (std::size_t i = 0; i < links.size(); ++i) {
          subgraph.links.push_back(i < state.successor_count ? new_indices[links[i]] : links[i]);
        }
      }
    }
    for (const std::uint32_t root : graph_.roots) subgraph.roots.push_back(new_indices[root]);
    return subgraph;
  }

 private:
  // Sets `value` to the least cost from `state` through `arc`.
  void evaluate_arc(const DecisionGraph::State& state, std::size_t arc, Number& value) const {
    const auto [coordinate, level] = graph_.arcs[state.first_arc + arc];
    value = costs_[coordinate];
    value *= level;
    const std::size_t table_offset = table_offsets_[coordinate];
    if (table_offset != 0 && level != 0) value += costs_[table_offset + level];
    const auto links = graph_.get_links(state, arc);
    for (std::size_t i = 0; i < state.successor_count; ++i) value += values_[links[i]];
    if (!has_terms_) return;
    for (std::size_t i = state.successor_count; i < links.size(); ++i) value += costs_[links[i]];
  }

  void compute_values() {
    Number least{};
    Number value{};
    for (std::size_t index = 0; index < values_.size(); ++index) {
      if (index % 4096 == 0) Cancellation::check();
      const DecisionGraph::State& state = graph_.states[index];
      if (state.arc_count == 0) continue;
      evaluate_arc(state, 0, least);
      for (std::size_t arc = 1; arc < state.arc_count; ++arc) {
        evaluate_arc(state, arc, value);
        least = value < least ? value : least;
      }
      values_[index] = least;
    }
  }

  bool is_tight(std::size_t index, std::size_t arc) {
    evaluate_arc(graph_.states[index], arc, arc_value_);
    return arc_value_ == values_[index];
  }

  // The states that tight arcs reach from the roots, in increasing order.
  std::vector<std::uint32_t> list_reachable_states() {
    std::vector<std::uint8_t> is_reached(values_.size(), 0);
    for (const std::uint32_t root : graph_.roots) is_reached[root] = 1;
    std::vector<std::uint32_t> reached;
    for (auto index = static_cast<std::uint32_t>(values_.size()); index-- > 0;) {
      if (is_reached[index] == 0) continue;
      reached.push_back(index);
      const DecisionGraph::State& state = graph_.states[index];
      for (std::size_t arc = 0; arc < state.arc_count; ++arc) {
        if (!is_tight(index, arc)) continue;
        for (const std::uint32_t next : graph_.get_successors(state, arc)) is_reached[next] = 1;
      }
    }
    std::ranges::reverse(reached);
    return reached;
  }

  const DecisionGraph& graph_;
  std::vector<Number> costs_;
  std::vector<std::size_t> table_offsets_;  // of each coordinate's own factor, or 0
  bool has_terms_;
  std::vector<Number> values_;  // the least cost from each state
  Number arc_value_{};
};

// The lowest bits of each cost. Only the constant, which is not read, may have more.
template <typename Number>
std::vector<Number> narrow_costs(std::span<const Integer> costs) {
  static_assert(GMP_NUMB_BITS == 64);
  std::vector<Number> narrowed(costs.size());
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const mpz_srcptr cost = costs[i].backend().data();
    const auto bits =
        static_cast<unsigned __int128>(mpz_getlimbn(cost, 1)) << 64U | mpz_getlimbn(cost, 0);
    narrowed[i] = static_cast<Number>(mpz_sgn(cost) < 0 ? -bits : bits);
  }
  return narrowed;
}

}  // namespace

void DecisionGraph::reserve(std::size_t state_count, std::size_t arc_count,
                            std::size_t link_count) {
  require_memory(static_cast<double>(state_count * (sizeof(State) + sizeof(WideCost)) +
                                     arc_count * sizeof(Arc) + link_count * sizeof(links[0])),
                 "the exact dynamic program");
  states.reserve(state_count);
  arcs.reserve(arc_count);
  links.reserve(link_count);
}

bool DecisionGraph::has_one_point() const {
  return std::ranges::all_of(states, [](const State& state) { return state.arc_count < 2; });
}

DecisionGraph keep_tight_arcs(const DecisionGraph& graph, const CostLayout& layout,
                              std::span<const Integer> costs) {
  std::size_t cost_bits = 0;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (i == layout.get_constant_index()) continue;
    cost_bits = std::max(cost_bits, mpz_sizeinbase(costs[i].backend().data(), 2));
  }
  const std::size_t max_term_count =
      graph.dimension * graph.max_level + 2 * layout.factors().size();
  const std::size_t sum_bits = cost_bits + std::bit_width(max_term_count);
  if (sum_bits < 64) {
    return TightArcFinder(graph, layout, narrow_costs<std::int64_t>(costs)).find_subgraph();
  }
  if (sum_bits < 128) {
    return TightArcFinder(graph, layout, narrow_costs<WideCost>(costs)).find_subgraph();
  }
  return TightArcFinder(graph, layout, std::vector(costs.begin(), costs.end())).find_subgraph();
}

bool has_coupling_factor(const CostLayout& layout) {
  return std::ranges::any_of(layout.factors(),
                             [](const CostFactor& factor) { return factor.scope.size() > 1; });
}

bool has_nonzero_table(const CostLayout& layout, std::span<const Integer> costs) {
  return std::ranges::any_of(costs.subspan(layout.get_constant_index() + 1),
                             [](const Integer& cost) { return !cost.is_zero(); });
}

}  // namespace ftpl
