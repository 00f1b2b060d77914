// Limits on problem size, and memory checks. docs/limits.md lists the limits for users.
#pragma once

#include <cstddef>
#include <string_view>

namespace ftpl {

inline constexpr std::size_t kMaxPoints = 100'000'000;
inline constexpr std::size_t kMaxDimension = 100'000;
inline constexpr std::size_t kMaxRounds = 100'000'000;
inline constexpr std::size_t kMaxTomlBytes = 10'000'000;
// Squared distances stay finite.
inline constexpr double kMaxCoordinate = 1e150;
// Z / eta stays finite.
inline constexpr double kMinRate = 1e-300;
inline constexpr double kMaxRate = 1e300;

// Bytes that the process can still allocate: the minimum of the machine's available memory and the
// remainders under its cgroup and resource limits.
double get_available_memory();

// Throws InputError if `bytes` exceeds the available memory. Call it before allocating. `subject`
// begins the message "... needs 3 GB of memory".
void require_memory(double bytes, std::string_view subject);

}  // namespace ftpl
