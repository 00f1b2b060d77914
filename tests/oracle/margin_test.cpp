// Ties that pruning retains only because of its rounding-error margins.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "oracle/enumerated/dominance.h"
#include "oracle/enumerated/oracle.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

// A node's bound is tight where the loss is affine, and its rounding error grows with the slope.
TEST_CASE("every box corner minimizes a steep concave piecewise-linear loss") {
  std::mt19937_64 random(3);
  std::uniform_real_distribution<double> uniform(0.1, 1);
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const std::size_t d = 1 + trial % 4;
    const std::size_t side = std::array{600, 40, 12, 8}.at(d - 1);
    std::vector<std::vector<double>> axes(d, std::vector<double>(side));
    for (std::vector<double>& axis : axes) {
      const double spacing = uniform(random);
      for (std::size_t i = 0; i < side; ++i) axis[i] = spacing * static_cast<double>(i);
    }
    const auto domain = std::make_shared<Domain>(Domain::grid(axes));
    std::vector<double> loss(domain->size());
    for (std::size_t k = 0; k < d; ++k) {
      const double slope = 1e3 * uniform(random);
      for (PointIndex p = 0; p < loss.size(); ++p) {
        loss[p] += slope * std::min(domain->at(p, k), axes[k].back() - domain->at(p, k));
      }
    }
    const auto sums = std::make_shared<ExactSums>(loss.size());
    sums->add(loss);
    const Oracle oracle(domain, sums, NoiseRegion::kEverywhere);
    CHECK(oracle.minimizers(std::vector(d, 0.0)).size() == 1U << d);
  }
}

TEST_CASE("subnormal losses tie exactly like integers") {
  constexpr double kUnit = std::numeric_limits<double>::denorm_min();
  const auto domain = std::make_shared<Domain>(Domain::grid({{0, 1}}));
  for (const double spread : {0.0, 1e-307, 1e-300, 1.0}) {
    for (int units = 1; units < 9; ++units) {
      const auto sums = std::make_shared<ExactSums>(2);
      sums->add(std::vector{0.0, units * kUnit});
      const Oracle oracle(domain, sums, NoiseRegion::kEverywhere, false, {spread, spread});
      CHECK(oracle.minimizers(std::vector{(units - 1) * kUnit}) == std::vector<PointIndex>{0});
      CHECK(oracle.minimizers(std::vector{units * kUnit}) == std::vector<PointIndex>{0, 1});
      CHECK(oracle.minimizers(std::vector{(units + 1) * kUnit}) == std::vector<PointIndex>{1});
    }
  }
}

TEST_CASE("DominanceFilter retains a point that ties under a one-ulp change of loss") {
  const Domain domain = Domain::grid({{0, 1}});
  const std::vector<double> loss = {std::nextafter(1e6, HUGE_VAL), 1e6};
  const ScaledLosses losses{{loss, loss}};
  const std::vector<Interval> box = {{0, 1}};
  for_each_simd_target([&] {
    DominanceFilter filter(domain, losses, {0, 1});
    filter.prune_by_neighbours(0, box[0]);
    filter.prune(box, 1);
    CHECK(filter.points().size() == 2);
  });
}

// At sigma = (1, 1) the points tie. The gain's two terms cancel, so the losses give it no margin.
TEST_CASE("DominanceFilter retains a point that ties in a box one ulp wider") {
  const Domain domain(Matrix{2, 2, {1, 0, 0, 1}});
  const std::vector<double> loss = {0, 0};
  const ScaledLosses losses{{loss, loss}};
  const std::vector<Interval> box = {{0, std::nextafter(1.0, 0)}, {1, 2}};
  for_each_simd_target([&] {
    DominanceFilter filter(domain, losses, {0, 1});
    filter.prune(box, 1);
    CHECK(filter.points().size() == 2);
  });
}

}  // namespace
}  // namespace ftpl
