#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "numeric/simd/element.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/simd/element_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

struct HalfBits {
  std::uint16_t bits;

  explicit operator double() const {
    const std::uint64_t magnitude = bits & 0x7fffU;
    // Shifting into the lowest exponents of a double and rescaling also converts subnormals
    // correctly.
    double value = std::bit_cast<double>(magnitude << 42U) * 0x1p1008;
    if (magnitude >= 0x7c00) value = magnitude == 0x7c00 ? HUGE_VAL : NAN;
    return bits == magnitude ? value : -value;
  }
};

// The compiler vectorizes this loop for each target.
template <typename Stored>
void convert_each(const char* HWY_RESTRICT bytes, double* HWY_RESTRICT values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
    values[i] = static_cast<double>(stored);
  }
}

void convert_elements(ElementType element, const char* bytes, double* values, std::size_t count) {
  switch (element) {
    case ElementType::kInt8:
      return convert_each<std::int8_t>(bytes, values, count);
    case ElementType::kInt16:
      return convert_each<std::int16_t>(bytes, values, count);
    case ElementType::kInt32:
      return convert_each<std::int32_t>(bytes, values, count);
    case ElementType::kInt64:
      return convert_each<std::int64_t>(bytes, values, count);
    case ElementType::kUint8:
      return convert_each<std::uint8_t>(bytes, values, count);
    case ElementType::kUint16:
      return convert_each<std::uint16_t>(bytes, values, count);
    case ElementType::kUint32:
      return convert_each<std::uint32_t>(bytes, values, count);
    case ElementType::kUint64:
      return convert_each<std::uint64_t>(bytes, values, count);
    case ElementType::kFloat16:
      return convert_each<HalfBits>(bytes, values, count);
    case ElementType::kFloat32:
      return convert_each<float>(bytes, values, count);
    case ElementType::kFloat64:
      return convert_each<double>(bytes, values, count);
    case ElementType::kLongDouble:
      return convert_each<long double>(bytes, values, count);
  }
}

// The length of a prefix that is verified to be finite. It may be shorter than the longest one.
std::size_t count_finite_prefix(const double* values, std::size_t count) {
  const hn::ScalableTag<double> d;
  auto nan_bits = hn::Zero(d);  // x - x is +0 for a finite x, and NaN otherwise
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, values + i);
    nan_bits = hn::Or(nan_bits, hn::Sub(value, value));
  }
  return hn::AllTrue(d, hn::Eq(nan_bits, hn::Zero(d))) ? i : 0;
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(convert_elements);
HWY_EXPORT(count_finite_prefix);

void convert_to_doubles(ElementType element, const char* bytes, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(convert_elements)(element, bytes, values.data(), values.size());
}

std::size_t find_first_non_finite(std::span<const double> values) {
  std::size_t i = HWY_DYNAMIC_DISPATCH(count_finite_prefix)(values.data(), values.size());
  while (i < values.size() && std::isfinite(values[i])) ++i;
  return i;
}

}  // namespace ftpl
#endif
