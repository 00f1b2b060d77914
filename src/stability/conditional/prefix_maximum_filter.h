// Kernel files include this once per Highway target, after simd_envelopes.h, so it has no include
// guard.
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "stability/conditional/conditional_integrand.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {

// Filters a long list of points, sorted by slope, before the envelopes are computed. At the drawn
// noise, a line on the envelope is a prefix maximum or a suffix maximum of the scores. Rounding to
// float32 is monotone, and packs both rounds into one vector.
class PrefixMaximumFilter {
 public:
  HWY_INLINE void load(const double* scores, std::size_t size) {
    const hn::Rebind<float, Doubles> half;
    scores_.ensure_capacity(size);
    indices_.resize(2 * size + 2);
    auto* rounded = reinterpret_cast<float*>(scores_.at(0));
    for (std::size_t at = 0; at < 2 * size * hn::Lanes(half); at += hn::Lanes(half)) {
      hn::StoreU(hn::DemoteTo(half, hn::Load(Doubles(), scores + at)), half, rounded + at);
    }
  }

  HWY_INLINE std::span<const std::uint32_t> filter(std::span<const std::uint32_t> slots) {
    if (hn::Lanes(tag_) == 1) return slots;
    const auto* scores = reinterpret_cast<const float*>(scores_.at(0));
    const std::size_t size = slots.size();
    std::uint32_t* const steep = indices_.data();
    std::uint32_t* const shallow = steep + size + 1;
    std::uint32_t* steep_end = steep;
    std::uint32_t* shallow_end = shallow;
    auto steep_top = hn::Set(tag_, -HUGE_VALF);
    auto shallow_top = steep_top;
    const auto update_maximum = [&](std::size_t index, auto& top, std::uint32_t*& end) HWY_ATTR {
      const std::size_t slot = slots[index] & ~ConditionalIntegrand::kLastOfValue;
      const auto score = hn::Load(tag_, scores + slot * hn::Lanes(tag_));
      *end = static_cast<std::uint32_t>(index);
      end += static_cast<std::size_t>(!hn::AllFalse(tag_, hn::Ge(score, top)));
      top = hn::Max(top, score);
    };
    for (std::size_t index = 0; index < size; ++index) {
      update_maximum(index, steep_top, steep_end);
      update_maximum(size - 1 - index, shallow_top, shallow_end);
    }
    kept_.clear();
    std::set_union(steep, steep_end, std::reverse_iterator(shallow_end),
                   std::reverse_iterator(shallow), std::back_inserter(kept_));
    for (std::uint32_t& index : kept_) index = slots[index] | ConditionalIntegrand::kLastOfValue;
    return kept_;
  }

 private:
  static constexpr hn::CappedTag<float, 2 * DominanceFilter::kMaxVectorLanes> tag_{};
  SimdVectorArray scores_;
  std::vector<std::uint32_t> indices_;
  std::vector<std::uint32_t> kept_;
};

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
