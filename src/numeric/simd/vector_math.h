// In-place elementary functions over arrays, dispatched to the widest SIMD target. Each is within 4
// ulp of the true value on its whole domain, and matches <cmath> outside it. A result does not
// depend on the element's index or on other elements.
#pragma once

#include <span>

namespace ftpl {

void exp_in_place(std::span<double> values);
void log_in_place(std::span<double> values);
void expm1_in_place(std::span<double> values);
void log1p_in_place(std::span<double> values);
void tanh_in_place(std::span<double> values);
void sin_in_place(std::span<double> values);
void cos_in_place(std::span<double> values);

}  // namespace ftpl
