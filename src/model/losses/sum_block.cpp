#include "model/losses/sum_block.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "model/domain/nearest_double.h"
#include "numeric/error_free.h"
#include "numeric/simd/array_loops.h"
#include "numeric/simd/element.h"

namespace ftpl {

SumBlock::SumBlock(std::size_t first_point, std::size_t points, std::size_t interleaved_round_count)
    : first_point_(first_point), points_(points), size_(points * interleaved_round_count) {}

void SumBlock::throw_overflow_error(std::size_t entry) const {
  throw_input_error(
      "the sum of the losses at point {} exceeds 1.8e308, the largest double: scale them down",
      first_point_ + entry % points_);
}

void SumBlock::accumulate_in_place(std::span<double> values) {
  for (AlignedDoubles& plane : planes_) {
    if (!two_sum_in_place(plane.data(), values)) return;
  }
  // After an overflow the error term is NaN, which passes through every plane.
  if (const std::size_t invalid_index = find_first_non_finite(values);
      invalid_index < values.size())
    throw_overflow_error(invalid_index);
  two_sum_in_place(planes_.emplace_back(size_).data(), values);
}

void SumBlock::accumulate(std::size_t entry, double value) {
  for (std::size_t p = 0; value != 0; ++p) {
    if (p == planes_.size()) planes_.emplace_back(size_);
    const auto [sum, error] = two_sum(planes_[p][entry], value);
    if (!std::isfinite(error)) throw_overflow_error(entry);
    planes_[p][entry] = sum;
    value = error;
  }
}

void SumBlock::accumulate_in_place(SumBlock& other) {
  for (AlignedDoubles& plane : other.planes_) {
    for (std::size_t first = 0; first < plane.size(); first += points_) {
      accumulate_in_place(std::span(plane).subspan(first, points_));
    }
  }
}

void SumBlock::round_to_nearest(std::span<double> sums) const {
  if (planes_.empty()) return;
  std::ranges::copy(planes_[0], sums.begin());
  if (planes_.size() == 1) return;
  AlignedDoubles errors = planes_[1];
  two_sum_in_place(sums.data(), errors);
  for (std::size_t i = 0; planes_.size() > 2 && i < size_; ++i) {
    double remainder_bound = 0;
    for (std::size_t p = 2; p < planes_.size(); ++p) remainder_bound += std::abs(planes_[p][i]);
    const double error_bound = 2 * remainder_bound + 0x1p-50 * std::abs(errors[i]);
    const bool is_rounding_decided =
        sums[i] + (errors[i] - error_bound) == sums[i] + (errors[i] + error_bound);
    if (remainder_bound != 0 && !is_rounding_decided) sums[i] = sum_correctly_rounded(terms(i));
  }
  if (const std::size_t invalid_index = find_first_non_finite(sums); invalid_index < sums.size())
    throw_overflow_error(invalid_index);
}

std::vector<double> SumBlock::terms(std::size_t entry) const {
  std::vector<double> nonzero_terms;
  for (const AlignedDoubles& plane : planes_) {
    if (plane[entry] != 0) nonzero_terms.push_back(plane[entry]);
  }
  return nonzero_terms;
}

bool SumBlock::is_double(std::size_t entry) const {
  double total = 0;
  for (const AlignedDoubles& plane : planes_) {
    const auto [sum, error] = two_sum(total, plane[entry]);
    if (error != 0) return false;
    total = sum;
  }
  return true;
}

}  // namespace ftpl
