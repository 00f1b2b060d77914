#include "combinatorial/greedy/index_sorter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "numeric/simd/array_loops.h"

namespace ftpl {

std::span<const std::uint32_t> IndexSorter::sort(std::span<const double> keys) {
  const auto size = static_cast<std::uint32_t>(keys.size());
  const int digit_bits = std::clamp(static_cast<int>(std::bit_width(size)) - 1, 6, 11);
  const std::uint32_t radix = 1U << digit_bits;
  codes_.resize(size);
  by_low_digit_.resize(size);
  order_.resize(size);
  ranks_.resize(size);
  counts_.resize(radix);
  std::uint32_t* const codes = codes_.data();
  std::uint32_t* const order = order_.data();

  // Each rounded operation is monotone, so a lesser code implies a lesser key.
  const Interval range = find_value_range(keys);
  const double scale = (radix * radix - 1) / (range.upper - range.lower);
  if (scale > 0 && scale < HUGE_VAL) {
    for (std::size_t i = 0; i < size; ++i)
      codes[i] = static_cast<std::uint32_t>(static_cast<int>((keys[i] - range.lower) * scale));
  } else {
    std::ranges::fill(codes_, 0);
  }
  // Counting and scattering are separate loops, in which no load depends on a scattered store.
  const auto distribute = [&](const std::uint32_t* source, int shift, std::uint32_t* target) {
    std::uint32_t* const counts = counts_.data();
    std::uint32_t* const ranks = ranks_.data();
    std::ranges::fill(counts_, 0);
    for (std::uint32_t i = 0; i < size; ++i)
      ranks[i] = counts[codes[source != nullptr ? source[i] : i] >> shift & (radix - 1)]++;
    std::exclusive_scan(counts, counts + radix, counts, 0U);
    for (std::uint32_t i = 0; i < size; ++i) {
      const std::uint32_t index = source != nullptr ? source[i] : i;
      target[counts[codes[index] >> shift & (radix - 1)] + ranks[i]] = index;
    }
  };
  distribute(nullptr, 0, by_low_digit_.data());
  distribute(by_low_digit_.data(), digit_bits, order);

  for (std::size_t position = 1; position < size; ++position) {
    if (keys[order[position - 1]] <= keys[order[position]]) continue;
    const std::uint32_t code = codes[order[position]];
    std::size_t first = position - 1;
    while (first > 0 && codes[order[first - 1]] == code) --first;
    while (position + 1 < size && codes[order[position + 1]] == code) ++position;
    std::sort(order + first, order + position + 1, [&](std::uint32_t a, std::uint32_t b) {
      return keys[a] != keys[b] ? keys[a] < keys[b] : a < b;
    });
  }
  return order_;
}

}  // namespace ftpl
