#include <Random123/threefry.h>

#include <bit>

#include "montecarlo/threefry_blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "montecarlo/threefry_blocks_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace {

// The compiler vectorizes the loop over the counters of a block. 13 rounds pass BigCrush (Salmon et
// al., "Parallel random numbers: as easy as 1, 2, 3").
HWY_FLATTEN void fill_threefry_blocks_on_target(const std::array<std::uint64_t, 4>& key,
                                                __uint128_t first_block, std::span<double> values) {
  constexpr std::size_t kCounters = kThreefryBlockSize / 4;
  const threefry4x64_key_t local_key = {{key[0], key[1], key[2], key[3]}};
  for (std::size_t start = 0; start < values.size(); start += kThreefryBlockSize, ++first_block) {
    const auto low = static_cast<std::uint64_t>(first_block);
    const auto high = static_cast<std::uint64_t>(first_block >> 64U);
    double* block = &values[start];
#pragma GCC unroll 1
    for (std::uint64_t i = 0; i < kCounters; ++i) {
      const threefry4x64_ctr_t bits = threefry4x64_R(13, {{i, low, high, 0}}, local_key);
      for (std::size_t word = 0; word < 4; ++word) {
        // uniform_from_bits, without a conversion that AVX2 lacks.
        block[word * kCounters + i] =
            std::bit_cast<double>(bits.v[word] >> 12U | std::bit_cast<std::uint64_t>(1.0)) -
            (1 - 0x1p-53);
      }
    }
  }
}

}  // namespace
}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(fill_threefry_blocks_on_target);

void fill_threefry_blocks(const std::array<std::uint64_t, 4>& key, __uint128_t first_block,
                          std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(fill_threefry_blocks_on_target)(key, first_block, values);
}

}  // namespace ftpl
#endif
