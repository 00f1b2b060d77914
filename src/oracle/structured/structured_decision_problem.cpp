#include "oracle/structured/structured_decision_problem.h"

#include "oracle/structured/structured_constants.h"
#include "oracle/structured/structured_solver.h"

namespace ftpl {
namespace {

class StructuredRoundOracle final : public RoundOracle {
 public:
  StructuredRoundOracle(StructuredRound round, const StructuredConstants& constants)
      : round_(std::move(round)), constants_(constants.make_round_constants(round_.loss)) {}

  std::size_t get_round() const override { return round_.number; }
  const RoundConstants& get_constants() const override { return *constants_; }
  std::unique_ptr<RoundSolver> make_solver(const Problem& problem, Rates rates, std::uint64_t seed,
                                           Measure measure) const override {
    return make_structured_solver(problem, round_, rates, seed, measure);
  }
  const StructuredRound* as_structured() const override { return &round_; }

 private:
  StructuredRound round_;
  std::unique_ptr<RoundConstants> constants_;
};

class StructuredDecisionProblem final : public DecisionProblem {
 public:
  explicit StructuredDecisionProblem(const Problem& problem) : constants_(problem.structure) {}

  const ProblemConstants& get_constants() const override { return constants_; }

  const RoundOracle& advance_to(const Problem& problem, std::size_t round) override {
    oracle_ = std::make_unique<StructuredRoundOracle>(
        make_structured_round(problem.structure, round,
                              oracle_ ? oracle_->as_structured() : nullptr),
        constants_);
    return *oracle_;
  }

 private:
  StructuredConstants constants_;
  std::unique_ptr<StructuredRoundOracle> oracle_;
};

}  // namespace

std::unique_ptr<DecisionProblem> make_structured_decision_problem(const Problem& problem) {
  return std::make_unique<StructuredDecisionProblem>(problem);
}

}  // namespace ftpl
