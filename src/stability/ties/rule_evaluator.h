// Applies several tie rules to the same noise vectors in one round, on either kind of domain.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/not_applicable.h"
#include "oracle/decision_problem.h"
#include "oracle/ties/tie_rule_spec.h"

namespace ftpl {

// One rule's displacement in each draw of a batch.
struct RuleDisplacements {
  std::vector<double> sizes{};
  // If not empty, the rule is `nearest` or `farthest`, `sizes` are those of some pairs, and the
  // rule's lie between these two.
  std::vector<double> bounds{};
  // Set if the rule is intractable in some draw. Without `bounds`, `sizes` are then meaningless.
  std::optional<NotApplicable> refusal{};
};

struct RuleDraws {
  std::vector<double> is_tied;  // 0 or 1 per draw
  std::vector<RuleDisplacements> rules;
  double replay_work = 0;  // of the rules that depend on the previous decision
  double other_work = 0;
};

// Sums over noise vectors, weighted by their probabilities.
struct AtomSums {
  std::vector<Interval> moves{};  // [rule * (d + 1) + quantity]: the total, then each coordinate
  std::vector<std::optional<NotApplicable>> refusals{};  // per rule, as in RuleDisplacements
  Interval tied{};
  double work = 0;  // infinite if the sums were abandoned
};

// Thread-safe. `noise` has one row of standard noise Z per draw, starting at `first_draw`.
class TieRuleEvaluator {
 public:
  virtual ~TieRuleEvaluator() = default;

  virtual RuleDraws measure(std::uint64_t first_draw, std::span<const double> noise) const = 0;
  // Encloses the sums for the input as typed, and averages a uniform order over its choices. It is
  // abandoned if one such average needs more than `max_work`.
  virtual AtomSums sum_atoms(std::uint64_t first_draw, std::span<const double> noise,
                             std::span<const Interval> probabilities, double max_work) const = 0;

  // The minimum draw count that amortizes the cost of one call.
  virtual std::size_t get_min_batch_size() const { return 1; }
  // The worst-case replay work of one call, regardless of its size.
  virtual double estimate_rebuild_work() const { return 0; }
  // A lexicographic order that always selects the lowest index, or else kFirstIndex.
  virtual TieOrder get_index_order() const = 0;
  // Whether a refusal is possible.
  virtual bool may_refuse() const = 0;
};

// The references must outlive the evaluator.
struct RuleEvaluatorInputs {
  const Problem& problem;
  const RoundOracle& oracle;
  Rates rates;
  std::span<const TieRuleSpec> rules;
  Measure measure;
  std::uint64_t seed;
};

std::unique_ptr<const TieRuleEvaluator> make_enumerated_evaluator(
    const RuleEvaluatorInputs& inputs);
std::unique_ptr<const TieRuleEvaluator> make_structured_evaluator(
    const RuleEvaluatorInputs& inputs);

inline std::unique_ptr<const TieRuleEvaluator> make_rule_evaluator(
    const RuleEvaluatorInputs& inputs) {
  return inputs.oracle.as_structured() != nullptr ? make_structured_evaluator(inputs)
                                                  : make_enumerated_evaluator(inputs);
}

}  // namespace ftpl
