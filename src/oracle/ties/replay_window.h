// The windows of earlier rounds that a tie rule with a history replays.
//
// A round without a tie determines its decision regardless of earlier rounds. A replay therefore
// tries geometrically growing windows, and reaches round 1 only for draws that tie in every round.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftpl {

// The last window exceeds any horizon.
inline constexpr std::size_t kReplayWindowCount = 16;
// Draws from this index on are pilot draws. They may stop after kPilotWindowCount windows, so their
// decisions are approximate.
inline constexpr std::uint64_t kPilotDrawOffset = std::uint64_t{1} << 52U;
inline constexpr std::size_t kPilotWindowCount = 3;

// The first round of the window with the zero-based index `level`, which ends before `round`.
inline std::size_t get_replay_start(std::size_t round, std::size_t level) {
  const std::size_t length = std::size_t{1} << (2 * level);
  return 2 * length < round ? round - length : 1;
}

// Copies the given rows of a row-major table with `width` columns.
inline std::vector<double> gather_rows(std::span<const double> table, std::size_t width,
                                       std::span<const std::size_t> rows) {
  std::vector<double> gathered(rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::copy_n(&table[rows[i] * width], width, &gathered[i * width]);
  return gathered;
}

}  // namespace ftpl
