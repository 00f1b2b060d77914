#include "stability/conditional/breakpoint_kernel.h"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stability/conditional/breakpoint_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/simd/vector_loop.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void clamp_and_scale_on_target(const double* in, const double* lower, const double* upper,
                               const double* scale, std::size_t count, double* out) {
  fill_by_vectors({out, count}, [=](auto d, std::size_t i) HWY_ATTR {
    return Min(Max(LoadU(d, in + i), LoadU(d, lower + i)), LoadU(d, upper + i)) *
           LoadU(d, scale + i);
  });
}

std::size_t list_reached_columns_on_target(const double* before, const double* after,
                                           const double* bonuses, std::size_t count,
                                           std::size_t* indices) {
  const hn::ScalableTag<double> d;
  const std::size_t lanes = hn::Lanes(d);
  std::size_t found = 0;
  const auto scan = [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      indices[found] = i;
      found += static_cast<std::size_t>(bonuses[i] > std::min(before[i], after[i]));
    }
  };
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    if (!AllFalse(d, LoadU(d, bonuses + i) > Min(LoadU(d, before + i), LoadU(d, after + i))))
      scan(i, i + lanes);
  }
  scan(i, count);
  return found;
}

double sum_differences_on_target(const double* before, const double* after, const double* lengths,
                                 const double* weights, DifferenceTerm term, std::size_t count,
                                 double* moves) {
  // Column i is added to partial sum i % kPartialSums, whatever the vector width.
  constexpr std::size_t kPartialSums = 8;
  std::array<double, kPartialSums> sums{};
  const auto add_vector = [&](auto d, std::size_t i) HWY_ATTR {
    const auto difference = LoadU(d, before + i) - LoadU(d, after + i);
    StoreU(Abs(difference) * LoadU(d, lengths + i), d, moves + i);
    double* sum = &sums[i % kPartialSums];
    StoreU(LoadU(d, sum) + LoadU(d, weights + i) * (Set(d, term.magnitude) * Abs(difference) +
                                                    Set(d, term.slope) * difference),
           d, sum);
  };
  const hn::CappedTag<double, kPartialSums> d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) add_vector(d, i);
  for (; i < count; ++i) add_vector(hn::CappedTag<double, 1>(), i);
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

}  // namespace
}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(clamp_and_scale_on_target);
HWY_EXPORT(list_reached_columns_on_target);
HWY_EXPORT(sum_differences_on_target);

void clamp_and_scale(const double* in, const double* lower, const double* upper,
                     const double* scale, std::size_t count, double* out) {
  HWY_DYNAMIC_DISPATCH(clamp_and_scale_on_target)(in, lower, upper, scale, count, out);
}

std::size_t list_reached_columns(const double* before, const double* after, const double* bonuses,
                                 std::size_t count, std::size_t* indices) {
  return HWY_DYNAMIC_DISPATCH(list_reached_columns_on_target)(before, after, bonuses, count,
                                                              indices);
}

double sum_differences(const double* before, const double* after, const double* lengths,
                       const double* weights, DifferenceTerm term, std::size_t count,
                       double* moves) {
  return HWY_DYNAMIC_DISPATCH(sum_differences_on_target)(before, after, lengths, weights, term,
                                                         count, moves);
}

}  // namespace ftpl
#endif
