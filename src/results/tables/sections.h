// Renders a result's JSON as tables. kSections in sections.cpp maps each section to its renderer.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "results/result.h"
#include "results/tables/table.h"

namespace ftpl {

std::vector<Table> make_result_tables(const Json& result);

// The key of the section that answers the result's command.
std::string get_main_section(const Json& result);

// Each renderer takes the whole result, and is called only if its section exists and is not empty.
std::vector<Table> make_stability_tables(const Json& result);
std::vector<Table> make_distribution_tables(const Json& result);
std::vector<Table> make_claims_tables(const Json& result);
std::vector<Table> make_hunt_tables(const Json& result);
std::vector<Table> make_oracle_tables(const Json& result);

// Formats entry[key] with `digits` significant digits. The cell is empty if it is missing or null.
TableCell format_field(const Json& entry, const char* key, int digits = 4);

// Returns a label such as "round 3, eta 0.1, w2". Includes eta only if the result sweeps several
// values.
std::string format_sweep_position(const Json& result, const Json& entry);

// {d, size, round, eta, next_eta}, which identifies the entries of one sweep step.
using SweepKey = std::array<double, 5>;
SweepKey get_sweep_key(const Json& entry);

// A claim's name, marked if it is unpublished or has a replaced parameter.
std::string format_claim_label(const Json& claim, const char* key = "name");
// Whether the claim is about every sigma, so that its left side is the probability that it fails.
bool is_pointwise_claim(const Json& claim);
// The verdict, with the suffix " (vacuous)" where that applies.
std::string format_verdict(const Json& claim);
// In descending order of severity. A verdict's rank is its index in this array.
inline constexpr std::array kRankedVerdicts = {"violated", "undecided", "unrefuted", "holds",
                                               "skipped"};
int get_verdict_rank(const Json& claim);

// Returns text such as "(1, 0.5, 1/3)". A long vector gives its first values or, if it is sparse,
// its first nonzero ones: "([3] = 1, [17] = 1, 998 zeros)".
std::string format_json_vector(const Json& numbers);
std::string format_witness(const Json& witness);

}  // namespace ftpl
