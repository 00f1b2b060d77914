#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "combinatorial/min_plus/min_plus.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "combinatorial/min_plus/min_plus_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "combinatorial/min_plus/lane_pack.h"
#include "combinatorial/min_plus/level_passes.h"
// These use the two above.
#include "combinatorial/min_plus/bucket_passes.h"
#include "combinatorial/min_plus/dag_passes.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {

const MinPlusKernels* get_min_plus_table() {
  static constexpr MinPlusKernels kKernels = {
      .interleave_rows = min_plus::interleave_rows,
      .deinterleave_rows = min_plus::deinterleave_rows,
      .find_max_magnitudes = min_plus::find_max_magnitudes,
      .find_minima = min_plus::find_minima,
      .find_hull_breakpoints = min_plus::find_hull_breakpoints,
      .find_path_distances = min_plus::find_path_distances,
      .find_path_breakpoints = min_plus::find_path_breakpoints,
      .relax_item = min_plus::relax_item,
      .relax_item_with_breakpoint = min_plus::relax_item_with_breakpoint,
      .perturb_level_costs = min_plus::perturb_level_costs,
      .convolve_min_plus = min_plus::convolve_min_plus,
      .eliminate_buckets = min_plus::eliminate_buckets,
      .trace_buckets = min_plus::trace_buckets,
      .find_bucket_breakpoints = min_plus::find_bucket_breakpoints,
  };
  return &kKernels;
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(get_min_plus_table);

const MinPlusKernels& get_min_plus_kernels() { return *HWY_DYNAMIC_DISPATCH(get_min_plus_table)(); }

}  // namespace ftpl
#endif
