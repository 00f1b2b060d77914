// Correctly rounded sums and grid values (round to nearest, ties to even).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ftpl {

double sum_correctly_rounded(std::span<const double> terms);

class ExactReal;

// Returns `size` >= 2 evenly spaced values. For 0.3 to 0.8 and size 51, they are the doubles
// nearest to 0.3, 0.31, 0.32, ...
std::vector<double> make_uniform_axis(const ExactReal& lower, const ExactReal& upper,
                                      std::size_t size);

}  // namespace ftpl
