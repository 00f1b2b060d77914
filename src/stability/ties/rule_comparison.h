// Compares the stability of one round across tie rules, using common random numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "oracle/ties/tie_rule_spec.h"
#include "stability/stability.h"

namespace ftpl {

// Returns the named rules in table order, followed by the problem's rule if it is not named.
std::vector<TieRuleSpec> list_compared_rules(const Problem& problem, bool with_sticky = true);

struct TieRuleStability {
  std::string rule;
  Estimate stability;
  Estimate difference;  // stability minus that of the rule `first`
  std::string method;   // "bracket" if only bounded by `nearest` and `farthest`
  std::uint64_t draws = 0;
  bool converged = false;  // by the estimator's own criterion, which may accept a wider interval
  // Why the rule is only bounded: it is intractable at some tie.
  std::optional<NotApplicable> refusal{};
  bool is_exact = false;
};

struct TieRuleComparison {
  std::vector<TieRuleStability> rules;  // in input order
  Estimate tie_probability;             // in either round
  bool agree = false;                   // ties are known to have probability 0
  bool rests_on_rounding = false;       // as in Stability; set only if undecided ties are tracked

  Estimate nearest{};   // the stability under that rule, which is the least of any rule
  Estimate farthest{};  // likewise the greatest
};

// `rules` comes from list_compared_rules. The stabilities share options.total_error_probability.
// The differences and the tie probability share options.coordinates_error_probability. Unless
// `options` sets a draw count, rules with an expensive history replay get a separate work budget,
// and so fewer draws.
TieRuleComparison compare_tie_rules(const Problem& problem, const RoundOracle& oracle, Rates rates,
                                    std::span<const TieRuleSpec> rules,
                                    const StabilityOptions& options,
                                    const ExecutionContext& execution = {});

}  // namespace ftpl
