// The power diagram is built as its dual, a regular triangulation, by Bowyer-Watson insertion. A
// triangle corresponds to a vertex where three cells meet. Each window boundary acts as a point at
// infinity, so the triangles cover the plane and a point whose cell lies outside the window is
// never inserted.
#include "geometry/power_diagram.h"

#include <algorithm>
#include <limits>
#include <random>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

using Node = PowerDiagram::Node;
constexpr Node kNoNode = std::numeric_limits<Node>::max();

// The 28-bit Morton code (Z-order) of a point in the sites' bounding box.
std::uint64_t compute_morton_code(const WeightedSites& sites, SiteIndex point) {
  std::uint64_t code = 0;
  for (std::size_t k = 0; k < 2; ++k) {
    const Interval ends = sites.box[k];
    if (ends.lower == ends.upper) continue;
    const ExtendedFloat low = ends.lower;
    std::uint64_t bits = static_cast<std::uint16_t>(
        static_cast<double>((sites.coordinates[k][point] - low) / (ends.upper - low)) * 16383);
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    code |= ((bits | bits << 1) & 0x55555555) << k;
  }
  return code;
}

// Biased randomized insertion order: random batches that grow eightfold keep the expected work low,
// and Morton order within a batch keeps point location short.
std::vector<std::uint64_t> make_insertion_keys(const WeightedSites& sites) {
  std::vector<std::uint64_t> keys;
  keys.reserve(sites.indices.size());
  std::minstd_rand random;
  for (const SiteIndex point : sites.indices) {
    std::uint64_t batch = 15;
    while (batch > 0 && random() % 8 == 0) --batch;
    keys.push_back(batch << 60 | compute_morton_code(sites, point) << 32 | point);
  }
  std::sort(keys.begin(), keys.end());
  return keys;
}

}  // namespace

class PowerDiagram::Triangulation {
 public:
  // Starts with the first point, whose cell is the whole window.
  explicit Triangulation(const PowerDiagram& diagram)
      : diagram_(diagram), incident_triangle_(diagram.nodes()) {
    triangles_.reserve(2 * static_cast<std::size_t>(diagram.nodes()) + 8);
    for (Node i = 0; i < kBoundaryCount; ++i) {
      triangles_.push_back({{kBoundaryCount, i, (i + 1) % kBoundaryCount},
                            {kNoNode, (i + 1) % kBoundaryCount, (i + 3) % kBoundaryCount}});
    }
  }

  void insert(Node node) {
    if (!find_conflict(node)) return;
    remove_conflicts(node);
    for (CavityEdge& edge : cavity_edges_) {
      edge.inner = allocate();
      triangles_[edge.inner] = {{node, edge.from, edge.to}, {edge.outer, kNoNode, kNoNode}};
      incident_triangle_[edge.from] = edge.inner;
      if (edge.outer == kNoNode) continue;
      Triangle& outer = triangles_[edge.outer];
      outer.adjacent[(outer.find_node_index(edge.from) + 1) % 3] = edge.inner;
    }
    for (const CavityEdge& edge : cavity_edges_) {
      triangles_[edge.inner].adjacent[1] = incident_triangle_[edge.to];
      triangles_[incident_triangle_[edge.to]].adjacent[2] = edge.inner;
    }
    current_ = cavity_edges_.back().inner;
  }

  // Removes the sites without a cell and writes the adjacency lists.
  void finish(PowerDiagram& diagram) {
    std::fill(incident_triangle_.begin(), incident_triangle_.end(), kNoNode);
    for (Node t = 0; t < triangles_.size(); ++t) {
      if (triangles_[t].removed) continue;
      for (const Node node : triangles_[t].nodes) incident_triangle_[node] = t;
    }
    std::vector<Node> new_indices{0, 1, 2, 3};
    new_indices.resize(incident_triangle_.size());
    Node node_count = kBoundaryCount;
    diagram.starts_.reserve(incident_triangle_.size() + 1);
    diagram.starts_.assign(kBoundaryCount + 1, 0);
    diagram.neighbours_.reserve(3 * triangles_.size());
    for (Node node = kBoundaryCount; node < incident_triangle_.size(); ++node) {
      if (incident_triangle_[node] == kNoNode) continue;
      diagram.sites_[node_count] = diagram.sites_[node];
      new_indices[node] = node_count++;
      Node t = incident_triangle_[node];
      do {
        const std::size_t following = (triangles_[t].find_node_index(node) + 1) % 3;
        diagram.neighbours_.push_back(triangles_[t].nodes[following]);
        t = triangles_[t].adjacent[following];
      } while (t != incident_triangle_[node]);
      diagram.starts_.push_back(diagram.neighbours_.size());
    }
    diagram.sites_.resize(node_count);
    for (Node& neighbour : diagram.neighbours_) neighbour = new_indices[neighbour];
  }

 private:
  struct Triangle {
    std::array<Node, 3> nodes;     // anticlockwise; nodes[0] is not a boundary
    std::array<Node, 3> adjacent;  // the triangle opposite each node
    bool removed = false;

    std::size_t find_node_index(Node node) const {
      return nodes[0] == node ? 0 : nodes[1] == node ? 1 : 2;
    }
  };

  // An edge of the cavity's boundary, with the triangles outside and inside it.
  struct CavityEdge {
    Node from, to, outer, inner;
  };

  // The conflict test: whether `node` has a strictly lower objective than the triangle's points at
  // their common vertex.
  bool is_in_conflict(Node node, const Triangle& triangle) const {
    const auto [apex, left, right] = triangle.nodes;
    const HalfPlane f = diagram_.get_half_plane(apex, left);
    const HalfPlane g = diagram_.get_half_plane(apex, right);
    const HalfPlane h = diagram_.get_half_plane(apex, node);
    const int sign =
        classify_side_filtered(intersect_lines<double>(f, g), get_line_coefficients<double>(h));
    return (sign != 0 ? sign : classify_side_exactly(f, g, h)) > 0;
  }

  // Positive if `node` lies left of the edge. Returns std::nullopt if rounding leaves the sign
  // undecided.
  std::optional<int> compute_orientation(Node node, Node from, Node to) const {
    const Site& origin = diagram_.sites_[node];
    const auto get_direction = [&](Node other) -> std::array<ExtendedFloat, 2> {
      const Site& site = diagram_.sites_[other];
      if (other < kBoundaryCount) return {site.x, site.y};
      return {static_cast<ExtendedFloat>(site.x) - origin.x,
              static_cast<ExtendedFloat>(site.y) - origin.y};
    };
    const auto [a, b] = get_direction(from);
    const auto [c, d] = get_direction(to);
    return Ball{a * d - b * c, (std::abs(a * d) + std::abs(b * c)) * (4 * kExtendedEpsilon)}.sign();
  }

  // Locates `node` by a visibility walk. If it does not conflict with the triangle that contains
  // it, it conflicts with none.
  bool find_conflict(Node node) {
    for (bool use_exact = false;;) {
      const Triangle& triangle = triangles_[current_];
      // A random edge order prevents cycles among coincident vertices.
      const std::size_t start = random_();
      bool is_undecided = false;
      bool moved = false;
      for (std::size_t i = start; i < start + 3 && !moved; ++i) {
        const Node from = triangle.nodes[(i + 1) % 3];
        const Node to = triangle.nodes[(i + 2) % 3];
        std::optional<int> sign = compute_orientation(node, from, to);
        if (!sign && use_exact) {
          sign = compute_exact_orientation(diagram_.get_half_plane(node, from),
                                           diagram_.get_half_plane(node, to));
        }
        is_undecided = is_undecided || !sign;
        moved = sign.value_or(0) < 0;
        if (moved) current_ = triangle.adjacent[i % 3];
      }
      if (moved) continue;
      if (is_in_conflict(node, triangle)) return true;
      if (!is_undecided) return false;
      use_exact = true;
    }
  }

  // Removes every triangle in conflict with `node` and lists the boundary edges of the cavity.
  void remove_conflicts(Node node) {
    cavity_edges_.clear();
    std::size_t next = free_triangles_.size();
    free_triangles_.push_back(current_);
    triangles_[current_].removed = true;
    for (; next < free_triangles_.size(); ++next) {
      const Triangle& triangle = triangles_[free_triangles_[next]];
      for (std::size_t i = 0; i < 3; ++i) {
        const Node outer = triangle.adjacent[i];
        if (outer != kNoNode && triangles_[outer].removed) continue;
        if (outer != kNoNode && is_in_conflict(node, triangles_[outer])) {
          triangles_[outer].removed = true;
          free_triangles_.push_back(outer);
        } else {
          cavity_edges_.push_back(
              {triangle.nodes[(i + 1) % 3], triangle.nodes[(i + 2) % 3], outer, kNoNode});
        }
      }
    }
  }

  Node allocate() {
    if (free_triangles_.empty()) {
      triangles_.emplace_back();
      return static_cast<Node>(triangles_.size() - 1);
    }
    const Node reused = free_triangles_.back();
    free_triangles_.pop_back();
    return reused;
  }

  const PowerDiagram& diagram_;
  std::vector<Triangle> triangles_;
  std::vector<Node> free_triangles_;
  std::vector<CavityEdge> cavity_edges_;
  std::vector<Node> incident_triangle_;  // one incident triangle per node
  Node current_ = 0;
  std::minstd_rand random_;
};

PowerDiagram::PowerDiagram(const WeightedSites& sites, double rate, Interval window)
    : get_weight_terms_(sites.get_weight_terms), objective_{&get_weight_terms_, rate} {
  sites_.reserve(kBoundaryCount + sites.indices.size());
  sites_ = {Site::make_boundary(1, 0, window.upper), Site::make_boundary(0, 1, window.upper),
            Site::make_boundary(-1, 0, -window.lower), Site::make_boundary(0, -1, -window.lower)};
  for (const std::uint64_t key : make_insertion_keys(sites)) {
    const auto point = static_cast<SiteIndex>(key);
    sites_.push_back({sites.coordinates[0][point],
                      sites.coordinates[1][point],
                      {sites.rounded_weights[point], get_weight_terms_(point)},
                      point});
  }
  Triangulation triangulation(*this);
  Phase phase("building the power diagram");
  for (Node node = kBoundaryCount + 1; node < nodes(); ++node) {
    phase.set_progress(node, nodes());
    Cancellation::check();
    triangulation.insert(node);
  }
  triangulation.finish(*this);
}

}  // namespace ftpl
