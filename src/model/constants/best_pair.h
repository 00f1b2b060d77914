// Tracks the pair of points with the maximum distance or loss slope, comparing pairs exactly.
#pragma once

#include <optional>
#include <span>

#include "model/constants/constants.h"
#include "numeric/error_free.h"

namespace ftpl {

// Defines the score of a pair: |loss difference| / distance, or the distance if `loss` is empty.
// For Norm::kL2 the score is squared, which keeps it rational.
struct PairMetric {
  const Domain* domain = nullptr;
  std::span<const double> loss;
  Norm norm = Norm::kL1;

  int power() const { return norm == Norm::kL2 ? 2 : 1; }
};

// |a - b| = rounded + error exactly, unless it overflows. `exceeds` compares the exact values.
struct AbsoluteDifference {
  double rounded = 0;
  double error = 0;

  static AbsoluteDifference between(double a, double b) {
    const double high = a > b ? a : b;
    const double low = a < b ? a : b;
    const auto difference = two_difference(high, low);
    return {difference.rounded, difference.error};
  }
  bool exceeds(AbsoluteDifference other) const {
    // Branch-free: equal `rounded` values occur in an order that the branch predictor cannot learn.
    return (static_cast<int>(rounded > other.rounded) |
            (static_cast<int>(rounded == other.rounded) & static_cast<int>(error > other.error))) !=
           0;
  }
};

struct PointPair {
  PointIndex from = 0;
  PointIndex to = 0;

  bool operator==(const PointPair&) const = default;
};

class MaxPairTracker {
 public:
  MaxPairTracker(const PairMetric& measure, PointPair first);

  // Stores `pair` and returns true if its score is strictly greater than the stored pair's.
  bool update_if_greater(PointPair pair);

  PointPair pair() const { return pair_; }
  // The score times 2^exponent, rounded down.
  double get_scaled_score(int exponent) const;
  // The tightest enclosure of the distance or slope (not squared).
  Interval value() const;

 private:
  struct Fraction {
    double numerator;
    double denominator;
  };

  // Returns the score if its numerator and denominator are exact doubles of moderate exponent.
  std::optional<Fraction> find_exact_fraction(PointPair pair) const;

  PairMetric measure_;
  PointPair pair_;
  std::optional<Fraction> fraction_;
};

}  // namespace ftpl
