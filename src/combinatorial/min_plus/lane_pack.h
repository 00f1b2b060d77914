// A LaneBlock in registers. min_plus_kernel.cpp includes this once per SIMD target, so it has no
// include guard.
#include <hwy/highway.h>

#include <cmath>
#include <cstddef>

#include "combinatorial/min_plus/min_plus.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE::min_plus {
namespace hn = hwy::HWY_NAMESPACE;

using PackTag = hn::CappedTag<double, kBlockLanes>;
constexpr std::size_t kVectorLanes = hn::MaxLanes(PackTag());
constexpr std::size_t kPackVectors = kBlockLanes / kVectorLanes;

struct LanePack {
  hn::Vec<PackTag> vectors[kPackVectors];
};

// Unrolls a loop with a constant trip count, so that its arrays stay in registers.
#define FTPL_UNROLL _Pragma("GCC unroll 8")

// The body of a function that returns the pack whose vector `v` is `expression`.
#define FTPL_RETURN_PACK(expression)                                                         \
  LanePack result;                                                                           \
  FTPL_UNROLL for (std::size_t v = 0; v < kPackVectors; ++v) result.vectors[v] = expression; \
  return result

HWY_INLINE LanePack broadcast(double value) { FTPL_RETURN_PACK(hn::Set(PackTag(), value)); }

HWY_INLINE LanePack load(const LaneBlock& block) {
  FTPL_RETURN_PACK(hn::Load(PackTag(), block.lanes.data() + v * kVectorLanes));
}

HWY_INLINE void store(const LanePack& pack, LaneBlock& block) {
  FTPL_UNROLL for (std::size_t v = 0; v < kPackVectors; ++v) {
    hn::Store(pack.vectors[v], PackTag(), block.lanes.data() + v * kVectorLanes);
  }
}

HWY_INLINE LaneBlock to_block(const LanePack& pack) {
  LaneBlock block;
  store(pack, block);
  return block;
}

// Lane l is values[indices[l]]. `indices` is aligned like a LaneBlock.
HWY_INLINE LanePack gather(const double* values, const std::int64_t* indices) {
  const hn::RebindToSigned<PackTag> index_tag;
  FTPL_RETURN_PACK(
      hn::GatherIndex(PackTag(), values, hn::Load(index_tag, indices + v * kVectorLanes)));
}

HWY_INLINE LanePack operator+(const LanePack& a, const LanePack& b) {
  FTPL_RETURN_PACK(hn::Add(a.vectors[v], b.vectors[v]));
}

HWY_INLINE LanePack operator-(const LanePack& a, const LanePack& b) {
  FTPL_RETURN_PACK(hn::Sub(a.vectors[v], b.vectors[v]));
}

HWY_INLINE LanePack operator*(const LanePack& a, const LanePack& b) {
  FTPL_RETURN_PACK(hn::Mul(a.vectors[v], b.vectors[v]));
}

HWY_INLINE LanePack min(const LanePack& a, const LanePack& b) {
  FTPL_RETURN_PACK(hn::Min(a.vectors[v], b.vectors[v]));
}

HWY_INLINE LanePack max(const LanePack& a, const LanePack& b) {
  FTPL_RETURN_PACK(hn::Max(a.vectors[v], b.vectors[v]));
}

HWY_INLINE LanePack abs(const LanePack& a) { FTPL_RETURN_PACK(hn::Abs(a.vectors[v])); }

// a < b ? if_less : otherwise.
HWY_INLINE LanePack select_less(const LanePack& a, const LanePack& b, const LanePack& if_less,
                                const LanePack& otherwise) {
  FTPL_RETURN_PACK(
      hn::IfThenElse(hn::Lt(a.vectors[v], b.vectors[v]), if_less.vectors[v], otherwise.vectors[v]));
}

HWY_INLINE void store_minimum(const LanePack& pack, LaneBlock& block) {
  store(min(load(block), pack), block);
}

HWY_INLINE void fill_infinite(LaneBlock* blocks, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) store(broadcast(HUGE_VAL), blocks[i]);
}

// Updates the least and the second least value of each lane.
HWY_INLINE void update_two_least(const LanePack& value, LanePack& least, LanePack& second) {
  second = min(second, max(least, value));
  least = min(least, value);
}

}  // namespace ftpl::HWY_NAMESPACE::min_plus
HWY_AFTER_NAMESPACE();
