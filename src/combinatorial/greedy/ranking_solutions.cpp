#include "combinatorial/greedy/ranking_solutions.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "combinatorial/assignment/matching_solutions.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

std::size_t count_ranks(LevelRange ranks) { return ranks.highest - ranks.lowest + 1; }

std::span<std::uint32_t> get_tied_items(std::vector<std::uint32_t>& items, LevelRange ranks) {
  return std::span(items).subspan(ranks.lowest, count_ranks(ranks));
}

}  // namespace

RankingSolutions::RankingSolutions(std::size_t item_count) : items_(item_count) {
  std::iota(items_.begin(), items_.end(), 0U);
  if (item_count > 1) ties_.push_back({0, items_.back()});
}

// The rearrangement inequality: a greater slope takes a lesser rank.
SolutionSet::Result RankingSolutions::keep_minimizers(const CostLayout& layout,
                                                      std::span<const Integer> costs) const {
  if (!layout.factors().empty()) return keep_best_assignments(layout, costs);
  auto result = std::make_unique<RankingSolutions>(*this);
  result->ties_.clear();
  std::vector<std::uint32_t>& items = result->items_;
  for (const LevelRange ranks : ties_) {
    std::ranges::stable_sort(get_tied_items(items, ranks),
                             [&](std::uint32_t a, std::uint32_t b) { return costs[a] > costs[b]; });
    for (Level first = ranks.lowest; first < ranks.highest;) {
      Level last = first;
      while (last < ranks.highest && costs[items[last + 1]] == costs[items[first]]) ++last;
      if (last > first) result->ties_.push_back({first, last});
      first = last + 1;
    }
  }
  return result;
}

SolutionSet::Result RankingSolutions::keep_best_assignments(const CostLayout& layout,
                                                            std::span<const Integer> costs) const {
  for (const LevelRange ranks : ties_) {
    if (count_ranks(ranks) <= kMaxAssignedItems) continue;
    return std::unexpected(NotApplicable{
        fmt::format("needs an assignment of {} tied items to ranks, and the limit is {}",
                    count_ranks(ranks), kMaxAssignedItems)});
  }
  MatchedGraph matched{.matching = invert_matching(items_)};
  for (const LevelRange ranks : get_level_ranges()) {
    for (Level rank = ranks.lowest; rank <= ranks.highest; ++rank)
      matched.graph.columns.push_back(rank);
    matched.graph.finish_row();
  }
  return MatchingSolutions(std::move(matched), MatchingEncoding::kRanking)
      .keep_minimizers(layout, costs);
}

Solution RankingSolutions::get_extreme(LexicographicEnd end) const {
  std::vector<std::uint32_t> items = items_;
  if (end == LexicographicEnd::kGreatest) {
    for (const LevelRange ranks : ties_) std::ranges::reverse(get_tied_items(items, ranks));
  }
  return invert_matching(items);
}

std::vector<LevelRange> RankingSolutions::get_level_ranges() const {
  std::vector<LevelRange> ranges(items_.size());
  for (Level rank = 0; rank < items_.size(); ++rank) ranges[items_[rank]] = {rank, rank};
  for (const LevelRange ranks : ties_) {
    for (Level rank = ranks.lowest; rank <= ranks.highest; ++rank) ranges[items_[rank]] = ranks;
  }
  return ranges;
}

SolutionCount RankingSolutions::count_solutions() const {
  Integer count = 1;
  for (const LevelRange ranks : ties_) count *= compute_factorial(count_ranks(ranks));
  return {count};
}

std::optional<std::vector<Solution>> RankingSolutions::list_solutions(std::size_t max_count) const {
  if (count_solutions().count > max_count) return std::nullopt;
  std::vector<std::uint32_t> items = items_;
  const auto advance_class = [&](LevelRange ranks) {
    return std::ranges::next_permutation(get_tied_items(items, ranks)).found;
  };
  std::vector<Solution> solutions;
  do {
    Cancellation::check();
    solutions.push_back(invert_matching(items));
  } while (std::ranges::any_of(ties_, advance_class));
  std::ranges::sort(solutions);
  return solutions;
}

std::expected<Solution, NotApplicable> RankingSolutions::draw_solution(
    const RandomIntegerSource& draw_below) const {
  std::vector<std::uint32_t> items = items_;
  for (const LevelRange ranks : ties_) shuffle_uniformly(get_tied_items(items, ranks), draw_below);
  return invert_matching(items);
}

}  // namespace ftpl
