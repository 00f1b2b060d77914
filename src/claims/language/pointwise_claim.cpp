#include "claims/language/pointwise_claim.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <utility>

#include "claims/language/failure_sampler.h"
#include "claims/language/tie_witnesses.h"
#include "claims/stability/structured_witness.h"
#include "monotonicity/structured_monotonicity.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/ties/undecided_ties.h"

namespace ftpl {
namespace {

constexpr double kMinPointwiseDraws = 64;
// The draw count is reduced proportionally if a draw costs more than this.
constexpr double kTypicalDrawWork = 2000;
// The pilot, the minimum draw count and a list of outcomes each stay within this work.
constexpr double kMaxRequiredWork = 2e9;
constexpr double kMaxProofWork = 2e8;

class PointwiseJudge {
 public:
  PointwiseJudge(const PointwiseFunctions& functions, const DrawSpace& space,
                 const SamplingContext& sampling, const PointwiseOptions& options)
      : functions_(functions),
        truth_(functions.truth),
        space_(space),
        sampling_(sampling),
        options_(options),
        sampler_(functions, space, sampling.seed, options.purpose),
        outcomes_(truth_.get_output_count()),
        remaining_witness_count_(get_max_witness_count(space.get_context().dimension())) {}

  ClaimOutcomes judge() && {
    std::vector<bool> is_proved(outcomes_.size());
    for (std::size_t k = 0; options_.seeks_proof && k < outcomes_.size(); ++k)
      is_proved[k] = truth_.get_range(k) == Interval::point(1);
    if (std::ranges::contains(is_proved, false)) {
      if (predict_draw_work() > kMaxRequiredWork && !sampling_.target.draws)
        return {skipped("needs a fixed number of draws, because one takes over 2 seconds of work")};
      sampler_.measure_cost(kMaxRequiredWork);
      if (!check_all_outcomes()) check_draws();
    }
    for (std::size_t k = 0; k < outcomes_.size(); ++k) {
      if (!is_proved[k]) continue;
      mark_proved(k, "proved by interval arithmetic over the ranges of its variables");
      outcomes_[k].vacuous = !space_.has_loss_gap(truth_.get_variables());
    }
    if (options_.seeks_proof) check_all_points();
    if (options_.tries_ties) check_ties();
    return std::move(outcomes_);
  }

 private:
  void mark_proved(std::size_t k, const char* reason) {
    outcomes_[k] = judge_failures({}, std::nullopt, outcomes_[k].draws.value_or(0), true);
    outcomes_[k].reason = reason;
  }

  // Proves the claim for arbitrary leaders among the listed points, if they are few.
  void check_all_points() {
    const RoundOracles* oracles = space_.get_oracle().as_enumerated();
    if (oracles == nullptr || !can_list_minimizers(space_) || !truth_.get_range(0) ||
        std::ranges::any_of(truth_.get_variables(), &DrawName::is_noise))
      return;
    std::vector<PointIndex> points(oracles->round.loss.size());
    std::ranges::iota(points, 0);
    const auto all_points = make_enumerated_set(oracles->round, std::move(points));
    ChoiceSearch search(functions_, space_, nullptr);
    for (std::size_t k = 0; k < outcomes_.size() && search.get_work() < kMaxProofWork; ++k) {
      if (outcomes_[k].verdict != Verdict::kUnrefuted || !truth_.get_range(k)) continue;
      const auto get_set = [&](const LeaderKey& /*key*/) -> MinimizerSet& { return *all_points; };
      if (search.search(k, get_set, true, kMaxProofWork) == ChoiceResult::kPassed)
        mark_proved(k, "checked for every choice of points of the domain");
    }
  }

  void check_ties() {
    constexpr std::uint64_t kMaxTraceCount = 48;
    std::set<std::size_t> open_outputs;
    std::uint64_t draw_count = 0;
    for (std::size_t k = 0; k < outcomes_.size(); ++k) {
      if (outcomes_[k].verdict != Verdict::kUnrefuted ||
          open_outputs.size() == remaining_witness_count_)
        continue;
      open_outputs.insert(k);
      draw_count = outcomes_[k].draws.value_or(0);
    }
    if (open_outputs.empty() || is_interrupted(sampling_.execution)) return;
    for (auto& [k, witness] : find_witnesses_at_ties(functions_, space_, sampler_.make_batch(0, 1),
                                                     std::move(open_outputs), sampling_.seed,
                                                     std::min(draw_count, kMaxTraceCount)))
      outcomes_[k] = judge_failures(outcomes_[k].left, std::move(witness), draw_count, false);
  }

  double predict_draw_work() const {
    const StructuredRound* round = space_.get_oracle().as_structured();
    if (round == nullptr) return 0;
    const bool shifts_every_coordinate =
        truth_.get_shift_direction() == 0 && !sampler_.get_source().has_breakpoints() &&
        std::ranges::contains(truth_.get_variables(), NoiseSite::kShifted, &DrawName::site);
    return 2 * round->problem->solver->predict_query_work() *
           static_cast<double>(shifts_every_coordinate ? outcomes_.size() : 1);
  }

  // `largest` is the greatest value of the sampler, which it takes at `make_batch()`.
  void set_outcome(std::size_t k, ClaimOutcome outcome, double largest,
                   const std::function<DrawBatch()>& make_batch) {
    if (largest == 1 && remaining_witness_count_ == 0) {
      mark_violated_without_witness(outcome);
    } else if (largest == 1) {
      const std::optional<Witness> witness = sampler_.find_witness(make_batch(), k);
      outcome =
          judge_failures(outcome.left, witness, outcome.draws.value_or(0), outcome.exhaustive);
      if (witness) --remaining_witness_count_;
      if (!witness) mark_rests_on_rounding(outcome);
      if (!witness && space_.get_oracle().as_external() != nullptr)
        outcome.reason = "it failed on a draw, but your solver did not repeat that answer";
    } else if (largest > 0) {
      outcome.verdict = Verdict::kUndecided;
      outcome.reason =
          "on some draw, the tied minimizers are too many to check, or exact arithmetic cannot "
          "decide a comparison";
    }
    if (outcome.verdict == Verdict::kUndecided && largest > 0) {
      outcome.left = {0, 0, 1};
      outcome.exhaustive = false;
    }
    outcomes_[k] = std::move(outcome);
  }

  // Returns false unless the noise is discrete, with few outcomes.
  bool check_all_outcomes() {
    if (!options_.seeks_proof || sampling_.method == Method::kPlain || !can_list_minimizers(space_))
      return false;
    const DrawSource& source = sampler_.get_source();
    NoiseRows noise;
    const std::vector<Interval> probabilities =
        source.list_outcomes(std::max(kMaxRequiredWork / sampler_.cost(), 1.0), noise);
    if (probabilities.empty()) return false;
    const std::size_t count = probabilities.size();
    std::vector<double> values(count * outcomes_.size());
    DrawBatch batch(source, 0, std::move(noise));
    sampler_.evaluate_batch(batch, values);
    const bool is_exhaustive =
        !sampler_.has_rounded_pass() && !space_.get_context().problem.has_undecided_loss();
    for (std::size_t k = 0; k < outcomes_.size(); ++k) {
      const std::span failures = std::span(values).subspan(k * count, count);
      Interval probability;
      for (std::size_t i = 0; i < count; ++i) {
        if (failures[i] > 0)
          probability = probability + probabilities[i] * Interval{failures[i] == 1 ? 1.0 : 0.0, 1};
      }
      const auto worst = std::ranges::max_element(failures);
      const auto draw = static_cast<std::size_t>(worst - failures.begin());
      set_outcome(k,
                  judge_failures(clamp_estimate(to_estimate(probability), {0, 1}), std::nullopt,
                                 is_exhaustive ? 0 : count, is_exhaustive),
                  *worst, [&] { return batch.extract_draw(draw); });
    }
    return true;
  }

  void check_draws() {
    const StoppingRule& target = sampling_.target;
    const double draws_in_budget = static_cast<double>(options_.draw_count) *
                                   std::min(1.0, kTypicalDrawWork / sampler_.cost());
    const double min_draws =
        std::clamp(kMaxRequiredWork / sampler_.cost(), 1.0, kMinPointwiseDraws);
    RunPlan plan;
    plan.target.draws = target.draws.value_or(
        std::min(static_cast<std::uint64_t>(std::max(draws_in_budget, min_draws)),
                 target.max_draws.value_or(UINT64_MAX)));
    plan.error_probability.assign(
        outcomes_.size(), sampling_.error_probability / static_cast<double>(outcomes_.size()));
    const RunOutcome result = run(sampler_, plan, sampling_.execution);
    const bool has_inconclusive_draw =
        synchronize_undecided_flag(sampler_.has_inconclusive_draw(), sampling_.execution);
    for (std::size_t k = 0; k < outcomes_.size(); ++k) {
      const double largest = result.draws > 0 ? result.largest[k] : 0;
      Estimate probability = result.means[k];
      if (has_inconclusive_draw && largest > 0) probability.upper = 1;
      set_outcome(k, judge_failures(probability, std::nullopt, result.draws, false), largest,
                  [&] { return sampler_.make_batch(result.largest_draw[k], 1); });
    }
  }

  const PointwiseFunctions& functions_;
  const DrawFunction& truth_;
  const DrawSpace& space_;
  const SamplingContext& sampling_;
  const PointwiseOptions& options_;
  FailureSampler sampler_;
  ClaimOutcomes outcomes_;
  std::size_t remaining_witness_count_;
};

}  // namespace

ClaimOutcomes judge_pointwise_inequality(const CompiledInequality& inequality,
                                         const ClaimContext& context,
                                         const SamplingContext& sampling,
                                         const PointwiseOptions& options) {
  const DrawSpace space(context, sampling.oracle);
  if (auto reason = space.find_missing_variable(inequality.variables)) return {skipped(*reason)};
  const PointwiseFormulas& formulas = inequality.pointwise.value();
  const auto bind = [&](const Formula& formula) {
    return DrawFunction(formula.tree(), inequality.variables, space);
  };
  const PointwiseFunctions functions{bind(formulas.truth), bind(formulas.left),
                                     bind(formulas.right), formulas.relation};
  if (!functions.truth.has_finite_constants()) return {skipped(kUndefinedSideReason)};
  ClaimOutcomes outcomes = PointwiseJudge(functions, space, sampling, options).judge();
  if (outcomes.front().verdict == Verdict::kSkipped || inequality.is_valid_coordinate.empty())
    return outcomes;
  outcomes.resize(context.dimension(), ClaimOutcome(outcomes.front()));
  for (std::size_t k = 0; k < outcomes.size(); ++k) outcomes[k].coordinate = k;
  return outcomes;
}

}  // namespace ftpl
