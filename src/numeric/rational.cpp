#include "numeric/rational.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

namespace ftpl {

double to_double(const Rational& value) {
  static const Rational largest(std::numeric_limits<double>::max());
  const bool may_overflow = mpz_sizeinbase(mpq_numref(value.backend().data()), 2) > 1000;
  if (may_overflow && abs(value) > largest) return value.sign() * HUGE_VAL;
  return mpq_get_d(value.backend().data());
}

Interval enclose(const Rational& value) {
  const double truncated = to_double(value);
  const bool dyadic = mpz_popcount(mpq_denref(value.backend().data())) == 1;
  if (dyadic && std::isfinite(truncated) && Rational(truncated) == value)
    return Interval::point(truncated);
  const double adjacent =
      std::nextafter(truncated, std::isfinite(truncated) ? value.sign() * HUGE_VAL : 0.0);
  return {std::min(truncated, adjacent), std::max(truncated, adjacent)};
}

double round_to_nearest(const Rational& value) {
  const auto [below, above] = enclose(value);
  if (below == above || std::isinf(below)) return below;
  if (std::isinf(above)) return above;
  const int side = Rational(2 * value - Rational(below) - Rational(above)).sign();
  if (side != 0) return side < 0 ? below : above;
  return std::bit_cast<std::uint64_t>(below) % 2 == 0 ? below : above;
}

Rational parse_decimal(std::string_view numeral) {
  const std::size_t exponent_index = numeral.find_first_of("eE");
  std::string digits(numeral.substr(0, exponent_index));
  long exponent = 0;
  if (const std::size_t point_index = digits.find('.'); point_index != std::string::npos) {
    digits.erase(point_index, 1);
    exponent = -static_cast<long>(digits.size() - point_index);
  }
  // Boost reads a leading zero as octal.
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return 0;
  if (exponent_index != std::string_view::npos) {
    exponent += std::stol(std::string(numeral.substr(exponent_index + 1)));
  }
  const Rational significand{Integer(digits)};
  const Rational scale{Integer(pow(Integer(10), static_cast<unsigned>(std::abs(exponent))))};
  return exponent < 0 ? significand / scale : significand * scale;
}

Rational get_shortest_decimal(double value) {
  if (std::abs(value) <= 0x1p53 && value == std::trunc(value)) return {value};
  std::array<char, 32> buffer{};
  const char* end =
      std::to_chars(buffer.begin(), buffer.end(), std::abs(value), std::chars_format::scientific)
          .ptr;
  const Rational magnitude = parse_decimal({buffer.data(), end});
  return value < 0 ? -magnitude : magnitude;
}

// Adds integers in units of the least last place, which avoids a GCD per term.
Rational sum_exactly(std::span<const double> terms) {
  constexpr int kFractionBits = std::numeric_limits<double>::digits - 1;
  int unit_exponent = 0;
  for (const double term : terms) {
    if (!std::isfinite(term)) return {term};
    if (term != 0) unit_exponent = std::min(unit_exponent, std::ilogb(term) - kFractionBits);
  }
  Rational sum;
  mpq_ptr result = sum.backend().data();
  Integer addend;
  for (const double term : terms) {
    if (term == 0) continue;
    const int exponent = std::ilogb(term) - kFractionBits;
    mpz_set_d(addend.backend().data(), std::ldexp(term, -exponent));
    addend <<= exponent - unit_exponent;
    mpz_add(mpq_numref(result), mpq_numref(result), addend.backend().data());
  }
  mpq_div_2exp(result, result, static_cast<mp_bitcnt_t>(-unit_exponent));
  return sum;
}

}  // namespace ftpl
