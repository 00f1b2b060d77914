#include "model/noise/rate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "formula/branch_filter.h"
#include "formula/exact.h"
#include "formula/tree.h"

namespace ftpl {
namespace {

bool is_narrow(Interval enclosure) {
  return enclosure.width() < 0x1p-46 * std::abs(enclosure.lower);
}

// A constant rate is evaluated exactly and rounded once, which avoids cancellation error.
bool needs_exact_evaluation(const Formula& eta, std::array<std::size_t, 3> counts, double rate) {
  if (!eta.uses(0)) return eta.tree().size() > 1;
  if (!formula::has_branches(eta.tree())) return false;
  std::array<Interval, 3> arguments;
  std::ranges::transform(counts, arguments.begin(), [](std::size_t count) {
    return Interval::point(static_cast<double>(count));
  });
  const Interval enclosure = eta.enclose(arguments);
  return !is_narrow(get_hull(enclosure, Interval::point(rate)));
}

double evaluate_unchecked_rate(const Formula& eta, std::size_t round, std::size_t rounds,
                               std::size_t dimension) {
  double rate = eta.evaluate(std::array{static_cast<double>(round), static_cast<double>(rounds),
                                        static_cast<double>(dimension)});
  if (needs_exact_evaluation(eta, {round, rounds, dimension}, rate)) {
    const ExactReal exact = evaluate_rate_exactly(eta, round, rounds, dimension);
    if (exact.is_rational() || (is_narrow(exact.enclose()) &&
                                !is_narrow(get_hull(exact.enclose(), Interval::point(rate)))))
      rate = exact.to_double();
  }
  return rate;
}

bool is_within_rate_limits(double rate) { return rate >= kMinRate && rate <= kMaxRate; }

}  // namespace

bool is_valid_rate(const Formula& eta, std::size_t round, std::size_t rounds,
                   std::size_t dimension) {
  return is_within_rate_limits(evaluate_unchecked_rate(eta, round, rounds, dimension));
}

double evaluate_rate(const Formula& eta, std::size_t round, std::size_t rounds,
                     std::size_t dimension) {
  const double rate = evaluate_unchecked_rate(eta, round, rounds, dimension);
  if (!is_within_rate_limits(rate)) {
    throw_input_error("eta = {} is {} at t = {}: expected a positive rate, from {} to {}",
                      eta.text(), rate, round, kMinRate, kMaxRate);
  }
  return rate;
}

ExactReal evaluate_rate_exactly(const Formula& eta, std::size_t round, std::size_t rounds,
                                std::size_t dimension) {
  return evaluate_exactly(
      eta, std::array<ExactReal, 3>{Rational(round), Rational(rounds), Rational(dimension)});
}

}  // namespace ftpl
