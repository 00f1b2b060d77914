// The element types of binary tables, and their SIMD conversion to double.
#pragma once

#include <cstddef>
#include <span>

#include "ftpl/element_type.h"

namespace ftpl {

constexpr std::size_t get_element_size(ElementType element) {
  using enum ElementType;
  switch (element) {
    case kInt8:
    case kUint8:
      return 1;
    case kInt16:
    case kUint16:
    case kFloat16:
      return 2;
    case kInt32:
    case kUint32:
    case kFloat32:
      return 4;
    case kLongDouble:
      return sizeof(long double);
    default:
      return 8;
  }
}

// Converts values.size() contiguous elements in native byte order. `bytes` may be unaligned.
void convert_to_doubles(ElementType element, const char* bytes, std::span<double> values);

// The index of the first NaN or infinity, or values.size() if there is none.
std::size_t find_first_non_finite(std::span<const double> values);

}  // namespace ftpl
