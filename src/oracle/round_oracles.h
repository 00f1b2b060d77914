// The oracles of rounds t and t + 1. They do not depend on eta, so a sweep of rates shares them.
#pragma once

#include <memory>

#include "model/losses/round.h"
#include "model/problem.h"
#include "oracle/enumerated/oracle.h"

namespace ftpl {

struct RoundOracles {
  Round round;
  std::shared_ptr<const Oracle> before;
  std::shared_ptr<const Oracle> after;
};

// The oracles' region contains the noise support and every upward shift of it. If `previous` is the
// preceding round, its `after` oracle is reused. Ties are resolved on the input as typed if
// has_exact_ties is true.
RoundOracles make_oracles(const Problem& problem, Round round,
                          const RoundOracles* previous = nullptr);

// As make_oracles, but always resolves ties on the input as typed.
RoundOracles make_exact_oracles(const Problem& problem, Round round);

}  // namespace ftpl
