// The check of monotonicity.h on a structured round. The methods are in docs/methods.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "monotonicity/least_shift/shift_decision.h"
#include "monotonicity/structured_check.h"

namespace ftpl {

// As MonotonicityResult, but about the input as typed.
struct StructuredMonotonicityResult {
  Estimate violation{};
  bool exhaustive = false;
  std::optional<double> smallest_shift{};
  ViolationEvidence evidence = ViolationEvidence::kNone;
  // Set if the evidence is kProved, for the first get_max_witness_count(d) such results.
  std::optional<StructuredFailure> witness{};
  std::uint64_t draws = 0;
};

// A witness has several vectors of d numbers, so this bounds the size of a result.
std::size_t get_max_witness_count(std::size_t dimension);

// Returns d results. Those of the coordinates that are not in `coordinates` hold exhaustively. The
// default effort of the search for a violation is proportional to `default_draw_count`. The
// entries of `decisions` for `coordinates` are tightened.
std::vector<StructuredMonotonicityResult> check_structured_monotonicity(
    const StructuredMonotonicityCheck& check, const std::vector<std::size_t>& coordinates,
    const MonotonicityOptions& options, std::uint64_t default_draw_count,
    std::span<ShiftDecision> decisions, const ExecutionContext& execution = {});

}  // namespace ftpl
