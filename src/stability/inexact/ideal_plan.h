// Method `ideal`: runs the best estimator of the ideal problem (tie_slack.h), and widens its
// intervals by the range of each quantity times a bound on the probability of a disagreement
// (disagreement.h). The result holds for every tie rule.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "oracle/enumerated/enumerated_problem.h"
#include "stability/estimator.h"

namespace ftpl {

// The noise must be continuous, and the oracle enumerated or structured.
class IdealPlan final : public EstimatorPlan {
 public:
  // Whether the inexactness is so small that the plan is worth its pilot run.
  static bool is_promising(const RoundContext& context);

  explicit IdealPlan(RoundContext& context);
  IdealPlan(const IdealPlan&) = delete;
  IdealPlan& operator=(const IdealPlan&) = delete;

  double predict_work() override { return predicted_work_; }
  std::optional<Stability> run(const std::string& method,
                               std::span<const Estimate> enclosure) override;
  // Empty if `auto` finds disagreements too frequent for the target. `run` then samples directly.
  std::optional<Stability> try_run(const std::string& method);
  // An upper bound on that of a disagreement, and so of a tie. Requires a finished run.
  double get_disagreement_probability() const { return disagreement_probability_; }

 private:
  const RoundOracle& get_ideal_oracle() const;
  // Returns the predicted work of reaching the whole target on the ideal problem.
  double run_ideal_pilot();
  void choose_allowance_share(double ideal_work);
  // The probability of a disagreement that would use up the whole half-width of `target`.
  double get_affordable_probability(const StoppingRule& target) const;
  double predict_disagreement_draws(double probability) const;
  Stability add_allowance(Stability ideal, const std::string& method) const;

  RoundContext& context_;
  Problem ideal_problem_;
  RoundOracles ideal_oracles_;
  std::optional<EnumeratedRoundOracle> ideal_oracle_;  // a structured oracle serves both problems
  std::vector<Interval> quantity_ranges_;
  double disagreement_probability_;
  double min_mean_ = 0;           // from the pilot: a lower bound on the total's magnitude
  double allowance_share_ = 0.5;  // of the target's half-width
  double predicted_work_ = HUGE_VAL;
};

struct NamedPlan {
  std::string name;
  std::unique_ptr<EstimatorPlan> plan;
};

// The cheaper of `plain` and either `boundaries` or `contenders`.
NamedPlan plan_direct_sampling(RoundContext& context);

}  // namespace ftpl
