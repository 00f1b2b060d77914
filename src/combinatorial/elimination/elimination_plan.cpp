#include "combinatorial/elimination/elimination_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "base/limits.h"
#include "combinatorial/elimination/elimination_order.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class EliminationPlanBuilder {
 public:
  explicit EliminationPlanBuilder(EliminationPlan& plan)
      : plan_(plan), strides_(plan.level_counts.size(), 0) {}

  void add_step(const EliminationBucket& bucket) {
    std::vector<std::uint32_t> shared;
    std::vector<std::uint32_t> fresh;
    for (const std::uint32_t k : bucket.separator) {
      const bool is_shared = std::ranges::any_of(bucket.children, [&](std::uint32_t child) {
        return std::ranges::contains(plan_.scopes[child].coordinates, k);
      });
      (is_shared ? shared : fresh).push_back(k);
    }
    BucketStep step{.coordinate = bucket.coordinate,
                    .level_count = plan_.level_counts[bucket.coordinate],
                    .shared_count = count_assignments(shared),
                    .fresh_count = count_assignments(fresh),
                    .first_child = static_cast<std::uint32_t>(plan_.children.size()),
                    .child_count = static_cast<std::uint32_t>(bucket.children.size()),
                    .table_offset = plan_.table_size,
                    .input_offset = plan_.scratch_offset,
                    .breakpoint_offset = plan_.breakpoint_offsets[bucket.coordinate]};
    step.message_offset = step.input_offset + step.get_input_count();
    plan_.entry_count += step.get_entry_count();
    plan_.table_size += step.level_count + step.get_entry_count();
    plan_.scratch_offset = step.message_offset + step.get_message_size();
    max_message_size_ = std::max(max_message_size_, step.get_message_size());
    plan_.workspace_size = plan_.scratch_offset + max_message_size_;

    BucketScope scope{shared};
    scope.coordinates.insert(scope.coordinates.end(), fresh.begin(), fresh.end());
    scope.coordinates.push_back(bucket.coordinate);
    for (const std::uint32_t f : bucket.factors) {
      const CostFactor& factor = plan_.layout.factors()[f];
      if (factor.scope.size() == 1) {
        scope.own_table_offset = factor.offset;
      } else {
        scope.factors.push_back({f, find_index_map(scope.coordinates, factor.scope)});
      }
    }
    shared.push_back(bucket.coordinate);
    for (const std::uint32_t child : bucket.children) {
      const std::vector<std::uint32_t>& coordinates = plan_.scopes[child].coordinates;
      plan_.steps[child].parent_map_offset =
          find_index_map(shared, {coordinates.begin(), coordinates.end() - 1});
      plan_.children.push_back(child);
    }
    plan_.steps.push_back(step);
    plan_.scopes.push_back(std::move(scope));
  }

 private:
  std::uint32_t count_assignments(std::span<const std::uint32_t> coordinates) const {
    std::uint32_t count = 1;
    for (const std::uint32_t k : coordinates) count *= plan_.level_counts[k];
    return count;
  }

  // The offset of the map from each assignment of `from` to the index of its restriction to `to`.
  std::size_t find_index_map(std::span<const std::uint32_t> from,
                             const std::vector<std::size_t>& to) {
    for (std::uint32_t stride = 1; const std::size_t k : std::views::reverse(to)) {
      strides_[k] = stride;
      stride *= plan_.level_counts[k];
    }
    std::vector<std::pair<Level, std::uint32_t>> shape;
    for (const std::uint32_t k : from) shape.emplace_back(plan_.level_counts[k], strides_[k]);
    for (const std::size_t k : to) strides_[k] = 0;

    std::vector<std::uint32_t>& maps = plan_.index_maps;
    const auto [entry, is_new] = map_offsets_.try_emplace(shape, maps.size());
    const std::size_t offset = entry->second;
    if (!is_new) return offset;
    require_memory(2.0 * sizeof(maps[0]) * count_assignments(from), "the junction tree");
    maps.push_back(0);
    for (const auto& [level_count, stride] : std::views::reverse(shape)) {
      const std::size_t period = maps.size() - offset;
      for (std::size_t i = 0; i < period * (level_count - 1); ++i) {
        maps.push_back(maps[offset + i] + stride);
      }
    }
    return offset;
  }

  EliminationPlan& plan_;
  std::vector<std::uint32_t> strides_;  // 0 between calls of find_index_map
  std::map<std::vector<std::pair<Level, std::uint32_t>>, std::size_t> map_offsets_;
  std::size_t max_message_size_ = 0;
};

RejectedFactor reject_largest_bucket(const BucketTree& tree, const CostLayout& layout) {
  const EliminationBucket& largest =
      *std::ranges::max_element(tree.buckets, {}, &EliminationBucket::entry_count);
  // The widest factor of the bucket's coordinate.
  std::size_t culprit = 0;
  std::size_t culprit_size = 0;
  for (std::size_t f = 0; f < layout.factors().size(); ++f) {
    const CostFactor& factor = layout.factors()[f];
    if (factor.size <= culprit_size || !std::ranges::contains(factor.scope, largest.coordinate))
      continue;
    culprit = f;
    culprit_size = factor.size;
  }
  return {
      culprit,
      fmt::format("is part of an interaction of {} coordinates, whose table has {} entries; "
                  "the limit is {} entries in all tables together",
                  largest.separator.size() + 1,
                  std::isfinite(largest.entry_count) ? fmt::format("{:.9g}", largest.entry_count)
                                                     : "more than 1e308",
                  kMaxTransitions)};
}

}  // namespace

void EliminationPlan::fill_tables(std::span<const double> costs, std::span<double> tables) const {
  for (std::size_t s = 0; s < steps.size(); ++s) {
    const BucketStep& step = steps[s];
    const std::size_t own_offset = scopes[s].own_table_offset;
    double* own_costs = &tables[step.table_offset];
    for (Level level = 0; level < step.level_count; ++level) {
      own_costs[level] =
          costs[step.coordinate] * level + (own_offset == 0 ? 0 : costs[own_offset + level]);
    }
    const std::span entries(own_costs + step.level_count, step.get_entry_count());
    std::ranges::fill(entries, 0);
    for (const auto [factor, map_offset] : scopes[s].factors) {
      const double* table = &costs[layout.factors()[factor].offset];
      const std::uint32_t* map = &index_maps[map_offset];
      for (std::size_t e = 0; e < entries.size(); ++e) entries[e] += table[map[e]];
    }
  }
}

std::expected<EliminationPlan, RejectedFactor> make_elimination_plan(
    const CostLayout& layout, std::vector<Level> level_counts) {
  const BucketTree tree = find_bucket_tree(layout, level_counts);
  if (tree.entry_count > kMaxTransitions) {
    return std::unexpected(reject_largest_bucket(tree, layout));
  }
  EliminationPlan plan{layout, std::move(level_counts)};
  plan.breakpoint_offsets.push_back(0);
  for (const Level count : plan.level_counts) {
    plan.breakpoint_offsets.push_back(plan.breakpoint_offsets.back() + count - 1);
  }
  std::vector<bool> has_step(layout.dimension(), false);
  EliminationPlanBuilder builder(plan);
  for (const EliminationBucket& bucket : tree.buckets) {
    Cancellation::check();
    builder.add_step(bucket);
    has_step[bucket.coordinate] = true;
  }
  for (std::uint32_t k = 0; k < has_step.size(); ++k) {
    if (!has_step[k] && plan.level_counts[k] > 1) plan.linear_coordinates.push_back(k);
  }
  return plan;
}

}  // namespace ftpl
