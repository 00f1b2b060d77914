#include "model/constants/repeated_lipschitz.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "model/constants/pair_search.h"
#include "model/constants/tile_tree.h"
#include "model/domain/subset_family.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// In low dimension, nearest-neighbour distances exclude no point. In high dimension, each search
// without them visits all pairs.
bool should_precompute_distances(const Domain& domain, std::size_t loss_count) {
  const std::size_t d = domain.dimension();
  return loss_count >= 16 && d >= 8 && (d >= 24 || domain.size() <= 50 * loss_count) &&
         domain.axes().empty() && !SubsetFamily::detect(domain);
}

std::vector<double> bound_nearest_neighbour_distances(const Domain& domain) {
  constexpr std::size_t kBatchSize = 16;
  constexpr double kRoundingSafetyFactor = 1 - 1e-9;
  const std::size_t d = domain.dimension();
  std::vector<double> min_distances(domain.size(), HUGE_VAL);
  Phase phase("finding nearest neighbours", domain.size());
  parallel_for_chunks(domain.size(), kBatchSize, [&](std::size_t first, std::size_t count) {
    std::vector<std::array<double, kBatchSize>> batch_coordinates(d);
    for (std::size_t k = 0; k < d; ++k) {
      std::copy_n(&domain.coordinate(k)[first], count, batch_coordinates[k].begin());
    }
    for (std::size_t other = 0; other < domain.size(); ++other) {
      std::array<double, kBatchSize> distances{};
      for (std::size_t k = 0; k < d; ++k) {
        const double at = domain.at(other, k);
#pragma omp simd
        for (std::size_t i = 0; i < kBatchSize; ++i)
          distances[i] += std::abs(batch_coordinates[k][i] - at);
      }
      for (std::size_t i = 0; i < count; ++i) {
        double& minimum = min_distances[first + i];
        if (first + i != other) minimum = std::min(minimum, kRoundingSafetyFactor * distances[i]);
      }
    }
    phase.advance(count);
  });
  return min_distances;
}

}  // namespace

RepeatedLipschitz::RepeatedLipschitz(const Domain& domain, std::size_t loss_count)
    : domain_(domain) {
  if (should_precompute_distances(domain, loss_count))
    nearest_neighbour_distances_ = bound_nearest_neighbour_distances(domain);
}

Interval RepeatedLipschitz::of(std::span<const double> loss) const {
  const auto search_all_points = [&] { return lipschitz(domain_, loss, Norm::kL1).constant; };
  if (nearest_neighbour_distances_.empty()) return search_all_points();
  const auto [minimum, maximum] = std::ranges::minmax_element(loss);
  if (*minimum == *maximum || std::max(-*minimum, *maximum) >= 0x1p1022) return search_all_points();
  const PairMetric measure{&domain_, loss, Norm::kL1};

  // A point can belong to a pair as steep as `extremes` only if its maximum loss difference over
  // its nearest-neighbour distance is at least `slope`.
  const PointPair extremes{static_cast<PointIndex>(minimum - loss.begin()),
                           static_cast<PointIndex>(maximum - loss.begin())};
  const double slope = MaxPairTracker(measure, extremes).value().lower;
  std::vector<PointIndex> candidates;
  for (PointIndex point = 0; point < loss.size(); ++point) {
    const double max_difference = std::max(*maximum - loss[point], loss[point] - *minimum);
    if (max_difference + DBL_MIN >= slope * (nearest_neighbour_distances_[point] - DBL_MIN))
      candidates.push_back(point);
  }
  if (2 * candidates.size() > loss.size()) return search_all_points();
  return find_max_score_pair(measure, TileTree::sort_into_tiles(domain_, std::move(candidates)),
                             extremes)
      .value;
}

}  // namespace ftpl
