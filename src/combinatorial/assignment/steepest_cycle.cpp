#include "combinatorial/assignment/steepest_cycle.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "combinatorial/separable_costs.h"

namespace ftpl {
namespace {

// Howard's policy iteration. Node i < n is row i, and node n + j is column j.
class CyclePolicy {
 public:
  CyclePolicy(std::span<const double> costs, std::size_t n)
      : costs_(costs), n_(n), successors_(2 * n), potentials_(2 * n), walk_of_node_(2 * n) {
    for (std::size_t node = 0; node < 2 * n; ++node) successors_[node] = node < n ? n : 0;
  }

  // Returns the greatest arc weight after the change of potentials, which bounds every cycle mean.
  double improve(double tolerance) {
    double bound = -HUGE_VAL;
    for (std::size_t node = 0; node < 2 * n_; ++node) {
      const std::size_t first = node < n_ ? n_ : 0;
      double best = -HUGE_VAL;
      std::size_t best_next = first;
      for (std::size_t next = first; next < first + n_; ++next) {
        const double value = get_weight(node, next) + potentials_[next];
        if (value > best) best_next = next;
        best = std::max(best, value);
      }
      if (best - potentials_[node] > mean + tolerance) successors_[node] = best_next;
      bound = std::max(bound, best - potentials_[node]);
    }
    return bound;
  }

  // Keeps the best cycle, leads every node to it, and computes the potentials.
  void evaluate() {
    std::ranges::fill(walk_of_node_, kNoWalk);
    mean = -HUGE_VAL;
    std::vector<std::size_t> cycle_nodes;
    for (std::size_t start = 0; start < 2 * n_; ++start) {
      std::size_t node = start;
      for (; walk_of_node_[node] == kNoWalk; node = successors_[node]) walk_of_node_[node] = start;
      if (walk_of_node_[node] != start) continue;
      const std::size_t first = node;
      double sum = 0;
      double length = 0;
      do {
        sum += get_weight(node, successors_[node]);
        ++length;
        node = successors_[node];
      } while (node != first);
      cycle_nodes.push_back(first);
      if (sum / length <= mean) continue;
      mean = sum / length;
      root_ = first;
    }
    for (const std::size_t node : cycle_nodes) {
      if (node != root_)
        successors_[node] = (node < n_) == (root_ < n_) ? successors_[root_] : root_;
    }
    std::vector<bool> is_known(2 * n_);
    is_known[root_] = true;
    potentials_[root_] = 0;
    std::vector<std::size_t> path;
    for (std::size_t start = 0; start < 2 * n_; ++start) {
      for (std::size_t node = start; !is_known[node]; node = successors_[node])
        path.push_back(node);
      for (; !path.empty(); path.pop_back()) {
        const std::size_t node = path.back();
        potentials_[node] =
            get_weight(node, successors_[node]) - mean + potentials_[successors_[node]];
        is_known[node] = true;
      }
    }
  }

  // Two assignments that differ in the best cycle, or in any two rows if that is one entry.
  SteepestCycle get_assignments() const {
    Matching from(n_);
    std::iota(from.begin(), from.end(), 0U);
    const std::size_t first = root_ < n_ ? successors_[root_] : root_;
    std::vector<std::size_t> rows;
    for (std::size_t column = first; rows.empty() || column != first;
         column = successors_[rows.back()]) {
      rows.push_back(successors_[column]);
      std::swap(from[rows.back()], *std::ranges::find(from, column - n_));
    }
    if (rows.size() == 1) rows = {0, 1};
    Matching to = from;
    for (std::size_t i = 0; i < rows.size(); ++i) to[rows[i]] = from[rows[(i + 1) % rows.size()]];
    return {.from = std::move(from), .to = std::move(to)};
  }

  double bound_potentials() const { return bound_weight(potentials_, 0); }

  double mean = -HUGE_VAL;

 private:
  static constexpr std::size_t kNoWalk = SIZE_MAX;

  double get_weight(std::size_t from, std::size_t to) const {
    return from < n_ ? costs_[from * n_ + to - n_] : -costs_[to * n_ + from - n_];
  }

  std::span<const double> costs_;
  std::size_t n_;
  std::vector<std::size_t> successors_;
  std::vector<double> potentials_;
  std::vector<std::size_t> walk_of_node_;
  std::size_t root_ = 0;  // on the best cycle
};

}  // namespace

SteepestCycle find_steepest_cycle(std::span<const double> costs, std::size_t n) {
  const double max_cost = bound_weight(costs, 0);
  CyclePolicy policy(costs, n);
  double upper = HUGE_VAL;
  bool is_tight = false;
  if (max_cost < HUGE_VAL) policy.improve(0);
  for (std::size_t iteration = 0; max_cost < HUGE_VAL && !is_tight && iteration < 100 + 10 * n;
       ++iteration) {
    policy.evaluate();
    // The rounding error of an arc's weight after the change of potentials.
    const double error = 0x1p-51 * (max_cost + policy.bound_potentials());
    const double tolerance = 4 * static_cast<double>(n) * error;
    const double bound = policy.improve(tolerance);
    upper = std::min(upper, bound + error);
    is_tight = bound <= policy.mean + tolerance;
  }
  if (!is_tight && max_cost < HUGE_VAL) policy.evaluate();
  SteepestCycle cycle = policy.get_assignments();
  cycle.upper = std::max(upper, 0.0);
  cycle.is_tight = is_tight;
  return cycle;
}

}  // namespace ftpl
