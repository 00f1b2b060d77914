// The RoundSolver of a structured domain.
#pragma once

#include <cstdint>
#include <memory>

#include "oracle/round_solver.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// Returns a solver with the problem's noise precision and tie rule. The rules `nearest` and
// `farthest` use `measure`. Requires an exact oracle without a `tie_callable`. `solve` throws
// InputError at a tie where the rule is intractable. `problem` and `round` must outlive the result.
std::unique_ptr<RoundSolver> make_structured_solver(const Problem& problem,
                                                    const StructuredRound& round, Rates rates,
                                                    std::uint64_t seed,
                                                    Measure measure = Measure::kL1);

}  // namespace ftpl
