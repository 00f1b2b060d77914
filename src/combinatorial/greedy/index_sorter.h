// Sorts indices by floating-point keys: a radix sort of the keys quantized over their range, then a
// comparison sort within each run of equal quantized keys.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ftpl {

class IndexSorter {
 public:
  // The indices in increasing order of key, and of index among equal keys. No key is NaN. The
  // result is valid until the next call.
  std::span<const std::uint32_t> sort(std::span<const double> keys);

 private:
  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> ranks_;  // among the indices with the same digit
  std::vector<std::uint32_t> by_low_digit_;
  std::vector<std::uint32_t> order_;
};

}  // namespace ftpl
