// A k-d tree whose leaves are tiles of points with their losses, in the layout of tile_scan.h.
//
// Values are scaled by powers of two so that the widest coordinate spans at least 1 and the loss
// spans about 1. Scores then neither overflow nor underflow. Coordinates are only scaled up, which
// is exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/constants/best_pair.h"
#include "model/constants/tile_scan.h"
#include "model/losses/sum_block.h"

namespace ftpl {

class TileTree {
 public:
  // Covers the tiles [first, end). Nodes are numbered in preorder.
  struct Node {
    std::size_t number;
    std::size_t first;
    std::size_t end;

    bool is_leaf() const { return end - first == 1; }
    std::size_t middle() const { return (first + end) / 2; }
    Node low() const { return {number + 1, first, middle()}; }
    Node high() const { return {number + 2 * (middle() - first), middle(), end}; }
  };

  // Returns `points` in leaf order, which does not depend on the loss.
  static std::vector<PointIndex> sort_into_tiles(const Domain& domain,
                                                 std::vector<PointIndex> points);

  // `points` must be in tile order and outlive the tree.
  TileTree(const PairMetric& measure, std::span<const PointIndex> points);

  Node root() const { return make_root(points_.size()); }
  // A score in the tree is the true score times 2^get_score_exponent().
  int get_score_exponent() const;

  // Point i of tile t is in slot t * kTileSize + i.
  PointIndex point(std::size_t slot) const { return points_[slot]; }
  const double* column(std::size_t slot) const {
    return &tiles_[slot / kTileSize * rows_ * kTileSize + slot % kTileSize];
  }
  const double* tile(std::size_t t) const { return column(t * kTileSize); }
  std::uint64_t get_occupancy_mask(std::size_t t) const;
  const double* box(Node node) const { return &boxes_[2 * rows_ * node.number]; }

 private:
  static Node make_root(std::size_t points) { return {0, 0, (points + kTileSize - 1) / kTileSize}; }
  void fill(Node node);
  void fill_leaf(Node leaf);
  void merge_child_boxes(Node node);

  PairMetric measure_;
  std::span<const PointIndex> points_;
  std::size_t rows_;
  int coordinate_exponent_ = 0;
  int loss_exponent_ = 0;
  AlignedDoubles tiles_;
  std::vector<double> boxes_;
};

}  // namespace ftpl
