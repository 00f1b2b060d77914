#include "oracle/geometry/envelope.h"

#include <doctest/doctest.h>

#include "oracle/geometry/line_thresholds.h"
#include "oracle/geometry/weighted_sites.h"
#include "small_problems.h"

namespace ftpl::testing {
namespace {

TEST_CASE("LowerEnvelope leaders and tied sets equal brute force in rationals") {
  std::size_t max_tie_size = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    INFO("seed ", seed);
    const std::size_t d = 1 + seed / 40;
    const std::size_t axis = seed % d;
    const SmallProblem small = make_degenerate_problem(seed, d, 25, "gaussian");
    const LowerEnvelope envelope(*small.oracles.after, axis,
                                 std::vector<Rational>(d, Rational(seed % 4, 3)));
    const auto find_expected_leaders = [&](const Rational& value) {
      return small.minimizers(1, envelope.get_sigma_at(value));
    };
    Rational previous(-1e100);
    for (std::size_t i = 0; i < envelope.breakpoints(); ++i) {
      const Rational breakpoint = envelope.breakpoint(i);
      const Interval approximate = envelope.approximate_breakpoint(i).interval();
      CHECK(
          (Rational(approximate.lower) <= breakpoint && breakpoint <= Rational(approximate.upper)));
      CHECK(previous < breakpoint);
      CHECK(find_expected_leaders((previous + breakpoint) / 2).front() == envelope.leaders()[i]);
      CHECK(find_expected_leaders(breakpoint) == envelope.tied(i));
      max_tie_size = std::max(max_tie_size, envelope.tied(i).size());
      previous = breakpoint;
    }
    CHECK(find_expected_leaders(Rational(1e100)).front() == envelope.leaders().back());
  }
  CHECK(max_tie_size > 4);
}

TEST_CASE("LineThresholds encloses the exact breakpoints of LowerEnvelope") {
  for (unsigned seed = 0; seed < 240; ++seed) {
    INFO("seed ", seed);
    const SmallProblem small = make_degenerate_problem(seed, 2, 60, "gaussian");
    std::set<double> distinct;
    for (const auto& point : small.points) distinct.insert(point[0]);
    const std::vector<double> values(distinct.begin(), distinct.end());
    const std::vector<double> sigma{0, 0.1 * seed - 7};
    LineThresholds::Line line;
    LineThresholds(*small.oracles.after, 0, values).find(sigma, line);
    const LowerEnvelope envelope(*small.oracles.after, 0, {sigma.begin(), sigma.end()});
    for (std::size_t v = 0, i = 0; v + 1 < values.size(); ++v) {
      if (values[v] >= envelope.position(i + 1)) ++i;
      CHECK(Rational(line.thresholds[v].lower) <= envelope.breakpoint(i));
      CHECK(Rational(line.thresholds[v].upper) >= envelope.breakpoint(i));
      if (seed % 6 == 1) CHECK(line.thresholds[v].width() < 1e-11);
    }
  }
}

TEST_CASE("PowerDiagram cells cover the window, and each point is the minimizer in its cell") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed ", seed);
    const SmallProblem small = make_degenerate_problem(seed, 2, 80, "gaussian");
    const PowerDiagram diagram(get_weighted_sites(*small.oracles.before), 0.5, {-4, 4});
    ExtendedFloat area = 0;
    for (auto cell = PowerDiagram::kBoundaryCount; cell < diagram.nodes(); ++cell) {
      std::vector<HalfPlane> sides;
      for (const auto neighbour : diagram.neighbours(cell))
        sides.push_back(diagram.get_half_plane(cell, neighbour));
      Polygon polygon;
      polygon.assign(sides);
      TriangleFan fan;
      polygon.triangulate_exactly(fan);
      for (std::size_t i = 0; i < fan.areas.size(); ++i) {
        area += fan.areas[i].value;
        CHECK(fan.areas[i].value >= 0);
        if (fan.areas[i].value < 1e-9) continue;
        std::vector<Rational> sigma;
        for (std::size_t k = 0; k < 2; ++k) {
          const ExtendedFloat z = (fan.vertices[0][k].value + fan.vertices[i + 1][k].value +
                                   fan.vertices[i + 2][k].value) /
                                  3;
          sigma.emplace_back(static_cast<double>(2 * z));
        }
        CHECK(small.minimizers(0, sigma) == std::vector{diagram.point(cell)});
      }
    }
    CHECK(std::abs(area - 64) < 1e-12);
  }
}

}  // namespace
}  // namespace ftpl::testing
