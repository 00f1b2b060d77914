#include "model/constants/tile_scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/constants/tile_scan_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using TileTag = hn::CappedTag<double, 8>;
using TileVector = hn::Vec<TileTag>;

struct PointTarget {
  const double* point;

  HWY_INLINE TileVector get_max_distance(TileVector x, std::size_t k) const {
    return hn::Abs(hn::Sub(x, hn::Set(TileTag(), point[k * kTileSize])));
  }
  HWY_INLINE TileVector get_coordinate_distance(TileVector x, std::size_t k) const {
    return get_max_distance(x, k);
  }
};

template <bool kFarthest>
struct BoxTarget {
  const double* lower;
  const double* upper;

  HWY_INLINE TileVector get_max_distance(TileVector x, std::size_t k) const {
    const TileTag d;
    return hn::Max(hn::Sub(hn::Set(d, upper[k]), x), hn::Sub(x, hn::Set(d, lower[k])));
  }
  HWY_INLINE TileVector get_coordinate_distance(TileVector x, std::size_t k) const {
    const TileTag d;
    if (kFarthest) return get_max_distance(x, k);
    return hn::Abs(hn::Sub(x, hn::Min(hn::Max(x, hn::Set(d, lower[k])), hn::Set(d, upper[k]))));
  }
};

template <Norm kNorm>
HWY_INLINE TileVector add_norm_term(TileVector total, TileVector difference) {
  if (kNorm == Norm::kLinf) return hn::Max(total, difference);
  return hn::Add(total, kNorm == Norm::kL2 ? hn::Mul(difference, difference) : difference);
}

template <Norm kNorm, class Target>
HWY_INLINE std::uint64_t get_passing_lanes(const TileScanParameters& scan, const double* column,
                                           Target target, TileVector distance) {
  const TileTag d;
  const auto threshold = hn::Set(d, scan.threshold);
  const auto loss = hn::LoadU(d, column + scan.dimension * kTileSize);
  const auto loss_difference =
      add_norm_term<kNorm>(hn::Zero(d), target.get_max_distance(loss, scan.dimension));
  const auto passes = scan.by_distance
                          ? hn::Ge(distance, threshold)
                          : hn::Ge(hn::Add(loss_difference, hn::Set(d, kUnderflowAllowance)),
                                   hn::Mul(threshold, distance));
  std::uint8_t bits[8] = {};  // NOLINT(modernize-avoid-c-arrays)
  hn::StoreMaskBits(d, passes, bits);
  return bits[0];
}

template <Norm kNorm, class Target>
std::uint64_t scan_tile(const TileScanParameters& scan, const double* tile, Target target) {
  const TileTag d;
  const std::size_t lanes = hn::Lanes(d);
  std::uint64_t passing = 0;
  for (std::size_t i = 0; i < kTileSize; i += 4 * lanes) {
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    std::uint64_t active_lanes = 0;
    // The slope decreases as distance terms are added, so in high dimension most pairs exit early.
    const std::size_t check_interval = scan.by_distance ? scan.dimension : 24;
    for (std::size_t k = 0; k < scan.dimension && (k == 0 || active_lanes != 0);) {
      for (const std::size_t end = HWY_MIN(k + check_interval, scan.dimension); k < end; ++k) {
        const double* row = tile + k * kTileSize + i;
        a = add_norm_term<kNorm>(a, target.get_coordinate_distance(hn::LoadU(d, row), k));
        b = add_norm_term<kNorm>(b, target.get_coordinate_distance(hn::LoadU(d, row + lanes), k));
        c = add_norm_term<kNorm>(c,
                                 target.get_coordinate_distance(hn::LoadU(d, row + 2 * lanes), k));
        e = add_norm_term<kNorm>(e,
                                 target.get_coordinate_distance(hn::LoadU(d, row + 3 * lanes), k));
      }
      active_lanes = get_passing_lanes<kNorm>(scan, tile + i, target, a) |
                     get_passing_lanes<kNorm>(scan, tile + i + lanes, target, b) << lanes |
                     get_passing_lanes<kNorm>(scan, tile + i + 2 * lanes, target, c)
                         << (2 * lanes) |
                     get_passing_lanes<kNorm>(scan, tile + i + 3 * lanes, target, e) << (3 * lanes);
    }
    passing |= active_lanes << i;
  }
  return passing;
}

template <class Target>
std::uint64_t scan_in_norm(const TileScanParameters& scan, const double* tile, Target target) {
  if (scan.norm == Norm::kL1) return scan_tile<Norm::kL1>(scan, tile, target);
  if (scan.norm == Norm::kL2) return scan_tile<Norm::kL2>(scan, tile, target);
  return scan_tile<Norm::kLinf>(scan, tile, target);
}

std::uint64_t scan_point(const TileScanParameters& scan, const double* tile, const double* point) {
  return scan_in_norm(scan, tile, PointTarget{point});
}

std::uint64_t scan_box(const TileScanParameters& scan, const double* tile, const double* box) {
  const double* upper = box + scan.dimension + 1;
  return scan.by_distance ? scan_in_norm(scan, tile, BoxTarget<true>{box, upper})
                          : scan_in_norm(scan, tile, BoxTarget<false>{box, upper});
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(scan_point);
HWY_EXPORT(scan_box);

std::uint64_t scan_against_point(const TileScanParameters& scan, const double* tile,
                                 const double* point) {
  return HWY_DYNAMIC_DISPATCH(scan_point)(scan, tile, point);
}

std::uint64_t scan_against_box(const TileScanParameters& scan, const double* tile,
                               const double* box) {
  return HWY_DYNAMIC_DISPATCH(scan_box)(scan, tile, box);
}

}  // namespace ftpl
#endif
