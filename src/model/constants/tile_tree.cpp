#include "model/constants/tile_tree.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/limits.h"
#include "numeric/simd/array_loops.h"
#include "runtime/large_vector.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Estimated from a sample of the points. The choice affects speed only.
std::size_t choose_split_coordinate(const Domain& domain, std::span<const PointIndex> points) {
  constexpr std::size_t kSampleCount = 32;
  std::vector<double> spread(domain.dimension());
  for (std::size_t k = 0; k < spread.size(); ++k) {
    for (std::size_t i = 0; i < kSampleCount; ++i) {
      spread[k] += std::abs(domain.at(points[i * 7919 % points.size()], k) -
                            domain.at(points[i * points.size() / kSampleCount], k));
    }
  }
  return std::ranges::max_element(spread) - spread.begin();
}

using TileNode = TileTree::Node;

// Partitions the node's points at the median into its low and high child.
void partition_node(const Domain& domain, std::span<PointIndex> all, TileNode node) {
  const std::size_t first = node.first * kTileSize;
  const auto points = all.subspan(first, std::min(node.end * kTileSize, all.size()) - first);
  const auto values = domain.coordinate(choose_split_coordinate(domain, points));
  std::vector<std::pair<double, PointIndex>> keyed(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) keyed[i] = {values[points[i]], points[i]};
  std::nth_element(keyed.data(), &keyed[node.middle() * kTileSize - first],
                   keyed.data() + keyed.size());
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = keyed[i].second;
}

void partition_subtree(const Domain& domain, std::span<PointIndex> all, TileNode node) {
  if (node.is_leaf()) return;
  partition_node(domain, all, node);
  partition_subtree(domain, all, node.low());
  partition_subtree(domain, all, node.high());
}

// Returns the top levels of the tree, down to nodes that are each one parallel task.
std::vector<std::vector<TileNode>> get_top_levels(TileNode root) {
  constexpr std::size_t kTilesPerTask = 128;
  std::vector<std::vector<TileNode>> levels{{root}};
  for (std::size_t tiles = root.end; tiles > kTilesPerTask; tiles /= 2) {
    std::vector<TileNode> next;
    for (const TileNode node : levels.back()) next.insert(next.end(), {node.low(), node.high()});
    levels.push_back(std::move(next));
  }
  return levels;
}

}  // namespace

std::vector<PointIndex> TileTree::sort_into_tiles(const Domain& domain,
                                                  std::vector<PointIndex> points) {
  if (points.empty()) return points;
  require_memory(16.0 * static_cast<double>(points.size()), "comparing all pairs of points");
  const auto levels = get_top_levels(make_root(points.size()));
  for (const auto& level : levels) {
    const auto partition = &level == &levels.back() ? partition_subtree : partition_node;
    parallel_for(level.size(), [&](std::size_t i) { partition(domain, points, level[i]); });
  }
  return points;
}

TileTree::TileTree(const PairMetric& measure, std::span<const PointIndex> points)
    : measure_(measure), points_(points), rows_(measure.domain->dimension() + 1) {
  const double max_width = std::ranges::max(measure.domain->box(), {}, &Interval::width).width();
  coordinate_exponent_ = std::max(0, -std::ilogb(max_width));
  if (!measure.loss.empty()) {
    const auto [minimum, maximum] = find_value_range(measure.loss);
    loss_exponent_ = -std::clamp(std::ilogb(maximum - minimum), -1074, 1024);
  }
  const std::size_t tiles = root().end;
  require_memory(8.0 * static_cast<double>(tiles * rows_ * (kTileSize + 4)),
                 "comparing all pairs of points");
  grow_cancellably(tiles_, tiles * rows_ * kTileSize);
  boxes_.resize((2 * tiles - 1) * 2 * rows_);
  auto levels = get_top_levels(root());
  parallel_for(levels.back().size(), [&](std::size_t i) { fill(levels.back()[i]); });
  for (levels.pop_back(); !levels.empty(); levels.pop_back()) {
    for (const Node node : levels.back()) merge_child_boxes(node);
  }
}

int TileTree::get_score_exponent() const {
  return measure_.power() *
         (measure_.loss.empty() ? coordinate_exponent_ : loss_exponent_ - coordinate_exponent_);
}

std::uint64_t TileTree::get_occupancy_mask(std::size_t t) const {
  return ~std::uint64_t{0} >> (kTileSize - std::min(kTileSize, points_.size() - t * kTileSize));
}

void TileTree::fill(Node node) {
  if (node.is_leaf()) return fill_leaf(node);
  fill(node.low());
  fill(node.high());
  merge_child_boxes(node);
}

void TileTree::merge_child_boxes(Node node) {
  double* node_box = &boxes_[2 * rows_ * node.number];
  for (std::size_t k = 0; k < rows_; ++k) {
    node_box[k] = std::min(box(node.low())[k], box(node.high())[k]);
    node_box[rows_ + k] = std::max(box(node.low())[rows_ + k], box(node.high())[rows_ + k]);
  }
}

void TileTree::fill_leaf(Node leaf) {
  const std::size_t first = leaf.first * kTileSize;
  const std::size_t count = std::min(kTileSize, points_.size() - first);
  for (std::size_t k = 0; k < rows_; ++k) {
    const bool is_loss = k + 1 == rows_;
    // A constant coordinate stays zero, because scaling could overflow it.
    if (is_loss ? measure_.loss.empty() : measure_.domain->box()[k].width() == 0) continue;
    const auto values = is_loss ? measure_.loss : measure_.domain->coordinate(k);
    const int exponent = is_loss ? loss_exponent_ : coordinate_exponent_;
    const std::span row(&tiles_[(leaf.first * rows_ + k) * kTileSize], count);
    for (std::size_t i = 0; i < count; ++i) row[i] = values[points_[first + i]];
    // Multiplication is much faster than ldexp, and identical if `factor` is finite.
    const double factor = std::ldexp(1.0, exponent);
    for (double& x : row) x = std::isinf(factor) ? std::ldexp(x, exponent) : x * factor;
    const auto [minimum, maximum] = find_value_range(row);
    boxes_[2 * rows_ * leaf.number + k] = minimum;
    boxes_[2 * rows_ * leaf.number + rows_ + k] = maximum;
  }
}

}  // namespace ftpl
