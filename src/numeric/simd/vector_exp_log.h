// exp and log of one vector, by argument reduction and Taylor series without fused multiply-add:
// unlike Highway's own functions, these give the same bits on every target.
//
// For kernel files, which include it once per target: hence no include guard.
#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Adding this constant rounds to an integer and stores that integer in the low significand bits.
constexpr double kRoundingShift = 0x1.8p52;

// The first part has 33 bits, so its products with exponents are exact.
constexpr std::array kLn2{0x1.62e42ff0p-1, -0x1.718432a1b0e26p-35};

// 1 / first!, sign / (first + step)!, 1 / (first + 2 step)!, ...
template <std::size_t kTerms>
constexpr std::array<double, kTerms> make_inverse_factorials(int first, int step, double sign) {
  std::array<double, kTerms> terms{};
  double factorial = 1;
  int n = 1;
  for (std::size_t i = 0; i < kTerms; ++i) {
    while (n < first + static_cast<int>(i) * step) factorial *= ++n;
    terms[i] = (i % 2 == 0 ? 1 : sign) / factorial;
  }
  return terms;
}

constexpr auto kExpSeries = make_inverse_factorials<12>(2, 1, 1);
constexpr std::array kLogSeries{2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};

// Horner's rule on pairs of terms, which halves the chain of dependent operations.
template <std::size_t kFirst = 0, class D, class V, std::size_t kTerms>
HWY_INLINE V evaluate_polynomial(D d, V x, const std::array<double, kTerms>& terms) {
  const V pair = Set(d, terms[kFirst]) + Set(d, terms[kFirst + 1]) * x;
  if constexpr (kFirst + 2 == kTerms) {
    return pair;
  } else {
    return pair + (x * x) * evaluate_polynomial<kFirst + 2>(d, x, terms);
  }
}

template <int kBits, class D, class V>
HWY_INLINE V shift_bits_left(D d, V x) {
  return BitCast(d, hn::ShiftLeft<kBits>(BitCast(hn::RebindToUnsigned<D>(), x)));
}

// 2^round(x).
template <class D, class V>
HWY_INLINE V compute_power_of_two(D d, V x) {
  return shift_bits_left<52>(d, x + Set(d, kRoundingShift + 1023));
}

template <class D, class V>
HWY_NOINLINE V map_lanes(D d, V x, double (*function)(double)) {
  std::array<double, hn::MaxLanes(D())> lanes{};
  StoreU(x, d, lanes.data());
  for (double& lane : lanes) lane = function(lane);
  return LoadU(d, lanes.data());
}

// round(x / log 2).
template <class D, class V>
HWY_INLINE V compute_binary_exponent(D d, V x) {
  return (x * Set(d, std::numbers::log2e) + Set(d, kRoundingShift)) - Set(d, kRoundingShift);
}

template <class D, class V>
HWY_INLINE V compute_exp(D d, V x) {
  const auto underflows = x < Set(d, -746);
  x = IfThenZeroElse(underflows, IfThenElse(x > Set(d, 710), Set(d, 710), x));
  const V k = compute_binary_exponent(d, x);
  const V r = (x - k * Set(d, kLn2[0])) - k * Set(d, kLn2[1]);
  const V reduced = Set(d, 1) + (r + (r * r) * evaluate_polynomial(d, r, kExpSeries));
  // 2^k as two factors, so that the result can be subnormal or overflow.
  const V half = k * Set(d, 0.5);
  const V scaled = reduced * compute_power_of_two(d, half - Set(d, 0.25)) *
                   compute_power_of_two(d, half + Set(d, 0.25));
  return IfThenZeroElse(underflows, scaled);
}

template <class D, class V>
HWY_INLINE V compute_log(D d, V x) {
  // x = 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const hn::RebindToUnsigned<D> bits;
  const auto one = BitCast(bits, Set(d, 1));
  const auto offset = one - BitCast(bits, Set(d, std::numbers::sqrt2 / 2));
  const auto biased = hn::ShiftRight<52>(BitCast(bits, x) + offset);
  const V k = Or(BitCast(d, biased), Set(d, kRoundingShift)) - Set(d, kRoundingShift + 1023);
  const V f = BitCast(d, BitCast(bits, x) - hn::ShiftLeft<52>(biased) + one) - Set(d, 1);
  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  const V s = f / (Set(d, 2) + f);
  const V correction = s * (f - (s * s) * evaluate_polynomial(d, s * s, kLogSeries));
  const V result = k * Set(d, kLn2[0]) + (f - (correction - k * Set(d, kLn2[1])));
  const auto is_normal = And(x >= Set(d, std::numeric_limits<double>::min()), x < Set(d, HUGE_VAL));
  if (HWY_LIKELY(AllTrue(d, is_normal))) return result;
  return IfThenElse(is_normal, result, map_lanes(d, x, std::log));
}

}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
