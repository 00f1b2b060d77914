// Writes a candidate as a problem file, the witness.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/candidate.h"

namespace ftpl {

// The name of `claim` in a witness file, as passed to --claim.
std::string get_witness_claim_name(const Claim& claim);

// User-supplied text appears in the result only inside TOML strings.
std::string format_witness_toml(const SearchSpecification& specification,
                                const Candidate& candidate);

// Throws InputError if `path` is not writable, is the search's `input`, or is an existing file
// other than an empty file or an unmodified witness.
void check_witness_path(const std::filesystem::path& path, const std::filesystem::path& input = {});

// Writes a checksum line, by which check_witness_path() recognizes the file, a comment with the
// replay command, and `toml`.
void write_witness(const std::filesystem::path& path, const std::string& toml,
                   const std::vector<std::string>& check_options);

}  // namespace ftpl
