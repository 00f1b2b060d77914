#include <array>
#include <cmath>
#include <numbers>

#include "numeric/simd/vector_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/simd/vector_math_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/simd/vector_exp_log.h"
#include "numeric/simd/vector_loop.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace {

// All parts but the last have 33 bits, so their products with integers below 2^20 are exact.
constexpr std::array kHalfPi{0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2e0p-69,
                             0x1.b839a252049c1p-104};
constexpr double kMaxReducedAngle = 0x1p20;
constexpr auto kSinSeries = make_inverse_factorials<8>(3, 2, -1);
constexpr auto kCosSeries = make_inverse_factorials<8>(2, 2, -1);

template <class D, class V>
HWY_INLINE V compute_expm1(D d, V x) {
  const V bounded =
      IfThenElse(x < Set(d, -40), Set(d, -40), IfThenElse(x > Set(d, 710), Set(d, 710), x));
  const V k = compute_binary_exponent(d, bounded);
  const V high = bounded - k * Set(d, kLn2[0]);
  const V low = k * Set(d, kLn2[1]);
  const V r = high - low;
  const V remainder = (r * r) * evaluate_polynomial(d, r, kExpSeries) + ((high - r) - low);
  // Half of 2^k (1 + r + remainder) - 1, since 2^k itself may overflow.
  const V scale = compute_power_of_two(d, k - Set(d, 1));
  const V half = ((scale - Set(d, 0.5)) + scale * r) + scale * remainder;
  return IfThenElse(Abs(x) < Set(d, 0x1p-54), x, half + half);
}

template <class D, class V>
HWY_INLINE V compute_log1p(D d, V x) {
  const V sum = Set(d, 1) + x;
  const V rounding_error = x - (sum - Set(d, 1));
  const auto is_in_domain = And(sum > Zero(d), sum < Set(d, HUGE_VAL));
  const V result = compute_log(d, sum) + IfThenElseZero(is_in_domain, rounding_error / sum);
  return IfThenElse(sum == Set(d, 1), x, result);
}

template <class D, class V>
HWY_INLINE V compute_tanh(D d, V x) {
  const V magnitude = Abs(x);
  const V t =
      compute_expm1(d, IfThenElse(magnitude > Set(d, 20), Set(d, 40), magnitude + magnitude));
  // t / (t + 2), with t = expm1(2 |x|), would not be monotone near 1 after rounding.
  const auto exceeds_half = t > Set(d, 2);
  const V ratio = IfThenElse(exceeds_half, Set(d, 2), t) / (t + Set(d, 2));
  return CopySign(IfThenElse(exceeds_half, Set(d, 1) - ratio, ratio), x);
}

template <bool kCosine, class D, class V>
HWY_INLINE V compute_sinusoid(D d, V x) {
  const V angle = Abs(x);
  const V rounded = angle * Set(d, 2 * std::numbers::inv_pi) + Set(d, kRoundingShift);
  const V k = rounded - Set(d, kRoundingShift);
  const V r = angle - k * Set(d, kHalfPi[0]) - k * Set(d, kHalfPi[1]) - k * Set(d, kHalfPi[2]) -
              k * Set(d, kHalfPi[3]);
  const V square = r * r;
  const V sine = r - (r * square) * evaluate_polynomial(d, square, kSinSeries);
  const V cosine = Set(d, 1) - square * evaluate_polynomial(d, square, kCosSeries);
  // Bit 0 of the quadrant picks the series, and bit 1 the sign.
  const V quadrant = kCosine ? rounded + Set(d, 1) : rounded;
  const hn::RebindToUnsigned<D> bits;
  const auto odd = RebindMask(d, TestBit(BitCast(bits, quadrant), Set(bits, 1)));
  const V sign = Xor(shift_bits_left<62>(d, quadrant), kCosine ? Zero(d) : x);
  const V result = Xor(IfThenElse(odd, cosine, sine), And(sign, SignBit(d)));
  const auto is_reducible = angle <= Set(d, kMaxReducedAngle);
  if (HWY_LIKELY(AllTrue(d, is_reducible))) return result;
  return IfThenElse(is_reducible, result,
                    kCosine ? map_lanes(d, x, std::cos) : map_lanes(d, x, std::sin));
}

HWY_FLATTEN void apply_exp(std::span<double> x) {
  fill_by_vectors(x,
                  [x](auto d, std::size_t i) HWY_ATTR { return compute_exp(d, LoadU(d, &x[i])); });
}

HWY_FLATTEN void apply_log(std::span<double> x) {
  fill_by_vectors(x,
                  [x](auto d, std::size_t i) HWY_ATTR { return compute_log(d, LoadU(d, &x[i])); });
}

HWY_FLATTEN void apply_expm1(std::span<double> x) {
  fill_by_vectors(
      x, [x](auto d, std::size_t i) HWY_ATTR { return compute_expm1(d, LoadU(d, &x[i])); });
}

HWY_FLATTEN void apply_log1p(std::span<double> x) {
  fill_by_vectors(
      x, [x](auto d, std::size_t i) HWY_ATTR { return compute_log1p(d, LoadU(d, &x[i])); });
}

HWY_FLATTEN void apply_tanh(std::span<double> x) {
  fill_by_vectors(x,
                  [x](auto d, std::size_t i) HWY_ATTR { return compute_tanh(d, LoadU(d, &x[i])); });
}

template <bool kCosine>
HWY_FLATTEN void apply_sinusoid(std::span<double> x) {
  fill_by_vectors(x, [x](auto d, std::size_t i)
                         HWY_ATTR { return compute_sinusoid<kCosine>(d, LoadU(d, &x[i])); });
}

void apply_sin(std::span<double> x) { apply_sinusoid<false>(x); }
void apply_cos(std::span<double> x) { apply_sinusoid<true>(x); }

}  // namespace
}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(apply_exp);
HWY_EXPORT(apply_log);
HWY_EXPORT(apply_expm1);
HWY_EXPORT(apply_log1p);
HWY_EXPORT(apply_tanh);
HWY_EXPORT(apply_sin);
HWY_EXPORT(apply_cos);

void exp_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_exp)(values); }
void log_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_log)(values); }
void expm1_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_expm1)(values); }
void log1p_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_log1p)(values); }
void tanh_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_tanh)(values); }
void sin_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_sin)(values); }
void cos_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(apply_cos)(values); }

}  // namespace ftpl
#endif
