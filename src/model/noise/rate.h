#pragma once

#include <cstddef>

#include "formula/formula.h"

namespace ftpl {

// Evaluates `eta` at t = round, T = rounds and d = dimension. Throws InputError unless the result
// is in [kMinRate, kMaxRate].
double evaluate_rate(const Formula& eta, std::size_t round, std::size_t rounds,
                     std::size_t dimension);

// Whether evaluate_rate accepts these arguments.
bool is_valid_rate(const Formula& eta, std::size_t round, std::size_t rounds,
                   std::size_t dimension);

class ExactReal;

ExactReal evaluate_rate_exactly(const Formula& eta, std::size_t round, std::size_t rounds,
                                std::size_t dimension);

}  // namespace ftpl
