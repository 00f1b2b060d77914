// For kernel files, which include it after hwy/highway.h once per target: hence no include guard.
#include <hwy/highway.h>

#include <cstddef>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {

// Stores compute(tag, i), a vector, at each position i. `compute` may read the same positions of
// `out`: the last vector, which overlaps the one before it, is computed first.
template <class Compute>
HWY_INLINE void fill_by_vectors(std::span<double> out, const Compute& compute) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<double> full_tag;
  const std::size_t lanes = hn::Lanes(full_tag);
  if (out.size() < lanes) {
    const hn::CappedTag<double, 1> scalar_tag;
    for (std::size_t i = 0; i < out.size(); ++i)
      hn::StoreU(compute(scalar_tag, i), scalar_tag, &out[i]);
    return;
  }
  const std::size_t last = out.size() - lanes;
  const auto tail = compute(full_tag, last);
  for (std::size_t i = 0; i < last; i += lanes) hn::StoreU(compute(full_tag, i), full_tag, &out[i]);
  hn::StoreU(tail, full_tag, &out[last]);
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
