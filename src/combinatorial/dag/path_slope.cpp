// Cost difference and distance both add over the segments where two paths diverge, so the greatest
// slope is that of two subpaths P and Q with the same ends:
//
//   max (cost(P) - cost(Q)) / (length(P) + length(Q)).
//
// They need not be disjoint, since a shared edge only lowers this ratio. Dinkelbach's method finds
// it: a pair is steeper than s if the gain of P under cost - s * length and that of Q under
// -cost - s * length have a positive sum, and each gain is maximized by a longest path.
#include "combinatorial/dag/path_slope.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "combinatorial/min_plus/block_solver.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class PathSlopeSearch {
 public:
  PathSlopeSearch(const LayeredGraph& graph, std::span<const double> costs,
                  std::span<const double> steps)
      : graph_(graph), steps_(steps), costs_(graph.edge_count), nodes_(graph.first_arcs.size()) {
    center_costs(costs);
  }

  // Returns false if the work limit ends the search.
  bool find_steepest_pair() {
    constexpr std::size_t kMaxVisits = 200'000'000;
    update_future_gains();
    for (std::size_t start = 0; start < graph_.get_target(); ++start) {
      if (graph_.get_arcs(start).size() < 2) continue;
      if (steepest_[0].empty()) select_first_pair(start);
      while (improve_from(start)) update_future_gains();
      Cancellation::check();
      if (visit_count_ > kMaxVisits) return false;
    }
    return true;
  }

  double get_slope() const { return slope_; }

  // An upper bound on the slope of every pair, up to rounding.
  double find_steepest_edge() const {
    double slope = 0;
    for (const PathArc& arc : graph_.arcs) {
      slope = std::max(slope, std::abs(costs_[arc.edge]) / steps_[arc.edge]);
    }
    return slope;
  }

  // Extends side 0 (P) or 1 (Q) of the steepest pair to the source and the target.
  Solution get_path(std::size_t side) const {
    Solution path(graph_.edge_count, 0);
    std::size_t node = steepest_start_;
    for (; node != 0; node = nodes_[node].any_entry.tail) path[nodes_[node].any_entry.edge] = 1;
    for (const std::uint32_t edge : steepest_[side]) path[edge] = 1;
    for (node = steepest_end_; node != graph_.get_target(); node = graph_.get_arcs(node)[0].head) {
      path[graph_.get_arcs(node)[0].edge] = 1;
    }
    return path;
  }

 private:
  static constexpr std::array kSigns = {1.0, -1.0};

  struct Entry {
    std::uint32_t edge = 0;
    std::uint32_t tail = 0;
  };

  struct Node {
    Entry any_entry{};
    // By side: the greatest gain from the start, its last edge, and the greatest gain from here on.
    std::array<double, 2> gains = {-HUGE_VAL, -HUGE_VAL};
    std::array<Entry, 2> entries{};
    std::array<double, 2> future_gains{};
  };

  // Adds node potentials, which change no difference between paths, so that the costs into each
  // node are centered on 0. Gains then decline along most paths, which lets the search prune them.
  void center_costs(std::span<const double> costs) {
    std::vector<double> lowest(nodes_.size(), HUGE_VAL);
    std::vector<double> highest(nodes_.size(), -HUGE_VAL);
    lowest[0] = highest[0] = 0;
    const auto get_potential = [&](std::size_t node) { return (lowest[node] + highest[node]) / 2; };
    for (std::uint32_t node = 0; node < graph_.get_target(); ++node) {
      for (const auto [edge, head] : graph_.get_arcs(node)) {
        costs_[edge] = get_potential(node) + costs[edge];
        lowest[head] = std::min(lowest[head], costs_[edge]);
        highest[head] = std::max(highest[head], costs_[edge]);
        nodes_[head].any_entry = {edge, node};
      }
    }
    for (const auto [edge, head] : graph_.arcs) costs_[edge] -= get_potential(head);
  }

  double get_gain(std::size_t side, std::size_t edge) const {
    return kSigns[side] * costs_[edge] - slope_ * steps_[edge];
  }

  void update_future_gains() {
    visit_count_ += graph_.arcs.size();
    for (std::size_t node = graph_.get_target(); node-- > 0;) {
      std::array<double, 2> gains{};
      for (const auto [edge, head] : graph_.get_arcs(node)) {
        for (std::size_t side = 0; side < 2; ++side) {
          gains[side] =
              std::max(gains[side], get_gain(side, edge) + nodes_[head].future_gains[side]);
        }
      }
      nodes_[node].future_gains = gains;
    }
  }

  // Selects two distinct subpaths, in case all slopes are 0.
  void select_first_pair(std::size_t start) {
    steepest_start_ = start;
    steepest_end_ = graph_.get_target();
    for (std::size_t side = 0; side < 2; ++side) {
      for (PathArc arc = graph_.get_arcs(start)[side];; arc = graph_.get_arcs(arc.head)[0]) {
        steepest_[side].push_back(arc.edge);
        if (arc.head == steepest_end_) break;
      }
    }
  }

  // One iteration of Dinkelbach's method over the pairs from `start`. Returns whether it found a
  // steeper pair.
  bool improve_from(std::size_t start) {
    nodes_[start].gains = {0, 0};
    std::size_t last_reached = start;
    std::size_t best_end = start;
    double best_gain = 0;
    for (auto node = static_cast<std::uint32_t>(start); node <= last_reached; ++node) {
      const std::array gains = std::exchange(nodes_[node].gains, {-HUGE_VAL, -HUGE_VAL});
      if (gains[0] + gains[1] > best_gain) {
        best_gain = gains[0] + gains[1];
        best_end = node;
      }
      for (std::size_t side = 0; side < 2 && node != graph_.get_target(); ++side) {
        const double gain_bound =
            gains[side] + nodes_[node].future_gains[side] + nodes_[start].future_gains[1 - side];
        if (gain_bound <= 0) continue;
        visit_count_ += graph_.get_arcs(node).size();
        for (const auto [edge, head] : graph_.get_arcs(node)) {
          const double gain = gains[side] + get_gain(side, edge);
          if (gain <= nodes_[head].gains[side]) continue;
          nodes_[head].gains[side] = gain;
          nodes_[head].entries[side] = {edge, node};
          last_reached = std::max<std::size_t>(last_reached, head);
        }
      }
    }
    visit_count_ += last_reached - start;
    return best_end != start && accept_if_steeper(start, best_end);
  }

  bool accept_if_steeper(std::size_t start, std::size_t end) {
    std::array<std::vector<std::uint32_t>, 2> pair;
    double difference = 0;
    double distance = 0;
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t node = end; node != start; node = nodes_[node].entries[side].tail) {
        const std::uint32_t edge = nodes_[node].entries[side].edge;
        pair[side].push_back(edge);
        difference += kSigns[side] * costs_[edge];
        distance += steps_[edge];
      }
    }
    if (difference / distance <= slope_ || pair[0] == pair[1]) return false;
    slope_ = difference / distance;
    steepest_ = std::move(pair);
    steepest_start_ = start;
    steepest_end_ = end;
    return true;
  }

  const LayeredGraph& graph_;
  std::span<const double> steps_;
  std::vector<double> costs_;  // centered
  std::vector<Node> nodes_;
  std::size_t visit_count_ = 0;
  double slope_ = 0;
  std::array<std::vector<std::uint32_t>, 2> steepest_;  // the edges of P and Q
  std::size_t steepest_start_ = 0;
  std::size_t steepest_end_ = 0;
};

}  // namespace

SlopeBound bound_path_slope(const LayeredGraph& graph, std::span<const double> costs,
                            std::span<const double> steps) {
  // Potentials are at most the magnitude M of a path, so centering changes each cost by at most
  // 3 M 2^-53. A gain takes up to 3 roundings per edge, of values up to those below.
  const double magnitude = find_path_magnitude(graph, costs);
  const auto length = static_cast<double>(graph.get_max_path_length());
  const bool may_overflow = !std::isfinite(magnitude * length * length * 64);
  const std::vector<double> zero_costs(may_overflow ? graph.edge_count : 0, 0);
  PathSlopeSearch search(graph, may_overflow ? zero_costs : costs, steps);
  const bool is_complete = search.find_steepest_pair();
  SlopeBound bound{search.get_path(0), search.get_path(1), HUGE_VAL, is_complete && !may_overflow};
  if (may_overflow) return bound;
  if (bound.from == bound.to) return {bound.from, bound.to, 0, true};

  const auto [min_step, max_step] = std::ranges::minmax(steps);
  const double edge_slope = search.find_steepest_edge();
  const double max_gain = 2 * edge_slope * max_step * length;
  const double error = ErrorScale{8 * length * (magnitude + 2 * max_gain)}.bound_error(0);
  bound.upper = (is_complete ? search.get_slope() : edge_slope) + error / min_step;
  return bound;
}

}  // namespace ftpl
