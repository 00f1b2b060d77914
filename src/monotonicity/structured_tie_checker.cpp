#include "monotonicity/structured_tie_checker.h"

#include <algorithm>

#include "oracle/structured_ties/point_indices.h"
#include "stability/ties/rule_comparison.h"

namespace ftpl {

StructuredTieChecker::StructuredTieChecker(const Problem& problem, const StructuredTieSpace& space,
                                           const MonotonicityOptions& options)
    : problem_(problem), space_(space), delta_(options.delta) {
  for (const TieRuleSpec& rule : list_compared_rules(problem))
    tie_breakers_.emplace_back(space.get_round(), rule, Measure::kL1, options.seed);
  statuses_.assign(tie_breakers_.size(), RuleStatus::kSurviving);
}

ExactReal StructuredTieChecker::compute_slack(std::size_t k, Level high, Level low) const {
  return space_.domain().get_axis(k).step * Rational(std::int64_t{low} - high) + delta_;
}

TieObservation StructuredTieChecker::observe(const Point& point) const {
  const std::size_t k = point.coordinate;
  const auto& ties = point.minimizers.ties;
  const ExactReal slack =
      compute_slack(k, std::max(point.ranges[0][k].highest, point.ranges[1][k].highest),
                    std::min(point.ranges[2][k].lowest, point.ranges[3][k].lowest));
  TieObservation observation{
      ties[0] || ties[1], ties[2] || ties[3], slack.get_sign() == -1, {}, slack.to_rational()};
  for (const auto& tied : ties) {
    if (!tied) continue;
    const SolutionCount size = tied->count_solutions();
    observation.largest_tie.count = std::max(observation.largest_tie.count, size.count);
    observation.largest_tie.is_lower_bound |= size.is_lower_bound;
  }
  return observation;
}

double StructuredTieChecker::add(std::span<const Point> points) {
  std::vector<const Point*> failures;
  for (const Point& point : points) {
    const TieObservation observation = observe(point);
    if (findings_.record(observation, failure_.has_value())) failure_ = point;
    if (observation.is_violated) failures.push_back(&point);
  }
  if (findings_.fails_without_tie) statuses_.assign(statuses_.size(), RuleStatus::kFailed);
  double work = 0;
  for (const Point* failure : failures) work += check_tie_rules(*failure);
  return work;
}

// Row 0 is sigma, and row 1 is the shifted sigma.
double StructuredTieChecker::check_tie_rules(const Point& failure) {
  const std::size_t k = failure.coordinate;
  const std::size_t d = failure.sigma.size();
  StructuredRoundTies ties{{{d}}, {{d}}};
  for (std::size_t query = 0; query < kTieQueryCount; ++query) {
    StructuredTiedSets& sets = query % 2 == 0 ? ties.before : ties.after;
    sets.leaders.levels.append_range(failure.minimizers.leaders[query]);
    sets.ties.push_back(failure.minimizers.ties[query]);
  }
  ties.earlier = [&](const StructuredOracle& oracle, std::size_t round,
                     std::span<const std::size_t> rows) {
    const Rational scale =
        (get_exact_rate(problem_, space_.get_round().number) / get_exact_rate(problem_, round))
            .to_rational();
    StructuredTiedSets sets;
    for (const std::size_t row : rows) {
      std::vector<Rational> sigma = space_.get_query_sigma(2 * row, failure.sigma, k);
      for (Rational& value : sigma) value *= scale;
      space_.append_minimizers(oracle, sigma, sets);
    }
    return sets;
  };
  double work = 0;
  for (std::size_t r = 0; r < tie_breakers_.size(); ++r) {
    // A uniform order makes every choice with positive probability.
    if (tie_breakers_[r].rule().order() == TieOrder::kUniform) statuses_[r] = RuleStatus::kFailed;
    if (statuses_[r] == RuleStatus::kFailed) continue;
    const StructuredMoves moves = tie_breakers_[r].play(ties, 0, work);
    const Level high = std::max(moves.before[0][k], moves.after[0][k]);
    const Level low = std::min(moves.before[1][k], moves.after[1][k]);
    if (moves.refusal) {
      statuses_[r] = RuleStatus::kUnchecked;
    } else if (compute_slack(k, high, low).get_sign() == -1) {
      statuses_[r] = RuleStatus::kFailed;
    }
  }
  return work;
}

TieCheckResult StructuredTieChecker::findings() const {
  TieCheckResult findings = findings_;
  for (std::size_t r = 0; r < tie_breakers_.size(); ++r) {
    if (statuses_[r] == RuleStatus::kFailed) continue;
    (statuses_[r] == RuleStatus::kSurviving ? findings.surviving_rules : findings.unchecked_rules)
        .push_back(tie_breakers_[r].rule().name());
  }
  if (!failure_) return findings;
  TieFailure& failure = findings.failure.emplace(failure_->sigma, failure_->coordinate);
  for (std::size_t query = 0; query < kTieQueryCount; ++query) {
    failure.minimizers.at(query) =
        list_point_indices(space_.domain(), *failure_->minimizers.get_minimizers(query));
  }
  return findings;
}

}  // namespace ftpl
