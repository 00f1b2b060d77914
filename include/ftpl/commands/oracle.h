// `ftpl oracle`: computes the exact minimizers of one round at given noise vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "ftpl/commands/command.h"
#include "ftpl/numeric_table.h"
#include "ftpl/options.h"

namespace ftpl {

struct OracleOptions {
  std::optional<std::size_t> round;  // 1 to T + 1; default T
  std::optional<std::string> ties;
  // The .npy output file for the chosen indices. If set, the result lists individual rows only for
  // small inputs.
  std::optional<std::filesystem::path> indices;
  std::uint64_t seed = 0;                         // seeds the tie rule
  std::optional<std::filesystem::path> points{};  // as `indices`, for their n x d coordinates
};

// `sigmas` is n x d, with one noise vector per row.
Result oracle(const ProblemSource& problem, const NumericTable& sigmas,
              const OracleOptions& options = {}, const Monitor& monitor = {});

}  // namespace ftpl
