// Slabs of equal width that cover the bulk of a continuous distribution, with their tail
// probabilities.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ftpl/noise_distribution.h"

namespace ftpl {

struct SlabPosition {
  double position = 0;
  float fraction = 0;  // of the slab's width below the position
  std::uint32_t slab = 0;
};

class NoiseSlabs {
 public:
  static constexpr std::size_t kMaxCount = 256;
  static constexpr std::uint32_t kOutside = kMaxCount;

  // `relative_width` is in units of the interquartile range.
  NoiseSlabs(const ContinuousDistribution& distribution, double relative_width) {
    constexpr double kTail = 1e-5;
    std::array quantiles = {1 - kTail, 0.75, 0.25, kTail};
    distribution.inverse_survival(quantiles);
    width_ = relative_width * (quantiles[2] - quantiles[1]);
    inverse_width_ = 1 / width_;
    const double lowest = distribution.support().lower;
    origin_ = std::max(std::isfinite(lowest) ? lowest : quantiles[0],
                       quantiles[1] - width_ * kMaxCount / 2);
    for (std::size_t slab = 0; slab <= kMaxCount; ++slab) {
      tails_.push_back(get_start(slab));
      if (!(tails_.back() <= quantiles[3])) break;
    }
    distribution.survival(tails_);
    count_ = static_cast<double>(tails_.size() - 1);
  }

  double get_width() const { return width_; }
  double get_count() const { return count_; }
  double get_start(std::size_t slab) const { return origin_ + static_cast<double>(slab) * width_; }
  double get_mass(std::size_t slab) const { return tails_[slab] - tails_[slab + 1]; }

  // The slab is kOutside beyond all slabs, and in one whose mass may be mostly rounding error.
  SlabPosition locate(double z) const {
    constexpr double kMinMass = 0x1p-24;
    const double offset = (z - origin_) * inverse_width_;
    if (!(offset >= 0 && offset < count_)) return {z, 0, kOutside};
    const auto slab = static_cast<std::uint32_t>(offset);
    if (!(get_mass(slab) >= kMinMass)) return {z, 0, kOutside};
    return {z, static_cast<float>(offset - slab), slab};
  }

 private:
  double width_ = 0;
  double inverse_width_ = 0;
  double origin_ = 0;
  double count_ = 0;
  std::vector<double> tails_;  // at the start of each slab, and at the end of the last
};

}  // namespace ftpl
