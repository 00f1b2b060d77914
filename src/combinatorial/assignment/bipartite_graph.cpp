#include "combinatorial/assignment/bipartite_graph.h"

#include <algorithm>
#include <boost/config.hpp>
#include <utility>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Shortest augmenting paths. A label or dual is a sum of at most 8 n costs.
template <class Number>
MatchedGraph solve_exact_assignment(const BipartiteGraph& graph, std::span<const Number> costs) {
  const auto n = static_cast<std::uint32_t>(graph.get_size());
  Matching matching(n, n);
  Matching row_of_column(n, n);
  std::vector<Number> row_duals(n);
  std::vector<Number> column_duals(n);
  std::vector<Number> labels(n);
  std::vector<std::uint32_t> predecessors(n, n);
  std::vector<std::uint32_t> reached;  // the scanned columns, then the open ones
  Number offset = 0;
  Number candidate = 0;
  for (std::uint32_t free_row = 0; free_row < n; ++free_row) {
    Cancellation::check();
    std::uint32_t column = 0;
    auto scanned_count = std::ptrdiff_t{0};
    offset = 0;
    for (std::uint32_t row = free_row;;) {
      for (std::uint32_t e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) {
        const std::uint32_t j = graph.columns[e];
        candidate = costs[e];
        candidate += offset;
        candidate -= column_duals[j];
        if (predecessors[j] == n) {
          reached.push_back(j);
        } else if (candidate >= labels[j]) {
          continue;
        }
        labels[j] = candidate;
        predecessors[j] = row;
      }
      // Among equal labels a free column ends the search soonest.
      const auto open = reached.begin() + scanned_count++;
      std::iter_swap(open,
                     std::min_element(open, reached.end(), [&](std::uint32_t a, std::uint32_t b) {
                       return labels[a] != labels[b] ? labels[a] < labels[b]
                                                     : row_of_column[a] > row_of_column[b];
                     }));
      column = *open;
      row = row_of_column[column];
      if (row == n) break;
      offset = labels[column];
      offset -= row_duals[row];
    }
    row_duals[free_row] = labels[column];
    for (auto j = reached.begin(); *j != column; ++j) {
      candidate = labels[column];
      candidate -= labels[*j];
      column_duals[*j] -= candidate;
      row_duals[row_of_column[*j]] += candidate;
    }
    while (column != n) {
      row_of_column[column] = predecessors[column];
      column = std::exchange(matching[predecessors[column]], column);
    }
    for (const std::uint32_t j : reached) predecessors[j] = n;
    reached.clear();
  }

  MatchedGraph tight{.matching = std::move(matching)};
  for (std::uint32_t row = 0; row < n; ++row) {
    for (std::uint32_t e = graph.offsets[row]; e < graph.offsets[row + 1]; ++e) {
      candidate = row_duals[row];
      candidate += column_duals[graph.columns[e]];
      if (candidate == costs[e]) tight.graph.columns.push_back(graph.columns[e]);
    }
    tight.graph.finish_row();
  }
  return tight;
}

// Tarjan's strongly connected components of the rows. A row has an arc to the row that is matched
// to each of its columns. The recursion is no deeper than the largest connected component.
class RowComponentSearch {
 public:
  explicit RowComponentSearch(const MatchedGraph& matched)
      : graph_(matched.graph),
        row_of_column_(invert_matching(matched.matching)),
        preorder_(graph_.get_size()),
        components_(graph_.get_size()) {
    for (std::uint32_t row = 0; row < graph_.get_size(); ++row) {
      if (preorder_[row] == 0) visit(row);
    }
  }

  bool is_inside_component(std::size_t row, std::size_t column) const {
    return components_[row] == components_[row_of_column_[column]];
  }

  std::vector<std::vector<std::uint32_t>> blocks;

 private:
  std::uint32_t visit(std::uint32_t row) {
    std::uint32_t lowlink = preorder_[row] = ++visited_count_;
    const auto first = static_cast<std::ptrdiff_t>(stack_.size());
    stack_.push_back(row);
    for (const std::uint32_t column : graph_.get_columns(row)) {
      const std::uint32_t next = row_of_column_[column];
      if (components_[next] == 0)
        lowlink = std::min(lowlink, preorder_[next] == 0 ? visit(next) : preorder_[next]);
    }
    if (lowlink < preorder_[row]) return lowlink;
    if (stack_.back() != row) blocks.emplace_back(stack_.begin() + first, stack_.end());
    for (; std::ssize(stack_) > first; stack_.pop_back()) components_[stack_.back()] = lowlink;
    return lowlink;
  }

  const BipartiteGraph& graph_;
  Matching row_of_column_;
  std::vector<std::uint32_t> preorder_;    // one-based
  std::vector<std::uint32_t> components_;  // 0 until known
  std::vector<std::uint32_t> stack_;
  std::uint32_t visited_count_ = 0;
};

}  // namespace

Matching invert_matching(const Matching& matching) {
  Matching inverse(matching.size());
  for (std::uint32_t row = 0; row < matching.size(); ++row) inverse[matching[row]] = row;
  return inverse;
}

MatchedGraph find_tight_subgraph(const BipartiteGraph& graph, std::span<const Integer> costs) {
  using Int128 = boost::int128_type;
  std::vector<Int128> narrow_costs;
  narrow_costs.reserve(costs.size());
  for (const Integer& cost : costs) {
    const auto* value = cost.backend().data();
    if (mpz_size(value) > 2 || mpz_getlimbn(value, 1) >> 40 != 0)
      return solve_exact_assignment(graph, costs);
    narrow_costs.push_back(cost.sign() *
                           (Int128{mpz_getlimbn(value, 1)} << 64 | mpz_getlimbn(value, 0)));
  }
  return solve_exact_assignment<Int128>(graph, narrow_costs);
}

std::vector<std::vector<std::uint32_t>> remove_unmatchable_edges(MatchedGraph& matched) {
  RowComponentSearch search(matched);
  BipartiteGraph pruned;
  for (std::size_t row = 0; row < matched.graph.get_size(); ++row) {
    for (const std::uint32_t column : matched.graph.get_columns(row)) {
      if (search.is_inside_component(row, column)) pruned.columns.push_back(column);
    }
    pruned.finish_row();
  }
  matched.graph = std::move(pruned);
  return std::move(search.blocks);
}

// A breadth-first search for an alternating path from the row of `column` to the column of `row`.
bool reroute_matching(const BipartiteGraph& graph, std::uint32_t row, std::uint32_t column,
                      Matching& matching, Matching& row_of_column, std::vector<bool>& is_visited) {
  if (matching[row] == column) return true;
  struct Visit {
    std::uint32_t row;
    std::size_t previous;  // in the queue
  };
  std::vector<Visit> queue{{row, 0}};
  const auto enqueue = [&](std::uint32_t next, std::size_t previous) {
    if (next < row || is_visited[next]) return;
    is_visited[next] = true;
    queue.push_back({next, previous});
  };
  enqueue(row_of_column[column], 0);
  for (std::size_t i = 1; i < queue.size(); ++i) {
    const auto columns = graph.get_columns(queue[i].row);
    if (!std::ranges::binary_search(columns, matching[row])) {
      for (const std::uint32_t j : columns) enqueue(row_of_column[j], i);
      continue;
    }
    for (std::uint32_t released = matching[row];; i = queue[i].previous) {
      row_of_column[released] = queue[i].row;
      std::swap(matching[queue[i].row], released);
      if (i == 0) return true;
    }
  }
  return false;
}

}  // namespace ftpl
