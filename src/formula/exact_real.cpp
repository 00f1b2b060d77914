#include "formula/exact_real.h"

#include <algorithm>
#include <boost/integer/mod_inverse.hpp>
#include <cfloat>
#include <cmath>
#include <string>

#include "base/serialization.h"
#include "formula/enclosures.h"

namespace ftpl {
namespace {

constexpr std::uint64_t kFingerprintPrime = (std::uint64_t{1} << 62U) - 57;
// Repeated squaring doubles the digits each time, so a longer product keeps only its fingerprint.
constexpr std::size_t kMaxLimbCount = 4096;

std::uint64_t multiply_residues(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b % kFingerprintPrime);
}

std::uint64_t divide_residues(std::uint64_t a, std::uint64_t b) {
  return multiply_residues(a, boost::integer::mod_inverse<std::int64_t>(
                                  static_cast<std::int64_t>(b), kFingerprintPrime));
}

std::size_t count_limbs(const Rational& value) {
  return mpz_size(mpq_numref(value.backend().data())) +
         mpz_size(mpq_denref(value.backend().data()));
}

bool may_be_undefined(const ExactReal& value) {
  return !value.is_rational() && value.enclose() == formula::enclosures::kReals;
}

}  // namespace

ExactReal::ExactReal(double value) : rational_(std::isfinite(value) ? value : 0.0) {
  if (!std::isfinite(value)) symbolic_ = {formula::enclosures::kReals, 1};
}

ExactReal ExactReal::from_symbolic(Interval enclosure, std::uint64_t fingerprint) {
  if (!(enclosure.lower <= enclosure.upper)) enclosure = formula::enclosures::kReals;
  if (enclosure.lower == enclosure.upper && std::isfinite(enclosure.lower)) {
    return ExactReal(enclosure.lower);
  }
  ExactReal result;
  if (fingerprint != 0 || !enclosure.contains(0)) result.symbolic_ = {enclosure, fingerprint};
  return result;
}

ExactReal ExactReal::make_symbol(std::string_view name, const ExactReal& a, const ExactReal& b,
                                 Interval enclosure) {
  const std::uint64_t hash =
      digest_values(std::string(name), a.get_fingerprint(), b.get_fingerprint());
  return from_symbolic(enclosure, 1 + hash % (kFingerprintPrime - 1));
}

ExactReal ExactReal::get_pi() { return make_symbol("pi", {}, {}, formula::enclosures::kPi); }

std::uint64_t ExactReal::get_fingerprint() const {
  if (symbolic_) return symbolic_->fingerprint;
  const auto* value = rational_.backend().data();
  return divide_residues(mpz_fdiv_ui(mpq_numref(value), kFingerprintPrime),
                         mpz_fdiv_ui(mpq_denref(value), kFingerprintPrime));
}

Rational ExactReal::to_rational() const {
  if (!symbolic_) return rational_;
  const double midpoint = to_double();
  return {std::isnan(midpoint) ? 0.0 : std::clamp(midpoint, -DBL_MAX, DBL_MAX)};
}

double ExactReal::to_double() const {
  if (!symbolic_) return round_to_nearest(rational_);
  // Symmetric in sign, and for pi the nearest double.
  return symbolic_->enclosure.lower / 2 + symbolic_->enclosure.upper / 2;
}

Interval ExactReal::enclose() const {
  return symbolic_ ? symbolic_->enclosure : ftpl::enclose(rational_);
}

std::optional<int> ExactReal::get_sign() const {
  if (!symbolic_) return rational_.sign();
  if (symbolic_->enclosure.contains(0)) return std::nullopt;
  return symbolic_->enclosure.lower > 0 ? 1 : -1;
}

ExactReal ExactReal::operator-() const {
  if (!symbolic_) return {-rational_};
  return from_symbolic(-enclose(), (kFingerprintPrime - get_fingerprint()) % kFingerprintPrime);
}

ExactReal operator+(const ExactReal& a, const ExactReal& b) {
  if (a.is_rational() && b.is_rational()) return {a.rational_ + b.rational_};
  // An operand that may be undefined must not cancel.
  if (may_be_undefined(a) || may_be_undefined(b))
    return ExactReal::make_symbol("+", a, b, formula::enclosures::kReals);
  return ExactReal::from_symbolic(a.enclose() + b.enclose(),
                                  (a.get_fingerprint() + b.get_fingerprint()) % kFingerprintPrime);
}

ExactReal operator-(const ExactReal& a, const ExactReal& b) {
  if (a.is_rational() && b.is_rational()) return {a.rational_ - b.rational_};
  return a + -b;
}

ExactReal operator*(const ExactReal& a, const ExactReal& b) {
  if (a.is_rational() && b.is_rational() &&
      count_limbs(a.rational_) + count_limbs(b.rational_) <= kMaxLimbCount) {
    return {a.rational_ * b.rational_};
  }
  // A zero factor must not absorb an operand that may be undefined.
  if (may_be_undefined(a) || may_be_undefined(b))
    return ExactReal::make_symbol("*", a, b, formula::enclosures::kReals);
  return ExactReal::from_symbolic(a.enclose() * b.enclose(),
                                  multiply_residues(a.get_fingerprint(), b.get_fingerprint()));
}

ExactReal operator/(const ExactReal& a, const ExactReal& b) {
  if (b.get_sign().value_or(0) == 0) {
    return ExactReal::make_symbol("/", a, b, formula::enclosures::kReals);
  }
  if (b.is_rational()) return a * ExactReal(1 / b.rational_);
  return ExactReal::from_symbolic(a.enclose() / b.enclose(),
                                  divide_residues(a.get_fingerprint(), b.get_fingerprint()));
}

std::optional<int> compare_exactly(const ExactReal& a, const ExactReal& b) {
  if (!a.is_rational() || !b.is_rational()) return (a - b).get_sign();
  return std::clamp(a.rational_.compare(b.rational_), -1, 1);
}

ExactReal get_absolute(const ExactReal& a) { return get_maximum(a, -a); }

ExactReal get_minimum(const ExactReal& a, const ExactReal& b) {
  if (const auto order = compare_exactly(a, b)) return *order > 0 ? b : a;
  return -get_maximum(-a, -b);
}

ExactReal get_maximum(const ExactReal& a, const ExactReal& b) {
  if (const auto order = compare_exactly(a, b)) return *order < 0 ? b : a;
  const Interval first = a.enclose();
  const Interval second = b.enclose();
  return ExactReal::make_symbol(
      "max", a + b, a * b,
      {std::max(first.lower, second.lower), std::max(first.upper, second.upper)});
}

}  // namespace ftpl
