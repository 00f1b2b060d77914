#include "oracle/ties/extreme_pair.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Dual-tree branch and bound over median splits of the two sets. It minimizes the cost, which is
// the distance for the nearest pair and its negative for the farthest.
class ExtremePairSearch {
 public:
  ExtremePairSearch(const Domain& domain, Measure norm, bool farthest)
      : domain_(domain), norm_(norm), farthest_(farthest), lengths_(domain.dimension()) {}

  PointPair find(std::span<const PointIndex> before, std::span<const PointIndex> after) {
    if (before.size() * after.size() <= kMaxExhaustivePairs) {
      search_exhaustively(before, after);
      return best_;
    }
    std::vector<PointIndex> from(before.begin(), before.end());
    std::vector<PointIndex> to(after.begin(), after.end());
    search({make_node(from), make_node(to)});
    return best_;
  }

 private:
  static constexpr std::size_t kMaxExhaustivePairs = 64;

  struct Node {
    std::span<PointIndex> points;
    std::vector<Interval> box;
  };
  using NodePair = std::array<Node, 2>;

  Node make_node(std::span<PointIndex> points) const {
    Node node{points, std::vector<Interval>(lengths_.size(), {HUGE_VAL, -HUGE_VAL})};
    for (std::size_t k = 0; k < lengths_.size(); ++k) {
      Interval& side = node.box[k];
      for (const PointIndex point : points) {
        side = {std::min(side.lower, domain_.at(point, k)),
                std::max(side.upper, domain_.at(point, k))};
      }
    }
    return node;
  }

  double compute_cost() const { return (farthest_ ? -1 : 1) * compute_step_norm(norm_, lengths_); }

  double bound_cost_below(const NodePair& nodes) {
    for (std::size_t k = 0; k < lengths_.size(); ++k) {
      const Interval a = nodes[0].box[k];
      const Interval b = nodes[1].box[k];
      lengths_[k] = farthest_ ? std::max(a.upper - b.lower, b.upper - a.lower)
                              : std::max({0.0, a.lower - b.upper, b.lower - a.upper});
    }
    return compute_cost();
  }

  void search_exhaustively(std::span<const PointIndex> before, std::span<const PointIndex> after) {
    for (const PointIndex from : before) {
      for (const PointIndex to : after) {
        for (std::size_t k = 0; k < lengths_.size(); ++k) {
          lengths_[k] = std::abs(domain_.at(from, k) - domain_.at(to, k));
        }
        const double pair_cost = compute_cost();
        if (pair_cost >= best_cost_) continue;
        best_cost_ = pair_cost;
        best_ = {from, to};
      }
    }
  }

  void search(const NodePair& nodes) {
    const auto& [from, to] = nodes;
    if (from.points.size() * to.points.size() <= kMaxExhaustivePairs)
      return search_exhaustively(from.points, to.points);
    Cancellation::check();
    const std::size_t side = from.points.size() < to.points.size() ? 1 : 0;
    const auto& [points, box] = nodes[side];
    const std::span<const double> values = domain_.coordinate(static_cast<std::size_t>(
        std::ranges::max_element(box, {}, &Interval::width) - box.begin()));
    const std::span<PointIndex> low = points.first(points.size() / 2);
    std::nth_element(points.begin(), low.end(), points.end(),
                     [&](PointIndex a, PointIndex b) { return values[a] < values[b]; });
    std::array<NodePair, 2> halves = {nodes, nodes};
    halves[0][side] = make_node(low);
    halves[1][side] = make_node(points.subspan(low.size()));
    const std::array bounds = {bound_cost_below(halves[0]), bound_cost_below(halves[1])};
    const std::size_t first = bounds[1] < bounds[0] ? 1 : 0;
    for (const std::size_t half : {first, 1 - first}) {
      if (bounds[half] < best_cost_) search(halves[half]);
    }
  }

  const Domain& domain_;
  Measure norm_;
  bool farthest_;
  std::vector<double> lengths_;
  PointPair best_;
  double best_cost_ = HUGE_VAL;
};

}  // namespace

PointPair find_extreme_pair(const Round& round, Measure measure, bool farthest,
                            std::span<const PointIndex> before, std::span<const PointIndex> after) {
  if (measure == Measure::kLoss) {
    const auto loss = [&](PointIndex point) { return (farthest ? -1 : 1) * round.loss[point]; };
    return {std::ranges::min(before, {}, loss), std::ranges::max(after, {}, loss)};
  }
  if (!farthest) {
    const auto shared = std::ranges::find_if(
        before, [&](PointIndex point) { return std::ranges::binary_search(after, point); });
    if (shared != before.end()) return {*shared, *shared};
  }
  const Measure norm = measure == Measure::kSwitch ? Measure::kL1 : measure;
  return ExtremePairSearch(*round.domain, norm, farthest).find(before, after);
}

}  // namespace ftpl
