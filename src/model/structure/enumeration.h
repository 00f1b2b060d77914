// Lists the points of a structured problem, for the features that need them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/problem.h"

namespace ftpl {

// Stratified sampling on a list of points is effective up to this dimension.
inline constexpr std::size_t kMaxStratifiedDimension = 16;
// Listing so many coordinates, points times dimension, takes about a second.
inline constexpr double kModerateCoordinateCount = 1 << 25;

// Sets problem.domain and problem.losses if the problem is structured and its points fit the limits
// and the memory, and have at most `max_coordinate_count` coordinates in all. Returns false if the
// problem is still structured.
bool try_enumeration(Problem& problem, std::optional<double> max_coordinate_count = {});

// As try_enumeration, but throws InputError if the points do not fit. `feature` is a noun phrase
// that begins the message "... needs a list of the points".
void require_enumeration(Problem& problem, std::string_view feature);

// A digest of the domain and of the rounded losses of every round, for checkpoints.
std::uint64_t compute_structure_digest(const StructuredProblem& problem);

}  // namespace ftpl
