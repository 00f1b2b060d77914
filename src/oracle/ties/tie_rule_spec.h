// The definition of a tie rule, which enumerated and structured domains share. docs/ties.md
// specifies the rules.
//
// A rule keeps the tied points that minimize its criterion, and then selects one by its order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/not_applicable.h"
#include "model/problem.h"

namespace ftpl {

enum class TieCriterion {
  kNone,
  kPreviousDistance,  // the l1 distance to the previous decision, if there is one
  kFormula,
  kCallable,  // OracleSettings::tie_callable selects the point
  kNearestPair,
  kFarthestPair,
};

enum class TieOrder { kFirstIndex, kLastIndex, kLexMin, kLexMax, kUniform };

class TieRuleSpec {
 public:
  // Throws InputError unless settings.ties is a rule name or a formula in w1..wd and t.
  TieRuleSpec(const OracleSettings& settings, std::size_t dimension);
  // The problem's own rule.
  explicit TieRuleSpec(const Problem& problem);

  static std::vector<std::string> list_names();

  const std::string& name() const { return settings_.ties; }
  TieCriterion criterion() const { return criterion_; }
  TieOrder order() const { return order_; }
  // Over w1, ..., wd and t. Set if the criterion is kFormula.
  const std::optional<Formula>& get_formula() const { return formula_; }

  // Whether the rule reads that part of its context.
  bool uses_random() const { return order_ == TieOrder::kUniform || is_callable(); }
  bool uses_previous() const {
    return criterion_ == TieCriterion::kPreviousDistance || is_callable();
  }
  bool is_callable() const { return criterion_ == TieCriterion::kCallable; }
  // `nearest` and `farthest` select for two rounds jointly, so no online learner can use them.
  bool selects_pairs() const { return criterion_ >= TieCriterion::kNearestPair; }
  void require_causal(std::string_view command) const;

  // The uniform variate of (seed, round, draw), which is independent of all others. It is 0 unless
  // uses_random().
  double draw_random(std::uint64_t seed, std::size_t round, std::uint64_t draw) const;
  // The position, among `count` points in index order, that an order other than kLexMin and kLexMax
  // selects.
  std::size_t select_position(std::size_t count, double random) const;

  // "FILE:LINE: the tie rule 'NAME'", which begins a message.
  std::string describe() const;
  // Throws InputError for a tie in `round` at which the rule is intractable.
  [[noreturn]] void refuse(const NotApplicable& refusal, std::size_t round) const;
  // Sets OracleSettings::undecided_tie, if there is one.
  void report_undecided() const;

 protected:
  const OracleSettings& get_settings() const { return settings_; }

 private:
  OracleSettings settings_;
  TieCriterion criterion_ = TieCriterion::kFormula;
  TieOrder order_ = TieOrder::kFirstIndex;
  std::optional<Formula> formula_;
};

}  // namespace ftpl
