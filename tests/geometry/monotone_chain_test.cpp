#include "geometry/monotone_chain.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "geometry/segment_overlay.h"

namespace ftpl::testing {
namespace {

TEST_CASE("compute_lower_hull keeps exactly the points strictly below every chord") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    std::vector<double> x;
    std::vector<double> y;
    for (std::size_t i = 0; i <= seed % 12; ++i) {
      x.push_back((i == 0 ? 0 : x.back()) + 1 + static_cast<double>(random() % 2));
      y.push_back(i > 0 && random() % 5 == 0 ? HUGE_VAL : static_cast<double>(random() % 6));
    }
    std::vector<std::size_t> expected;
    for (std::size_t i = 0; i < x.size(); ++i) {
      bool is_vertex = y[i] < HUGE_VAL;
      for (std::size_t a = 0; a < i; ++a) {
        for (std::size_t b = i + 1; b < x.size(); ++b) {
          is_vertex &= y[i] * (x[b] - x[a]) < y[a] * (x[b] - x[i]) + y[b] * (x[i] - x[a]);
        }
      }
      if (is_vertex) expected.push_back(i);
    }
    MonotoneChain<std::size_t> hull;
    compute_lower_hull(x, y, hull);
    REQUIRE(std::ranges::equal(hull.lines(), expected));
    for (std::size_t i = 1; i < expected.size(); ++i) {
      const std::size_t from = expected[i - 1];
      CHECK(hull.starts()[i] == (y[expected[i]] - y[from]) / (x[expected[i]] - x[from]));
    }
  }
}

TEST_CASE("for_each_overlap visits each overlap once, also where both segments end together") {
  const std::vector<int> ends = {2, 5, 9};
  const std::vector<int> other_ends = {1, 5, 6, 9};
  std::vector<std::vector<int>> overlaps;
  for_each_overlap(
      {0, ends.size()}, {0, other_ends.size()}, 0,
      [&](std::size_t i, std::size_t j, int /*from*/) {
        return get_earlier_end(ends[i], other_ends[j]);
      },
      [&](std::size_t i, std::size_t j, int from, int to) {
        overlaps.push_back({static_cast<int>(i), static_cast<int>(j), from, to});
      });
  const std::vector<std::vector<int>> expected = {
      {0, 0, 0, 1}, {0, 1, 1, 2}, {1, 1, 2, 5}, {2, 2, 5, 6}, {2, 3, 6, 9}};
  CHECK(overlaps == expected);
}

}  // namespace
}  // namespace ftpl::testing
