// DecisionProblem and RoundOracle for a problem whose points are listed.
#pragma once

#include <memory>

#include "model/constants/enumerated_constants.h"
#include "oracle/decision_problem.h"
#include "oracle/round_oracles.h"

namespace ftpl {

class EnumeratedRoundOracle final : public RoundOracle {
 public:
  // `oracles` must outlive this object.
  EnumeratedRoundOracle(const Problem& problem, const RoundOracles& oracles)
      : oracles_(oracles), constants_(problem, oracles.round.number, oracles.round.loss) {}

  std::size_t get_round() const override { return oracles_.round.number; }
  const RoundConstants& get_constants() const override { return constants_; }
  std::unique_ptr<RoundSolver> make_solver(const Problem& problem, Rates rates, std::uint64_t seed,
                                           Measure measure) const override;
  const RoundOracles* as_enumerated() const override { return &oracles_; }

 private:
  const RoundOracles& oracles_;
  EnumeratedRoundConstants constants_;
};

std::unique_ptr<DecisionProblem> make_enumerated_problem(const Problem& problem);

}  // namespace ftpl
