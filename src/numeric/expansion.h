// A floating-point expansion: an exact sum of doubles and their products, stored as nonoverlapping
// doubles (Shewchuk, "Adaptive precision floating-point arithmetic"). Much faster than a rational.
#pragma once

#include <utility>
#include <vector>

#include "numeric/interval.h"

namespace ftpl {

class Expansion {
 public:
  void clear();
  void add(double value);
  void add_product(double a, double b);
  void subtract(const Expansion& other);

  int sign() const;
  // The tightest interval of doubles that contains the sum.
  Interval enclosure() const;

 private:
  void grow(double value);

  std::vector<double> components_;  // nonzero, in increasing order of magnitude
  // Products that could overflow or underflow, which are evaluated as rationals.
  std::vector<std::pair<double, double>> out_of_range_products_;
};

}  // namespace ftpl
