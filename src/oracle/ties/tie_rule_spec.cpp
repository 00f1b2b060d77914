#include "oracle/ties/tie_rule_spec.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "ftpl/formula_symbols.h"
#include "montecarlo/random_stream.h"

namespace ftpl {
namespace {

struct NamedTieRule {
  std::string_view name;
  TieCriterion criterion;
  TieOrder order;
};

// `ftpl ties` reports the rules in this order, as differences from the first.
constexpr auto kNamedTieRules = std::to_array<NamedTieRule>({
    {"first", TieCriterion::kNone, TieOrder::kFirstIndex},
    {"last", TieCriterion::kNone, TieOrder::kLastIndex},
    {"lex-min", TieCriterion::kNone, TieOrder::kLexMin},
    {"lex-max", TieCriterion::kNone, TieOrder::kLexMax},
    {"random", TieCriterion::kNone, TieOrder::kUniform},
    {"sticky", TieCriterion::kPreviousDistance, TieOrder::kFirstIndex},
    {"nearest", TieCriterion::kNearestPair, TieOrder::kFirstIndex},
    {"farthest", TieCriterion::kFarthestPair, TieOrder::kFirstIndex},
});

std::string get_location_prefix(const OracleSettings& settings) {
  return settings.ties_source_location.empty() ? "" : settings.ties_source_location + ": ";
}

}  // namespace

std::vector<std::string> TieRuleSpec::list_names() {
  std::vector<std::string> names;
  names.reserve(kNamedTieRules.size());
  for (const NamedTieRule& rule : kNamedTieRules) names.emplace_back(rule.name);
  return names;
}

TieRuleSpec::TieRuleSpec(const Problem& problem)
    : TieRuleSpec(problem.oracle, problem.get_dimension()) {}

TieRuleSpec::TieRuleSpec(const OracleSettings& settings, std::size_t dimension)
    : settings_(settings) {
  if (settings.tie_callable) {
    criterion_ = TieCriterion::kCallable;
    settings_.ties = "callable";
    return;
  }
  for (const NamedTieRule& rule : kNamedTieRules) {
    if (rule.name != name()) continue;
    criterion_ = rule.criterion;
    order_ = rule.order;
    return;
  }
  FormulaSymbols symbols = make_coordinate_symbols('w', dimension);
  symbols.add_variable("t");
  try {
    formula_.emplace(name(), std::move(symbols));
  } catch (const InputError& error) {
    const std::string hint = format_suggestion(name(), list_names());
    throw_input_error(
        "{}the tie rule is '{}'{}; expected {}, or a formula in the coordinates and t{}",
        get_location_prefix(settings), name(), hint, fmt::join(list_names(), ", "),
        hint.empty() ? fmt::format(" ({})", error.what()) : "");
  }
}

void TieRuleSpec::require_causal(std::string_view command) const {
  if (!selects_pairs()) return;
  std::vector<std::string_view> causal_names;
  for (const NamedTieRule& rule : kNamedTieRules) {
    if (rule.criterion < TieCriterion::kNearestPair) causal_names.push_back(rule.name);
  }
  throw_input_error(
      "{} chooses for two rounds at once, so {} cannot play it; expected {}, or a formula",
      describe(), command, fmt::join(causal_names, ", "));
}

double TieRuleSpec::draw_random(std::uint64_t seed, std::size_t round, std::uint64_t draw) const {
  double random = 0;
  if (uses_random()) RandomStream(seed, "ties", round).fill(draw, 1, {&random, 1});
  return random;
}

std::size_t TieRuleSpec::select_position(std::size_t count, double random) const {
  if (order_ != TieOrder::kUniform) return order_ == TieOrder::kLastIndex ? count - 1 : 0;
  return std::min(static_cast<std::size_t>(random * static_cast<double>(count)), count - 1);
}

std::string TieRuleSpec::describe() const {
  return fmt::format("{}the tie rule '{}'", get_location_prefix(settings_), name());
}

void TieRuleSpec::refuse(const NotApplicable& refusal, std::size_t round) const {
  throw_input_error(
      "{} is intractable in round {}: {}; expected first, last, lex-min, lex-max or a linear "
      "formula",
      describe(), round, refusal.reason);
}

void TieRuleSpec::report_undecided() const {
  if (settings_.undecided_tie) *settings_.undecided_tie = true;
}

}  // namespace ftpl
