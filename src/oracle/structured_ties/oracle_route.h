// The oracle settings that need the points of a structured problem listed.
#pragma once

#include "model/problem.h"

namespace ftpl {

// Calls require_enumeration for an approximate oracle or a `tie_callable`. If `may_tie` is set and
// the tie rule could be intractable on the structure, calls try_enumeration.
void enumerate_for_oracle_settings(Problem& problem, bool may_tie);

}  // namespace ftpl
