#include "combinatorial/greedy/prim_search.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <new>

#include "combinatorial/greedy/tree_search.h"
#include "combinatorial/separable_costs.h"

namespace ftpl {
namespace {

class PrimSearch final : public TreeSearch {
 public:
  explicit PrimSearch(const Multigraph& graph)
      : edge_weights_(graph.edges.size()), tree_edges_(graph.node_count - 1) {
    const std::size_t n = graph.node_count;
    const std::uint32_t stride = (graph.node_count + 7) / 8 * 8;
    const std::size_t matrix_size = n * stride;
    state_.node_count = n;
    state_.stride = stride;
    state_.memory = hwy::AllocateAligned<double>(3 * (matrix_size + stride));
    if (!state_.memory) throw std::bad_alloc();
    state_.weights = state_.memory.get();
    state_.path_maxima = state_.weights + matrix_size;
    state_.subtree_minima = state_.path_maxima + matrix_size;
    state_.keys = state_.subtree_minima + matrix_size;
    state_.neighbours = state_.keys + stride;
    state_.floors = state_.neighbours + stride;
    std::fill_n(state_.weights, matrix_size + stride, HUGE_VAL);
    std::fill_n(state_.neighbours, stride, 0);
    for (std::size_t v = 0; v < n; ++v) state_.weights[v * stride + v] = -HUGE_VAL;
    state_.nodes.resize(n);
    state_.parents.resize(n);
    state_.parent_weights.resize(n);
    state_.cut_minima.resize(n);
    edge_of_entry_.resize(matrix_size);
    entries_.resize(graph.edges.size());
    for (std::uint32_t e = 0; e < entries_.size(); ++e) {
      const auto [a, b] = graph.edges[e];
      entries_[e] = {a * stride + b, b * stride + a};
      edge_of_entry_[entries_[e].forward] = edge_of_entry_[entries_[e].backward] = e;
    }
  }

  std::span<const std::uint32_t> find_tree(const double* costs, const double* bonuses) override {
    for (std::size_t e = 0; e < entries_.size(); ++e)
      edge_weights_[e] = std::min(std::max(costs[e] - bonuses[e], -DBL_MAX), DBL_MAX);
    for (std::size_t e = 0; e < entries_.size(); ++e)
      state_.weights[entries_[e].forward] = state_.weights[entries_[e].backward] = edge_weights_[e];
    grow_prim_tree(state_);
    for (std::size_t step = 1; step < state_.node_count; ++step)
      tree_edges_[step - 1] =
          edge_of_entry_[state_.nodes[step] * state_.stride + state_.parents[step]];
    return tree_edges_;
  }

  bool is_unique(double margin) override {
    find_cut_minima(state_);
    for (std::size_t step = 1; step < state_.node_count; ++step) {
      const double replacement = state_.cut_minima[step];
      if (replacement < HUGE_VAL && !is_gap_above(state_.parent_weights[step], replacement, margin))
        return false;
    }
    return true;
  }

  void find_replacements(double* replacements) override {
    find_cut_minima(state_);
    for (std::size_t e = 0; e < entries_.size(); ++e)
      replacements[e] = std::max(state_.path_maxima[entries_[e].forward],
                                 state_.path_maxima[entries_[e].backward]);
    for (std::size_t step = 1; step < state_.node_count; ++step)
      replacements[tree_edges_[step - 1]] = state_.cut_minima[step];
  }

 private:
  // The two indices of an edge in a matrix.
  struct EdgeEntries {
    std::uint32_t forward = 0;
    std::uint32_t backward = 0;
  };

  PrimState state_;
  std::vector<double> edge_weights_;
  std::vector<EdgeEntries> entries_;
  std::vector<std::uint32_t> edge_of_entry_;
  std::vector<std::uint32_t> tree_edges_;
};

}  // namespace

std::unique_ptr<TreeSearch> make_prim_search(const Multigraph& graph) {
  return std::make_unique<PrimSearch>(graph);
}

}  // namespace ftpl
