// The points of a structured domain, and the layout of the cost vectors that score them.
//
// Coordinate k of a point takes one of a few evenly spaced values, and is stored as the zero-based
// index of that value: its level. A cost vector `costs` gives the point `levels` the cost
//
//   sum over k of costs[k] * levels[k]  +  costs[d]  +  sum over factors f of
//   costs[f.get_index(levels)]
//
// so it holds d slopes, a constant, and then the table of each factor. Cost vectors with one layout
// add entry by entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftpl {

using Level = std::uint32_t;
using Solution = std::vector<Level>;  // one level per coordinate

struct LevelRange {
  Level lowest = 0;
  Level highest = 0;

  bool operator==(const LevelRange&) const = default;
};

// A tabulated function of a few coordinates. The last coordinate of the scope varies fastest.
struct CostFactor {
  std::vector<std::size_t> scope;   // strictly increasing
  std::vector<Level> level_counts;  // of each coordinate in `scope`
  std::size_t offset = 0;           // of the table in the cost vector
  std::size_t size = 0;             // the product of `level_counts`

  // The index in the cost vector of the entry that applies to `levels`.
  std::size_t get_index(std::span<const Level> levels) const {
    std::size_t index = 0;
    for (std::size_t i = 0; i < scope.size(); ++i)
      index = index * level_counts[i] + levels[scope[i]];
    return offset + index;
  }
};

class CostLayout {
 public:
  // A layout without factors, for linear costs.
  explicit CostLayout(std::size_t dimension) : dimension_(dimension), size_(dimension + 1) {}

  // Appends a factor and returns its index. The caller must bound the size of its table.
  std::size_t add_factor(std::vector<std::size_t> scope, std::vector<Level> level_counts) {
    std::size_t table_size = 1;
    for (const Level count : level_counts) table_size *= count;
    factors_.push_back({std::move(scope), std::move(level_counts), size_, table_size});
    size_ += table_size;
    return factors_.size() - 1;
  }

  std::size_t dimension() const { return dimension_; }
  std::size_t size() const { return size_; }  // of a cost vector
  std::size_t get_constant_index() const { return dimension_; }
  std::span<const CostFactor> factors() const { return factors_; }

  template <typename Number>
  Number compute_cost(std::span<const Number> costs, std::span<const Level> levels) const {
    Number cost = costs[dimension_];
    for (std::size_t k = 0; k < dimension_; ++k) {
      if (levels[k] != 0) cost = cost + costs[k] * Number(static_cast<double>(levels[k]));
    }
    for (const CostFactor& factor : factors_) cost = cost + costs[factor.get_index(levels)];
    return cost;
  }

 private:
  std::size_t dimension_;
  std::size_t size_;
  std::vector<CostFactor> factors_;
};

}  // namespace ftpl
