#include <algorithm>
#include <cmath>
#include <deque>

#include "oracle/structured_ties/structured_tie_breaker.h"
#include "stability/ties/rule_evaluator.h"
#include "stability/ties/structured_means.h"

namespace ftpl {
namespace {

class StructuredRuleEvaluator final : public TieRuleEvaluator {
 public:
  explicit StructuredRuleEvaluator(const RuleEvaluatorInputs& inputs)
      : round_(*inputs.oracle.as_structured()),
        measure_(inputs.measure),
        finder_(inputs.problem, round_, inputs.rates),
        means_(round_, measure_) {
    for (const TieRuleSpec& rule : inputs.rules)
      tie_breakers_.emplace_back(round_, rule, measure_, inputs.seed);
  }

  RuleDraws measure(std::uint64_t first_draw, std::span<const double> noise) const override {
    RuleDraws draws{{}, std::vector<RuleDisplacements>(tie_breakers_.size())};
    finder_.visit_chunks(noise, [&](std::size_t first_row, const StructuredRoundTies& ties) {
      draws.other_work += ties.work();
      for (std::size_t i = 0; i < ties.size(); ++i) draws.is_tied.push_back(ties.tied(i) ? 1 : 0);
      for (std::size_t r = 0; r < tie_breakers_.size(); ++r) {
        const StructuredTieRule& rule = tie_breakers_[r].rule();
        RuleDisplacements& result = draws.rules[r];
        result.sizes.resize(draws.is_tied.size());
        if (result.refusal && !rule.selects_pairs()) continue;
        const StructuredMoves moves =
            tie_breakers_[r].play(ties, first_draw + first_row,
                                  rule.uses_previous() ? draws.replay_work : draws.other_work);
        if (moves.refusal) result.refusal = moves.refusal;
        for (std::size_t i = 0; i < ties.size(); ++i) {
          const double size = r == 0 || ties.tied(i)
                                  ? measure_move(round_, measure_, moves.before[i], moves.after[i])
                                  : draws.rules[0].sizes[first_row + i];
          result.sizes[first_row + i] = size;
          if (rule.selects_pairs()) result.bounds.push_back(moves.bounds[i].value_or(size));
        }
      }
    });
    draws.other_work += static_cast<double>(noise.size() * tie_breakers_.size()) / 2;
    return draws;
  }

  AtomSums sum_atoms(std::uint64_t first_draw, std::span<const double> noise,
                     std::span<const Interval> probabilities, double max_work) const override {
    const std::size_t width = round_.problem->domain->dimension() + 1;
    AtomSums sums{std::vector<Interval>(tie_breakers_.size() * width)};
    sums.refusals.resize(tie_breakers_.size());
    finder_.visit_chunks(noise, [&](std::size_t first_row, const StructuredRoundTies& ties) {
      const std::span<const Interval> weights = probabilities.subspan(first_row, ties.size());
      sums.work += ties.work();
      for (std::size_t i = 0; i < ties.size(); ++i) {
        if (ties.tied(i)) sums.tied = sums.tied + weights[i];
      }
      for (std::size_t r = 0; r < tie_breakers_.size() && sums.work < HUGE_VAL; ++r) {
        const StructuredMoves moves =
            tie_breakers_[r].play(ties, first_draw + first_row, sums.work);
        if (moves.refusal) sums.refusals[r] = moves.refusal;
        for (std::size_t i = 0; i < ties.size(); ++i) {
          const auto means =
              enclose_row(tie_breakers_[r].rule(), ties, moves, i, max_work, sums.work);
          if (!means) {
            sums.work = HUGE_VAL;
            return;
          }
          for (std::size_t j = 0; j < width; ++j) {
            Interval& sum = sums.moves[r * width + j];
            if ((*means)[j] != Interval{}) sum = sum + weights[i] * (*means)[j];
          }
        }
      }
    });
    return sums;
  }

  TieOrder get_index_order() const override {
    return round_.problem->domain->has_descending_indices() ? TieOrder::kLexMax : TieOrder::kLexMin;
  }
  bool may_refuse() const override { return true; }

 private:
  std::optional<std::vector<Interval>> enclose_row(const TieRuleSpec& rule,
                                                   const StructuredRoundTies& ties,
                                                   const StructuredMoves& moves, std::size_t row,
                                                   double max_work, double& work) const {
    if (rule.order() == TieOrder::kUniform && ties.tied(row) && !moves.refusal) {
      return means_.enclose_uniform_move(*ties.before.get_minimizers(row),
                                         *ties.after.get_minimizers(row), max_work, work);
    }
    std::vector<Interval> means = means_.enclose_move(moves.before[row], moves.after[row]);
    work += 4 * static_cast<double>(means.size());
    if (const auto bound = rule.selects_pairs() ? moves.bounds[row] : std::nullopt)
      means[0] = get_hull(means[0], widen(Interval::point(*bound), 0x1p-44 * *bound));
    return means;
  }

  const StructuredRound& round_;
  Measure measure_;
  StructuredTieFinder finder_;
  StructuredMeans means_;
  std::deque<StructuredTieBreaker> tie_breakers_;
};

}  // namespace

std::unique_ptr<const TieRuleEvaluator> make_structured_evaluator(
    const RuleEvaluatorInputs& inputs) {
  return std::make_unique<StructuredRuleEvaluator>(inputs);
}

}  // namespace ftpl
