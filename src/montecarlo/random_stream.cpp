#include "montecarlo/random_stream.h"

#include <Random123/philox.h>

#include <Random123/uniform.hpp>
#include <algorithm>
#include <boost/crc.hpp>

#include "montecarlo/threefry_blocks.h"

namespace ftpl {

RandomStream::RandomStream(std::uint64_t seed, std::string_view purpose, std::uint64_t variant,
                           Generator generator)
    : generator_(generator), seed_(seed), variant_(variant) {
  boost::crc_32_type crc;
  crc.process_bytes(purpose.data(), purpose.size());
  purpose_ = crc.checksum();
}

double uniform_from_bits(std::uint64_t bits) { return r123::u01fixedpt<double>(bits); }

void RandomStream::fill(std::uint64_t first, std::size_t width, std::span<double> rows) const {
  if (generator_ == Generator::kThreefry) return fill_by_threefry(first, width, rows);
  constexpr std::size_t kWordsPerCall = 4;
  const r123::Philox4x64 philox;
  // Rows are contiguous in one sequence, so that narrow rows waste no bits. Pilot draws start at
  // 2^52, so 64-bit positions would wrap onto those of counted draws for widths of 4096 and above.
  __uint128_t position = __uint128_t{first} * width;
  for (std::size_t done = 0; done < rows.size();) {
    const __uint128_t counter = position / kWordsPerCall;
    const auto bits = philox({{static_cast<std::uint64_t>(counter), variant_, width,
                               static_cast<std::uint64_t>(counter >> 64U)}},
                             {{seed_, purpose_}});
    const auto word_offset = static_cast<std::size_t>(position % kWordsPerCall);
    const std::size_t word_count = std::min(kWordsPerCall - word_offset, rows.size() - done);
    if (word_count == kWordsPerCall) {  // unrolled, and in registers
      for (std::size_t j = 0; j < kWordsPerCall; ++j) rows[done + j] = uniform_from_bits(bits[j]);
    } else {
      for (std::size_t j = 0; j < word_count; ++j)
        rows[done + j] = uniform_from_bits(bits[word_offset + j]);
    }
    done += word_count;
    position += word_count;
  }
}

void RandomStream::fill_by_threefry(std::uint64_t first, std::size_t width,
                                    std::span<double> rows) const {
  const std::array<std::uint64_t, 4> key = {seed_, purpose_, variant_, width};
  for (__uint128_t position = __uint128_t{first} * width; !rows.empty();) {
    const auto offset = static_cast<std::size_t>(position % kThreefryBlockSize);
    std::size_t count = rows.size() / kThreefryBlockSize * kThreefryBlockSize;
    if (offset == 0 && count > 0) {
      fill_threefry_blocks(key, position / kThreefryBlockSize, rows.first(count));
    } else {
      std::array<double, kThreefryBlockSize> block{};
      fill_threefry_blocks(key, position / kThreefryBlockSize, block);
      count = std::min(kThreefryBlockSize - offset, rows.size());
      std::copy_n(&block[offset], count, rows.begin());
    }
    rows = rows.subspan(count);
    position += count;
  }
}

}  // namespace ftpl
