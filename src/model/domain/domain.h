// Domain, and the functions on it that are not public.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formula/rounding_bound.h"
#include "ftpl/domain.h"
#include "ftpl/matrix.h"
#include "numeric/interval.h"

namespace ftpl {

std::shared_ptr<const ExactCoordinates> make_exact_coordinates(Notation notation);

// Throws InputError if `copies` copies of the domain exceed the size limits or the available
// memory. `points` is a double because it can overflow an integer.
void check_memory_for_domain(double points, std::size_t dimension, std::size_t copies = 1);

std::vector<double> get_point_coordinates(const Domain& domain, std::size_t point);

// "point 4 (w = [0.5, 1])", for messages.
std::string describe_point(const Domain& domain, std::size_t point);

}  // namespace ftpl
