#include "geometry/power_diagram.h"

#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "geometry/overlay.h"

namespace ftpl::testing {
namespace {

TEST_CASE("the overlay of two power diagrams of a square's corners has the expected areas") {
  const std::vector<SiteIndex> indices = {0, 1, 2, 3};
  const std::vector<double> x = {0, 1, 0, 1};
  const std::vector<double> y = {0, 0, 1, 1};
  const auto make_sites = [&](const std::vector<double>& weights) {
    return WeightedSites{indices, {x, y}, {{{0, 1}, {0, 1}}}, weights, [&weights](SiteIndex site) {
                           return std::vector{weights[site]};
                         }};
  };
  // The cells are the quadrants around (1, 2), and then around (2, 2).
  const std::vector<double> weights_before = {0, 1, 2, 3};
  const std::vector<double> weights_after = {0, 4, 4, 8};
  const PowerDiagram before(make_sites(weights_before), 1, {0, 5});
  const PowerDiagram after(make_sites(weights_after), 0.5, {0, 5});
  using Areas = std::map<std::pair<SiteIndex, SiteIndex>, long>;
  Areas areas;
  DiagramOverlay overlay(before, after);
  for (auto cell = PowerDiagram::kBoundaryCount; cell < before.nodes(); ++cell) {
    overlay.cut(cell, PowerDiagram::kBoundaryCount, [&](SiteIndex site, const Polygon& piece) {
      TriangleFan fan;
      piece.triangulate_exactly(fan);
      ExtendedFloat area = 0;
      for (const Ball& triangle : fan.areas) area += triangle.value;
      if (area > 0) areas[{before.point(cell), site}] += std::lround(1000 * area);
    });
  }
  const Areas expected = {{{0, 0}, 2000}, {{1, 0}, 2000}, {{1, 1}, 6000},
                          {{2, 2}, 3000}, {{3, 2}, 3000}, {{3, 3}, 9000}};
  CHECK(areas == expected);
}

}  // namespace
}  // namespace ftpl::testing
