#include "combinatorial/elimination/elimination_order.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "combinatorial/min_plus/min_plus.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

using CoordinateList = std::vector<std::uint32_t>;

BucketTree build_bucket_tree(std::span<const CoordinateList> scopes,
                             std::span<const Level> level_counts, const CoordinateList& order) {
  BucketTree tree{std::vector<EliminationBucket>(order.size())};
  std::vector<std::uint32_t> bucket_indices(level_counts.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) bucket_indices[order[i]] = i;
  // Adds `scope` to the bucket of its first eliminated coordinate.
  const auto add_scope = [&](const CoordinateList& scope) -> EliminationBucket& {
    const std::uint32_t first =
        std::ranges::min(scope, {}, [&](std::uint32_t k) { return bucket_indices[k]; });
    EliminationBucket& bucket = tree.buckets[bucket_indices[first]];
    for (const std::uint32_t k : scope) {
      if (k != first) bucket.separator.push_back(k);
    }
    return bucket;
  };
  for (std::uint32_t f = 0; f < scopes.size(); ++f) {
    if (!scopes[f].empty()) add_scope(scopes[f]).factors.push_back(f);
  }
  for (std::uint32_t i = 0; i < order.size(); ++i) {
    EliminationBucket& bucket = tree.buckets[i];
    bucket.coordinate = order[i];
    std::ranges::sort(bucket.separator);
    bucket.separator.erase(std::ranges::unique(bucket.separator).begin(), bucket.separator.end());
    bucket.entry_count = level_counts[order[i]];
    for (const std::uint32_t k : bucket.separator) bucket.entry_count *= level_counts[k];
    tree.entry_count += bucket.entry_count;
    if (tree.entry_count > kMaxTransitions) {
      tree.buckets.resize(i + 1);
      break;
    }
    if (!bucket.separator.empty()) add_scope(bucket.separator).children.push_back(i);
  }
  return tree;
}

// The minimum-weight heuristic. It stops choosing at a table that is too large.
CoordinateList find_greedy_order(std::span<const CoordinateList> scopes,
                                 std::span<const Level> level_counts,
                                 const CoordinateList& coordinates) {
  // Logarithms in fixed point, so that equal tables tie whatever the order of the updates.
  const auto get_log = [](double count) { return std::llround(1024 * std::log2(count)); };
  std::vector<long long> own_weights(level_counts.size());
  for (const std::uint32_t k : coordinates) own_weights[k] = get_log(level_counts[k]);
  std::vector<long long> weights = own_weights;
  std::vector<std::set<std::uint32_t>> neighbors(level_counts.size());
  const auto connect = [&](const auto& clique) {
    for (const std::uint32_t a : clique) {
      for (const std::uint32_t b : clique) {
        if (a != b && neighbors[a].insert(b).second) weights[a] += own_weights[b];
      }
    }
  };
  for (const CoordinateList& scope : scopes) connect(scope);
  std::set<std::pair<long long, std::uint32_t>> queue;
  for (const std::uint32_t k : coordinates) queue.emplace(weights[k], k);

  CoordinateList order;
  while (!queue.empty() && queue.begin()->first <= get_log(kMaxTransitions)) {
    Cancellation::check();
    const std::uint32_t eliminated = queue.extract(queue.begin()).value().second;
    order.push_back(eliminated);
    const std::set<std::uint32_t> clique = std::move(neighbors[eliminated]);
    for (const std::uint32_t k : clique) {
      queue.erase({weights[k], k});
      neighbors[k].erase(eliminated);
      weights[k] -= own_weights[eliminated];
    }
    connect(clique);
    for (const std::uint32_t k : clique) queue.emplace(weights[k], k);
  }
  for (const auto& [weight, k] : queue) order.push_back(k);
  return order;
}

}  // namespace

BucketTree find_bucket_tree(const CostLayout& layout, std::span<const Level> level_counts) {
  std::vector<CoordinateList> scopes;
  std::vector<bool> has_factor(level_counts.size(), false);
  for (const CostFactor& factor : layout.factors()) {
    CoordinateList& scope = scopes.emplace_back();
    for (const std::size_t k : factor.scope) {
      if (level_counts[k] == 1) continue;
      scope.push_back(static_cast<std::uint32_t>(k));
      has_factor[k] = true;
    }
  }
  CoordinateList coordinates;
  for (std::uint32_t k = 0; k < has_factor.size(); ++k) {
    if (has_factor[k]) coordinates.push_back(k);
  }
  BucketTree natural = build_bucket_tree(scopes, level_counts, coordinates);
  const bool is_forest = std::ranges::all_of(
      natural.buckets, [](const EliminationBucket& bucket) { return bucket.separator.size() < 2; });
  if (is_forest) return natural;
  BucketTree greedy =
      build_bucket_tree(scopes, level_counts, find_greedy_order(scopes, level_counts, coordinates));
  return greedy.entry_count < natural.entry_count ? std::move(greedy) : std::move(natural);
}

}  // namespace ftpl
