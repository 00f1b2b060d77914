// A real number that a formula defines: a rational, or else an interval and a fingerprint.
//
// The fingerprint evaluates the defining expression modulo a 62-bit prime, with a hash in place of
// each value of a transcendental function (polynomial identity testing; Schwartz 1980). Expressions
// that agree as rational functions of those values, such as exp(1) + exp(2) and exp(2) + exp(1),
// have equal fingerprints. Two numbers count as equal if their intervals overlap and their
// fingerprints agree, which unequal numbers do with a probability of about 2^-62.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "numeric/rational.h"

namespace ftpl {

class ExactReal {
 public:
  ExactReal() = default;
  ExactReal(Rational value) : rational_(std::move(value)) {}  // NOLINT(*-explicit-*)
  // A non-finite `value` gives the enclosure [-inf, inf].
  explicit ExactReal(double value);

  // The value of the function `name` at (a, b), known only to lie in `enclosure`.
  static ExactReal make_symbol(std::string_view name, const ExactReal& a, const ExactReal& b,
                               Interval enclosure);
  static ExactReal get_pi();

  bool is_rational() const { return !symbolic_; }
  // The number itself if is_rational(), and otherwise a double in its interval.
  Rational to_rational() const;
  // The nearest double if is_rational().
  double to_double() const;
  Interval enclose() const;
  // -1, 0 or 1. Empty where the interval contains 0 and the fingerprint is not that of 0.
  std::optional<int> get_sign() const;

  ExactReal operator-() const;
  friend ExactReal operator+(const ExactReal& a, const ExactReal& b);
  friend ExactReal operator-(const ExactReal& a, const ExactReal& b);
  friend ExactReal operator*(const ExactReal& a, const ExactReal& b);
  // A divisor that may be 0 gives the enclosure [-inf, inf].
  friend ExactReal operator/(const ExactReal& a, const ExactReal& b);
  // The sign of a - b.
  friend std::optional<int> compare_exactly(const ExactReal& a, const ExactReal& b);

 private:
  struct Symbolic {
    Interval enclosure;
    std::uint64_t fingerprint = 0;
  };

  static ExactReal from_symbolic(Interval enclosure, std::uint64_t fingerprint);
  std::uint64_t get_fingerprint() const;

  Rational rational_;
  std::optional<Symbolic> symbolic_;
};

ExactReal get_absolute(const ExactReal& a);
ExactReal get_minimum(const ExactReal& a, const ExactReal& b);
ExactReal get_maximum(const ExactReal& a, const ExactReal& b);

}  // namespace ftpl
