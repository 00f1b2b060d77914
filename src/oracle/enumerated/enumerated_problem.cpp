#include "oracle/enumerated/enumerated_problem.h"

#include <optional>

namespace ftpl {
namespace {

class EnumeratedProblem final : public DecisionProblem {
 public:
  explicit EnumeratedProblem(const Problem& problem)
      : constants_(problem), cursor_(problem.domain, problem.losses) {}

  const ProblemConstants& get_constants() const override { return constants_; }

  const RoundOracle& advance_to(const Problem& problem, std::size_t round) override {
    round_oracle_.reset();
    if (oracles_.round.number + 1 != round) oracles_ = {};  // nothing to reuse: free it first
    oracles_ =
        make_oracles(problem, cursor_.advance_to(round), oracles_.after ? &oracles_ : nullptr);
    return round_oracle_.emplace(problem, oracles_);
  }

 private:
  EnumeratedConstants constants_;
  RoundCursor cursor_;
  RoundOracles oracles_;
  std::optional<EnumeratedRoundOracle> round_oracle_;
};

}  // namespace

std::unique_ptr<RoundSolver> EnumeratedRoundOracle::make_solver(const Problem& problem, Rates rates,
                                                                std::uint64_t seed,
                                                                Measure measure) const {
  return make_enumerated_solver(problem, oracles_, rates, seed, measure);
}

std::unique_ptr<DecisionProblem> make_enumerated_problem(const Problem& problem) {
  return std::make_unique<EnumeratedProblem>(problem);
}

}  // namespace ftpl
