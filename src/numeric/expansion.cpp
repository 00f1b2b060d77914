#include "numeric/expansion.h"

#include <cmath>

#include "numeric/error_free.h"
#include "numeric/rational.h"

namespace ftpl {
namespace {

constexpr double kMaxComponent = 0x1p900;
constexpr double kMinExactProduct = 0x1p-900;

}  // namespace

void Expansion::clear() {
  components_.clear();
  out_of_range_products_.clear();
}

void Expansion::add(double value) {
  if (std::abs(value) > kMaxComponent) {
    out_of_range_products_.emplace_back(value, 1);
  } else {
    grow(value);
  }
}

void Expansion::add_product(double a, double b) {
  if (a == 0 || b == 0) return;
  const auto [product, error] = two_product(a, b);
  if (std::abs(product) > kMaxComponent || std::abs(product) < kMinExactProduct) {
    out_of_range_products_.emplace_back(a, b);
    return;
  }
  grow(error);
  grow(product);
}

void Expansion::subtract(const Expansion& other) {
  for (const double component : other.components_) grow(-component);
  for (const auto& [a, b] : other.out_of_range_products_)
    out_of_range_products_.emplace_back(-a, b);
}

void Expansion::grow(double value) {
  if (value == 0) return;
  std::size_t component_count = 0;
  for (const double component : components_) {
    const auto [sum, error] = two_sum(value, component);
    if (error != 0) components_[component_count++] = error;
    value = sum;
  }
  components_.resize(component_count);
  if (value != 0) components_.push_back(value);
}

int Expansion::sign() const {
  const Interval leading = out_of_range_products_.empty()
                               ? Interval::point(components_.empty() ? 0 : components_.back())
                               : enclosure();
  return static_cast<int>(leading.upper > 0) - static_cast<int>(leading.lower < 0);
}

Interval Expansion::enclosure() const {
  if (out_of_range_products_.empty() && components_.size() < 2)
    return Interval::point(components_.empty() ? 0 : components_[0]);
  Rational sum = sum_exactly(components_);
  for (const auto& [a, b] : out_of_range_products_) sum += Rational(a) * Rational(b);
  return enclose(sum);
}

}  // namespace ftpl
