// Formats the qualifications of verdicts: replaced parameters, vacuous bounds, skipped claims and
// unchecked rounds. Tables, figures and the HTML report share this wording.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "results/result.h"
#include "results/tables/table.h"

namespace ftpl {

// "shift", "delta" or "shift and delta". Empty if `entry` has no key `replaced`.
std::string format_replaced_parameters(const Json& entry);

// "judged with your shift = G/2, not the paper's, ...": gives the replaced values of `entry`, which
// must have the key `replaced`.
std::string describe_replacements(const Json& entry);

// The worst verdict of `claims` and its extent, such as "violated in 2 of 6 (vacuous in 3 of 6)".
// `claims` must not be empty.
std::string summarize_verdicts(std::span<const Json* const> claims);

// The estimated ratio of the claim's sides, or its range where that exceeds a tenth of it.
TableCell format_ratio(const Json& claim);

// ", in 16 of 100 rounds", counting the rounds that occur in `entries`. Empty if all of the
// problem's rounds occur, or if the command does not sweep rounds.
std::string format_round_coverage(const Json& result, const Json& entries);

// Adds a note to `table` if any of `entries` has the key `rests_on_rounding`.
void add_rounding_note(const Json& entries, Table& table);

// Why the result fails under --strict although no claim is violated. Empty without --strict, and
// after an interruption, which has its own exit status.
std::optional<std::string> find_strict_failure(const Json& result);

}  // namespace ftpl
