// The SIMD loops of the `breakpoints` estimator. Each array has one entry per column of the
// parametric solver. Results are bit-identical on every target.
#pragma once

#include <cstddef>

namespace ftpl {

// out[i] = clamp(in[i], lower[i], upper[i]) * scale[i]. `out` may equal `in`.
void clamp_and_scale(const double* in, const double* lower, const double* upper,
                     const double* scale, std::size_t count, double* out);

// Writes the i with bonuses[i] > min(before[i], after[i]) to `indices` in order, and returns their
// number.
std::size_t list_reached_columns(const double* before, const double* after, const double* bonuses,
                                 std::size_t count, std::size_t* indices);

// A function of a difference x: magnitude * |x| + slope * x.
struct DifferenceTerm {
  double magnitude = 1;
  double slope = 0;
};

// With x = before[i] - after[i], writes lengths[i] * |x| to moves[i], and returns the sum of
// weights[i] * term(x).
double sum_differences(const double* before, const double* after, const double* lengths,
                       const double* weights, DifferenceTerm term, std::size_t count,
                       double* moves);

}  // namespace ftpl
