// Uniform variates from Threefry4x64-13 (Random123), in blocks that SIMD instructions fill.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace ftpl {

inline constexpr std::size_t kThreefryBlockSize = 64;

// values.size() is a multiple of the block size. Entry 16 j + i of block b is word j of the counter
// (i, b).
void fill_threefry_blocks(const std::array<std::uint64_t, 4>& key, __uint128_t first_block,
                          std::span<double> values);

}  // namespace ftpl
