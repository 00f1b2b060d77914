// Lane-wise tracking of the two smallest scores. Kernel files include this after hwy/highway.h once
// per SIMD target, so it has no include guard.
#include <hwy/highway.h>

#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {

using LaneTag = hwy::HWY_NAMESPACE::CappedTag<double, 8>;
using LaneVector = hwy::HWY_NAMESPACE::Vec<LaneTag>;

// Updates, in each lane, the two smallest scores and the label of the smallest.
HWY_INLINE void update_top_two(LaneVector score, LaneVector label, LaneVector& minimum,
                               LaneVector& second_minimum, LaneVector& argmin) {
  namespace hn = hwy::HWY_NAMESPACE;
  argmin = hn::IfThenElse(hn::Lt(score, minimum), label, argmin);
  second_minimum = hn::Min(second_minimum, hn::Max(minimum, score));
  minimum = hn::Min(minimum, score);
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
