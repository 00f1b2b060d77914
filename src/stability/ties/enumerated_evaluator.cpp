#include <algorithm>
#include <cmath>
#include <deque>

#include "model/domain/exact_coordinates.h"
#include "oracle/ties/round_tie_breaker.h"
#include "stability/exact/mean_displacement.h"
#include "stability/ties/rule_evaluator.h"

namespace ftpl {
namespace {

class EnumeratedRuleEvaluator final : public TieRuleEvaluator {
 public:
  explicit EnumeratedRuleEvaluator(const RuleEvaluatorInputs& inputs)
      : problem_(inputs.problem),
        oracles_(inputs.oracle.get_enumerated()),
        rates_(inputs.rates),
        measure_(inputs.measure),
        d_(problem_.get_dimension()) {
    for (const TieRuleSpec& rule : inputs.rules) {
      tie_breakers_.emplace_back(problem_, oracles_, TieRule(rule, *problem_.domain), measure_,
                                 inputs.seed);
    }
  }

  RuleDraws measure(std::uint64_t first_draw, std::span<const double> noise) const override {
    const RoundTies ties = find_round_ties(problem_, oracles_, rates_, noise);
    RuleDraws draws{std::vector<double>(ties.size()), {}, 0, ties.work()};
    for (std::size_t i = 0; i < ties.size(); ++i) draws.is_tied[i] = ties.tied(i) ? 1 : 0;
    std::vector<double> lengths(d_);
    for (const RoundTieBreaker& tie_breaker : tie_breakers_) {
      const std::vector<PointPair> moves = tie_breaker.play(
          ties, first_draw,
          tie_breaker.rule().uses_previous() ? draws.replay_work : draws.other_work);
      const bool is_baseline = draws.rules.empty();
      std::vector<double> sizes =
          is_baseline ? std::vector<double>(ties.size()) : draws.rules[0].sizes;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (is_baseline || draws.is_tied[i] != 0) sizes[i] = measure_pair(moves[i], lengths);
      }
      draws.rules.push_back({std::move(sizes)});
    }
    return draws;
  }

  AtomSums sum_atoms(std::uint64_t first_draw, std::span<const double> noise,
                     std::span<const Interval> probabilities, double max_work) const override {
    const RoundTies ties = find_round_ties(problem_, oracles_, rates_, noise);
    const auto [total_error, length_error] = bound_input_errors();
    AtomSums sums{std::vector<Interval>(tie_breakers_.size() * (d_ + 1)), {}, {}, ties.work()};
    for (std::size_t i = 0; i < ties.size(); ++i) {
      if (ties.tied(i)) sums.tied = sums.tied + probabilities[i];
    }
    for (std::size_t r = 0; r < tie_breakers_.size(); ++r) {
      const bool is_uniform = tie_breakers_[r].rule().order() == TieOrder::kUniform;
      const std::vector<PointPair> pairs = tie_breakers_[r].play(ties, first_draw, sums.work);
      for (std::size_t i = 0; i < ties.size(); ++i) {
        const auto before = is_uniform ? ties.before[i] : std::span(&pairs[i].from, 1);
        const auto after = is_uniform ? ties.after[i] : std::span(&pairs[i].to, 1);
        if (before.size() + after.size() == 2 && before[0] == after[0]) continue;
        const double work =
            predict_mean_displacement_work(d_, measure_, before.size(), after.size());
        sums.work += work > max_work ? HUGE_VAL : work;
        if (sums.work == HUGE_VAL) return sums;
        Interval* slot = &sums.moves[r * (d_ + 1)];
        for (const Interval mean :
             compute_mean_displacement(oracles_.round, measure_, before, after)) {
          const double error = slot == &sums.moves[r * (d_ + 1)] ? total_error : length_error;
          if (mean != Interval{}) *slot = *slot + probabilities[i] * widen(mean, error);
          ++slot;
        }
      }
    }
    return sums;
  }

  std::size_t get_min_batch_size() const override {
    std::size_t size = 1;
    for (const RoundTieBreaker& tie_breaker : tie_breakers_)
      size = std::max(size, tie_breaker.min_batch_size());
    return size;
  }

  double estimate_rebuild_work() const override {
    double work = 0;
    for (const RoundTieBreaker& tie_breaker : tie_breakers_)
      work += tie_breaker.estimate_rebuild_work();
    return work;
  }

  TieOrder get_index_order() const override {
    return problem_.domain->axes().empty() ? TieOrder::kFirstIndex : TieOrder::kLexMin;
  }
  bool may_refuse() const override { return false; }

 private:
  double measure_pair(PointPair move, std::vector<double>& lengths) const {
    if (move.from == move.to) return 0;
    const Round& round = oracles_.round;
    if (measure_ == Measure::kLoss) return round.loss[move.from] - round.loss[move.to];
    for (std::size_t k = 0; k < lengths.size(); ++k) {
      lengths[k] = std::abs(round.domain->at(move.from, k) - round.domain->at(move.to, k));
    }
    return compute_step_norm(measure_, lengths);
  }

  // The effect of input rounding on the total, and on a coordinate's displacement.
  std::pair<double, double> bound_input_errors() const {
    if (oracles_.before->get_exact_totals() == nullptr) return {0, 0};
    const double length_error = 2 * get_coordinate_error(*problem_.domain);
    if (measure_ == Measure::kLoss)
      return {2 * oracles_.round.get_loss_bound().error, length_error};
    return {measure_ == Measure::kSwitch ? 0 : static_cast<double>(d_) * length_error,
            length_error};
  }

  const Problem& problem_;
  const RoundOracles& oracles_;
  Rates rates_;
  Measure measure_;
  std::size_t d_;
  std::deque<RoundTieBreaker> tie_breakers_;
};

}  // namespace

std::unique_ptr<const TieRuleEvaluator> make_enumerated_evaluator(
    const RuleEvaluatorInputs& inputs) {
  return std::make_unique<EnumeratedRuleEvaluator>(inputs);
}

}  // namespace ftpl
