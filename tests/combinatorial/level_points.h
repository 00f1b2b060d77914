// Brute-force enumeration of the points of a box.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "combinatorial/cost_layout.h"

namespace ftpl {

// The points with the given numbers of levels that satisfy `is_member`, in lexicographic order.
inline std::vector<Solution> list_level_points(
    const std::vector<Level>& level_counts,
    const std::function<bool(const Solution&)>& is_member = [](const Solution&) { return true; }) {
  std::vector<Solution> points = {{}};
  for (const Level count : level_counts) {
    std::vector<Solution> longer;
    for (const Solution& point : points) {
      for (Level level = 0; level < count; ++level) longer.emplace_back(point).push_back(level);
    }
    points = std::move(longer);
  }
  std::erase_if(points, std::not_fn(is_member));
  return points;
}

}  // namespace ftpl
