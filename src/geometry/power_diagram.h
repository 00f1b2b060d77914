// The power diagram of weighted sites in the plane, within a square window.
//
// Guarantee: each cell is exactly the closed set of z on which its site w minimizes
// rate * weight(w) - z . w, and the cells cover the window. A site that is never the unique
// minimizer may have a degenerate cell or none.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "geometry/polygon.h"

namespace ftpl {

// Refers to arrays that are indexed by SiteIndex.
struct WeightedSites {
  std::span<const SiteIndex> indices;  // the sites to use; not empty
  std::array<std::span<const double>, 2> coordinates;
  std::array<Interval, 2> box;              // contains the sites
  std::span<const double> rounded_weights;  // the double nearest to each weight
  WeightTerms get_weight_terms;
};

class PowerDiagram {
 public:
  // Nodes 0 to 3 are the window's boundaries. The cells follow, mostly in spatial order.
  using Node = std::uint32_t;
  static constexpr Node kBoundaryCount = 4;

  // The data behind `sites.get_weight_terms` must outlive the diagram, and the diagram its
  // half-planes.
  PowerDiagram(const WeightedSites& sites, double rate, Interval window);
  PowerDiagram(const PowerDiagram&) = delete;
  PowerDiagram& operator=(const PowerDiagram&) = delete;

  Node nodes() const { return static_cast<Node>(sites_.size()); }
  SiteIndex point(Node cell) const { return sites_[cell].point; }
  // In anticlockwise order. A cell and two consecutive neighbours meet at a vertex.
  std::span<const Node> neighbours(Node cell) const {
    return {neighbours_.data() + starts_[cell], starts_[cell + 1] - starts_[cell]};
  }

  // The half-plane of the edge shared with `neighbour` that contains `cell`.
  HalfPlane get_half_plane(Node cell, Node neighbour) const {
    if (neighbour < kBoundaryCount) return HalfPlane::inside(sites_[neighbour]);
    return {&objective_, &sites_[cell], &sites_[neighbour]};
  }

 private:
  class Triangulation;

  WeightTerms get_weight_terms_;
  ScaledObjective objective_;
  std::vector<Site> sites_;
  std::vector<std::size_t> starts_;
  std::vector<Node> neighbours_;
};

}  // namespace ftpl
