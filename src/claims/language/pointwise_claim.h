// Judges an inequality about every sigma and every choice of minimizers.
//
// Guarantee: it is violated only at a witness that exact arithmetic confirms. It holds only if it
// is proved from the ranges of its variables, for every choice of listed points, or at every
// outcome of discrete noise.
#pragma once

#include <cstdint>
#include <string>

#include "claims/claim.h"

namespace ftpl {

struct PointwiseOptions {
  std::string purpose;           // names the random stream
  std::uint64_t draw_count = 0;  // the default; reduced for expensive draws
  bool seeks_proof = true;
  bool tries_ties = false;  // whether to construct ties where no draw fails
};

// Returns one outcome, or one per coordinate. Throws InputError if a side is undefined at a draw.
ClaimOutcomes judge_pointwise_inequality(const CompiledInequality& inequality,
                                         const ClaimContext& context,
                                         const SamplingContext& sampling,
                                         const PointwiseOptions& options);

}  // namespace ftpl
