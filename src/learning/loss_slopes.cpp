#include "learning/loss_slopes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "model/constants/best_pair.h"
#include "model/domain/subset_family.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Far exceeds the relative rounding error of a slope in doubles.
constexpr double kSlopeFilterFactor = 1 - 1e-9;

bool is_moderate_value(double value) { return value > 1e-100 && value < 1e100; }

struct SteepPair {
  std::size_t row = 0;
  PointPair pair;
  double slope = 0;
};

class SlopeBatch {
 public:
  SlopeBatch(const Domain& domain, const Matrix& losses)
      : domain_(domain),
        losses_(losses),
        width_((losses.rows + 15) / 16 * 16),
        levels_(domain.size() * width_) {}

  std::optional<std::vector<Interval>> compute_constants() {
    if (!start_from_extremes()) return std::nullopt;
    for (std::size_t first = 0, end = 1; first < domain_.size(); first = end, end *= 4) {
      if (!run_stage(first, std::min(end, domain_.size()))) return std::nullopt;
    }
    std::vector<Interval> constants(losses_.rows);
    for (std::size_t row = 0; row < losses_.rows; ++row) {
      if (const auto& tracker = trackers_[row]) constants[row] = tracker->value();
    }
    return constants;
  }

 private:
  bool start_from_extremes() {
    for (std::size_t row = 0; row < losses_.rows; ++row) {
      const std::span<const double> loss = losses_.row(row);
      const auto [minimum, maximum] = std::ranges::minmax_element(loss);
      const PointPair pair{static_cast<PointIndex>(minimum - loss.begin()),
                           static_cast<PointIndex>(maximum - loss.begin())};
      hulls_.push_back({*minimum, *maximum});
      trackers_.emplace_back();
      slopes_.push_back(HUGE_VAL);
      if (*minimum == *maximum) continue;
      double distance = 0;
      for (std::size_t k = 0; k < domain_.dimension(); ++k)
        distance += std::abs(domain_.at(pair.from, k) - domain_.at(pair.to, k));
      slopes_.back() = (*maximum - *minimum) / distance;
      if (!is_moderate_value(distance) || !is_moderate_value(slopes_.back())) return false;
      trackers_.back().emplace(PairMetric{&domain_, loss, Norm::kL1}, pair);
    }
    return true;
  }

  // A constant loss has an infinite slope here, so its levels are 0.
  void quantize_losses() {
    double max_distance = 1e-200;
    for (std::size_t row = 0; row < losses_.rows; ++row)
      max_distance = std::max(max_distance, (hulls_[row].upper - hulls_[row].lower) / slopes_[row]);
    levels_per_distance_ = 255 / max_distance;
    parallel_for_chunks(domain_.size(), 128, [&](std::size_t first, std::size_t count) {
      for (std::size_t row = 0; row < losses_.rows; ++row) {
        const double factor = levels_per_distance_ / slopes_[row];
        const double minimum = hulls_[row].lower;
        const double* loss = losses_.row(row).data();
        std::uint8_t* levels = &levels_[row];
        for (std::size_t point = first, width = width_; point < first + count; ++point)
          levels[point * width] = static_cast<std::uint8_t>((loss[point] - minimum) * factor);
      }
    });
  }

  // Searches the pairs whose first point is in [first, end). Returns false if the search must stop.
  bool run_stage(std::size_t first, std::size_t end) {
    constexpr std::size_t kChunkSize = 32;
    quantize_losses();
    std::vector<std::vector<SteepPair>> found((end - first + kChunkSize - 1) / kChunkSize);
    parallel_for_chunks(end - first, kChunkSize, [&](std::size_t offset, std::size_t count) {
      std::vector<double> slopes = slopes_;
      std::vector<SteepPair>& pairs = found[offset / kChunkSize];
      for (std::size_t i = 0; i < count && pairs.size() <= get_max_pair_count(); ++i)
        find_steep_pairs(first + offset + i, slopes, pairs);
    });
    std::size_t comparison_count = 0;
    for (const std::vector<SteepPair>& pairs : found) {
      if (pairs.size() > get_max_pair_count()) return false;
      for (const auto& [row, pair, slope] : pairs) {
        auto& tracker = trackers_[row];
        if (!tracker || slope < kSlopeFilterFactor * slopes_[row]) continue;
        if (!is_moderate_value(slope) || ++comparison_count > get_max_pair_count()) return false;
        tracker->update_if_greater(pair);
        slopes_[row] = std::max(slopes_[row], slope);
      }
    }
    return true;
  }

  std::size_t get_max_pair_count() const { return 32 * losses_.rows; }

  // Appends the pairs of `from` and a later point that are about as steep as `slopes`, and raises
  // those.
  void find_steep_pairs(std::size_t from, std::vector<double>& slopes,
                        std::vector<SteepPair>& pairs) const {
    const std::size_t count = domain_.size() - from;
    std::vector<double> distances(count);
    for (std::size_t k = 0; k < domain_.dimension(); ++k) {
      const double* values = &domain_.coordinate(k)[from];
      const double origin = values[0];
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) distances[i] += std::abs(values[i] - origin);
    }
    const std::size_t width = width_;
    const std::uint8_t* own = &levels_[from * width];
    for (std::size_t i = 1; i < count; ++i) {
      // Quantization changes a difference by less than one level.
      const double min_difference = distances[i] * levels_per_distance_ - 1.01;
      if (min_difference > 255) continue;
      const std::uint8_t* other = own + i * width;
      const auto get_difference = [own, other](std::size_t row) {
        const std::uint8_t a = own[row];
        const std::uint8_t b = other[row];
        return static_cast<std::uint8_t>((a > b ? a : b) - (a < b ? a : b));
      };
      std::uint8_t max_difference = 0;
#pragma omp simd reduction(max : max_difference)
      for (std::size_t row = 0; row < width; ++row) {
        const std::uint8_t difference = get_difference(row);
        max_difference = difference > max_difference ? difference : max_difference;
      }
      if (max_difference < min_difference) continue;
      for (std::size_t row = 0; row < losses_.rows; ++row) {
        if (get_difference(row) < min_difference) continue;
        const std::span<const double> loss = losses_.row(row);
        const double slope = std::abs(loss[from] - loss[from + i]) / distances[i];
        if (!(slope >= kSlopeFilterFactor * slopes[row])) continue;
        slopes[row] = std::max(slopes[row], slope);
        pairs.push_back(
            {row, {static_cast<PointIndex>(from), static_cast<PointIndex>(from + i)}, slope});
      }
    }
  }

  const Domain& domain_;
  const Matrix& losses_;
  std::size_t width_;
  std::vector<std::uint8_t> levels_;  // a row of `width_` for each point
  double levels_per_distance_ = 0;
  // By row of the losses. A constant loss has no tracker.
  std::vector<Interval> hulls_;
  std::vector<double> slopes_;  // of the tracked pair, up to rounding
  std::vector<std::optional<MaxPairTracker>> trackers_;
};

}  // namespace

// In fewer dimensions a k-d tree prunes well, and in more the nearest-neighbour distances do.
bool should_batch_loss_slopes(const Domain& domain, std::size_t loss_count) {
  return loss_count >= 64 && domain.dimension() >= 6 && domain.dimension() < 24 &&
         domain.size() <= 8192 && domain.axes().empty() && !SubsetFamily::detect(domain);
}

std::optional<std::vector<Interval>> find_loss_slopes(const Domain& domain, const Matrix& losses) {
  return SlopeBatch(domain, losses).compute_constants();
}

}  // namespace ftpl
