#include "combinatorial/assignment/matching_solutions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "combinatorial/separable_costs.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Counts and draws the perfect matchings of one block. Unless the block is complete, it is a
// dynamic program whose state is the set of columns that the first rows use.
class MatchingBlock {
 public:
  MatchingBlock(const MatchedGraph& matched, std::span<const std::uint32_t> rows) : rows_(rows) {
    for (const std::uint32_t row : rows) {
      const std::size_t degree = matched.graph.get_columns(row).size();
      columns_.push_back(matched.matching[row]);
      edge_count_ += degree;
      min_degree_ = std::min(min_degree_, degree);
    }
    if (is_complete() || rows.size() >= 64) return;
    std::ranges::sort(columns_);
    for (const std::uint32_t row : rows) {
      std::uint64_t& mask = masks_.emplace_back();
      for (const std::uint32_t column : matched.graph.get_columns(row))
        mask |= std::uint64_t{1} << (std::ranges::lower_bound(columns_, column) - columns_.begin());
    }
    usable_from_ = masks_;
    for (std::size_t i = rows.size() - 1; i-- > 0;) usable_from_[i] |= usable_from_[i + 1];
    is_counted_ = true;
    count_completions(0);
  }

  bool is_tractable() const { return is_complete() || is_counted_; }

  // A connected graph whose edges are all matchable has at least edges - nodes + 2 perfect
  // matchings, and by M. Hall's theorem at least the factorial of the rows' least degree.
  Integer count_matchings() {
    if (is_counted_) return count_completions(0);
    return std::max(compute_factorial(min_degree_), Integer(edge_count_ + 2 - 2 * rows_.size()));
  }

  // The block must be tractable.
  void draw_matching(const RandomIntegerSource& draw_below, Matching& matching) {
    if (is_complete()) {
      shuffle_uniformly(columns_, draw_below);
      for (std::size_t i = 0; i < rows_.size(); ++i) matching[rows_[i]] = columns_[i];
      return;
    }
    auto index = draw_below(count_completions(0)).convert_to<std::uint64_t>();
    std::uint64_t used = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      std::uint64_t choices = masks_[i] & ~used;
      for (;; choices &= choices - 1) {
        const std::uint64_t count = count_completions(used | (choices & -choices));
        if (index < count) break;
        index -= count;
      }
      used |= choices & -choices;
      matching[rows_[i]] = columns_[static_cast<std::size_t>(std::countr_zero(choices))];
    }
  }

 private:
  static constexpr std::size_t kMaxStates = 1 << 18;

  bool is_complete() const { return min_degree_ == rows_.size(); }

  std::uint64_t count_completions(std::uint64_t used) {
    const auto row = static_cast<std::size_t>(std::popcount(used));
    if (row == rows_.size()) return 1;
    if ((used | usable_from_[row]) != usable_from_[0]) return 0;
    if (const auto found = counts_.find(used); found != counts_.end()) return found->second;
    std::uint64_t count = 0;
    for (std::uint64_t choices = masks_[row] & ~used; choices != 0 && is_counted_;
         choices &= choices - 1) {
      if (__builtin_add_overflow(count, count_completions(used | (choices & -choices)), &count))
        is_counted_ = false;
    }
    counts_.emplace(used, count);
    if (counts_.size() > kMaxStates) is_counted_ = false;
    return count;
  }

  std::span<const std::uint32_t> rows_;
  std::vector<std::uint32_t> columns_;
  std::size_t edge_count_ = 0;
  std::size_t min_degree_ = SIZE_MAX;
  std::vector<std::uint64_t> masks_;        // the columns of each row, as indices into columns_
  std::vector<std::uint64_t> usable_from_;  // those of this row and all later ones
  std::unordered_map<std::uint64_t, std::uint64_t> counts_;
  bool is_counted_ = false;
};

}  // namespace

void shuffle_uniformly(std::span<std::uint32_t> values, const RandomIntegerSource& draw_below) {
  for (std::size_t i = 1; i < values.size(); ++i)
    std::swap(values[i], values[draw_below(i + 1).convert_to<std::size_t>()]);
}

Integer compute_factorial(std::size_t n) {
  Integer factorial;
  mpz_fac_ui(factorial.backend().data(), n);
  return factorial;
}

Solution encode_matching(const Matching& matching, MatchingEncoding encoding) {
  if (encoding == MatchingEncoding::kRanking) return matching;
  const std::size_t n = matching.size();
  Solution matrix(n * n);
  for (std::size_t row = 0; row < n; ++row) matrix[row * n + matching[row]] = 1;
  return matrix;
}

MatchedGraph make_complete_bipartite_graph(std::size_t size) {
  MatchedGraph complete;
  for (std::uint32_t row = 0; row < size; ++row) {
    for (std::uint32_t column = 0; column < size; ++column)
      complete.graph.columns.push_back(column);
    complete.graph.finish_row();
    complete.matching.push_back(row);
  }
  return complete;
}

MatchingSolutions::MatchingSolutions(MatchedGraph matched, MatchingEncoding encoding)
    : matched_(std::move(matched)),
      blocks_(remove_unmatchable_edges(matched_)),
      encoding_(encoding) {}

SolutionSet::Result MatchingSolutions::keep_minimizers(const CostLayout& layout,
                                                       std::span<const Integer> costs) const {
  const auto separable = SeparableCosts::make(layout, costs);
  if (!separable) return std::unexpected(separable.error());
  const BipartiteGraph& graph = matched_.graph;
  const std::size_t n = graph.get_size();
  std::vector<Integer> edge_costs;
  if (encoding_ == MatchingEncoding::kMatrix && graph.columns.size() == n * n) {
    return std::make_unique<MatchingSolutions>(
        find_tight_subgraph(graph, separable->get_slopes(edge_costs)), encoding_);
  }
  edge_costs.reserve(graph.columns.size());
  Integer storage;
  for (std::size_t row = 0; row < n; ++row) {
    for (const std::uint32_t column : graph.get_columns(row)) {
      edge_costs.push_back(encoding_ == MatchingEncoding::kMatrix
                               ? separable->get_cost(row * n + column, 1, storage)
                               : separable->get_cost(row, column, storage));
    }
  }
  return std::make_unique<MatchingSolutions>(find_tight_subgraph(graph, edge_costs), encoding_);
}

Solution MatchingSolutions::get_extreme(LexicographicEnd end) const {
  // A later column is a greater rank, but a lesser row of a matrix.
  const bool prefers_first =
      (end == LexicographicEnd::kLeast) == (encoding_ == MatchingEncoding::kRanking);
  Matching matching = matched_.matching;
  Matching row_of_column = invert_matching(matching);
  std::vector<bool> is_visited;
  for (std::uint32_t row = 0; row < matching.size(); ++row) {
    const auto columns = matched_.graph.get_columns(row);
    if (columns.size() == 1) continue;
    is_visited.assign(matching.size(), false);
    for (std::size_t i = 0;; ++i) {
      const std::uint32_t column = columns[prefers_first ? i : columns.size() - 1 - i];
      if (reroute_matching(matched_.graph, row, column, matching, row_of_column, is_visited)) break;
    }
  }
  return encode_matching(matching, encoding_);
}

std::vector<LevelRange> MatchingSolutions::get_level_ranges() const {
  const std::size_t n = matched_.matching.size();
  std::vector<LevelRange> ranges(encoding_ == MatchingEncoding::kMatrix ? n * n : n);
  for (std::size_t row = 0; row < n; ++row) {
    const auto columns = matched_.graph.get_columns(row);
    if (encoding_ == MatchingEncoding::kRanking) {
      ranges[row] = {columns.front(), columns.back()};
      continue;
    }
    for (const std::uint32_t column : columns)
      ranges[row * n + column] = {columns.size() == 1 ? 1U : 0U, 1};
  }
  return ranges;
}

SolutionCount MatchingSolutions::count_solutions() const {
  SolutionCount result{1};
  for (const std::vector<std::uint32_t>& rows : blocks_) {
    Cancellation::check();
    MatchingBlock block(matched_, rows);
    result.count *= block.count_matchings();
    result.is_lower_bound = result.is_lower_bound || !block.is_tractable();
  }
  return result;
}

std::expected<Solution, NotApplicable> MatchingSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  Matching matching = matched_.matching;
  for (const std::vector<std::uint32_t>& rows : blocks_) {
    Cancellation::check();
    MatchingBlock block(matched_, rows);
    if (!block.is_tractable()) {
      return std::unexpected(NotApplicable{fmt::format(
          "needs to count the tied assignments of {} interchangeable rows, which is intractable",
          rows.size())});
    }
    block.draw_matching(draw_below, matching);
  }
  return encode_matching(matching, encoding_);
}

// By whether the first row with a choice keeps its column.
BranchingSolutions::Branches MatchingSolutions::split() const {
  Branches branches;
  if (blocks_.empty()) return branches;
  const BipartiteGraph& graph = matched_.graph;
  std::uint32_t chosen = 0;
  while (graph.get_columns(chosen).size() == 1) ++chosen;
  const std::uint32_t current = matched_.matching[chosen];
  for (const bool keeps_column : {false, true}) {
    MatchedGraph branch{.matching = matched_.matching};
    for (std::uint32_t row = 0; row < graph.get_size(); ++row) {
      for (const std::uint32_t column : graph.get_columns(row)) {
        if (row != chosen || (column == current) == keeps_column)
          branch.graph.columns.push_back(column);
      }
      branch.graph.finish_row();
    }
    Matching row_of_column = invert_matching(branch.matching);
    std::vector<bool> is_visited(graph.get_size());
    reroute_matching(graph, chosen, branch.graph.get_columns(chosen).front(), branch.matching,
                     row_of_column, is_visited);
    branches.push_back(std::make_unique<MatchingSolutions>(std::move(branch), encoding_));
  }
  return branches;
}

}  // namespace ftpl
