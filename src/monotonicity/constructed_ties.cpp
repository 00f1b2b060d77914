#include "monotonicity/constructed_ties.h"

#include <algorithm>

#include "model/noise/joint_noise.h"
#include "monotonicity/structured_tie_checker.h"
#include "monotonicity/structured_tie_tracing.h"
#include "monotonicity/tie_boundary_tracing.h"
#include "monotonicity/tie_monotonicity_checker.h"
#include "monotonicity/tie_point_search.h"
#include "oracle/enumerated/exact.h"
#include "oracle/geometry/envelope.h"

namespace ftpl {
namespace {

// For d = 1: enumerates every tie, and every violating interval between consecutive ties.
class TieEnumerator1d {
 public:
  explicit TieEnumerator1d(const TiePointSpace& space) : space_(space) {
    for (std::size_t round = 0; round < 2; ++round) {
      const LowerEnvelope& envelope =
          envelopes_.emplace_back(space.oracle(round), 0, std::vector<Rational>(1));
      for (std::size_t i = 0; i < envelope.breakpoints(); ++i) {
        breakpoints_[round].push_back(envelope.breakpoint(i));
        breakpoints_[2 + round].push_back(breakpoints_[round].back() - space.shift());
      }
    }
    const auto merge = [&](std::span<const Rational> more) {
      const auto middle = positions_.insert(positions_.end(), more.begin(), more.end());
      std::inplace_merge(positions_.begin(), middle, positions_.end());
    };
    for (const std::vector<Rational>& breakpoints : breakpoints_) merge(breakpoints);
    for (const auto& end : {space.lowest(0), space.highest(0)}) {
      if (end) merge({&*end, 1});
    }
    positions_.erase(std::unique(positions_.begin(), positions_.end()), positions_.end());
  }

  std::size_t get_position_count() const { return positions_.size(); }

  // The violation set is closed, so an interval can violate only if its left endpoint does.
  std::vector<TiePoint> make_points_from(std::size_t index,
                                         const TieMonotonicityChecker& checker) const {
    std::vector<TiePoint> tie_points;
    if (!space_.is_in_support({positions_[index]})) return tie_points;
    tie_points.push_back(make_point_at(positions_[index]));
    if (index + 1 == get_position_count() || !checker.is_violated(tie_points[0])) return tie_points;
    const Rational between = (positions_[index] + positions_[index + 1]) / 2;
    if (space_.is_in_support({between})) tie_points.push_back(make_point_at(between));
    return tie_points;
  }

 private:
  TiePoint make_point_at(const Rational& sigma) const {
    TiePoint tie_point{{sigma}, 0, {}};
    for (std::size_t query = 0; query < kTieQueryCount; ++query) {
      const std::vector<Rational>& breakpoints = breakpoints_[query];
      const LowerEnvelope& envelope = envelopes_[query % 2];
      const auto i = static_cast<std::size_t>(
          std::lower_bound(breakpoints.begin(), breakpoints.end(), sigma) - breakpoints.begin());
      const bool tied = i < breakpoints.size() && breakpoints[i] == sigma;
      tie_point.minimizers[query] = tied ? envelope.tied(i) : std::vector{envelope.leaders()[i]};
    }
    return tie_point;
  }

  const TiePointSpace& space_;
  std::vector<LowerEnvelope> envelopes_;
  std::array<std::vector<Rational>, kTieQueryCount> breakpoints_;
  std::vector<Rational> positions_;
};

TieNoiseSpace make_noise_space(const Problem& problem, double eta,
                               const MonotonicityOptions& options) {
  return {JointNoise(problem), eta, options.exact_eta.value_or(ExactReal(eta)),
          options.shift.to_rational()};
}

// Returns whether the checked points decide the property on the whole support.
bool search_enumerated_ties(TiePointSearch<TieMonotonicityChecker>& search,
                            const TieMonotonicityChecker& checker, std::uint64_t seed) {
  const TiePointSpace& space = checker.get_space();
  if (space.get_joint_noise().is_discrete()) return search.check_discrete_vectors();
  if (!is_rational(space.oracle(1))) {
    search.check_random_draws();
    return false;
  }
  if (space.domain().dimension() == 1) {
    const TieEnumerator1d line(space);
    return search.check_sources(line.get_position_count(), HUGE_VAL, [&](std::size_t index) {
      return line.make_points_from(index, checker);
    }) && space.get_joint_noise().is_continuous();
  }
  search.check_traces([&](std::size_t index) {
    std::vector<TiePoint> tie_points = trace_tie_boundaries(space, seed, index);
    std::erase_if(tie_points,
                  [&](const TiePoint& tie_point) { return !space.is_in_support(tie_point.sigma); });
    return tie_points;
  });
  return false;
}

// Runs a few milliseconds of traces, and at least one of each of their three kinds.
void cross_check_by_traces(TiePointSearch<StructuredTieChecker>& search,
                           const StructuredTieSpace& space, std::uint64_t seed) {
  constexpr double kBudget = 4e6;
  constexpr double kMinTraceCount = 3;
  constexpr double kMaxTraceCount = 200;
  constexpr double kMaxLength = kMaxMovedCoordinates;
  const double point_count = kBudget / (1400 * static_cast<double>(space.domain().dimension()) +
                                        6 * predict_exact_query_work(*space.get_round().problem));
  const double trace_count = std::clamp(point_count / kMaxLength, kMinTraceCount, kMaxTraceCount);
  const auto length =
      static_cast<std::size_t>(std::clamp(point_count / kMinTraceCount, 1.0, kMaxLength));
  search.check_sources(static_cast<std::size_t>(trace_count), 10 * kBudget, [&](std::size_t index) {
    return trace_structured_ties(space, seed, index, length);
  });
}

}  // namespace

TieCheckResult check_constructed_ties(const Problem& problem, const RoundOracles& oracles,
                                      double eta, const MonotonicityOptions& options,
                                      const ExecutionContext& execution,
                                      ExtraTiePoints extra_points) {
  constexpr double kWorkPerDraw = 600;
  const TiePointSpace space(oracles, make_noise_space(problem, eta, options));
  TieMonotonicityChecker checker(problem, oracles, space, options);
  TiePointSearch search(checker, kWorkPerDraw, options, execution);
  search.check_extra_points(extra_points);
  const bool exhaustive = search_enumerated_ties(search, checker, options.seed);
  TieCheckResult findings = checker.findings();
  findings.exhaustive = exhaustive;
  return findings;
}

TieCheckResult check_constructed_ties(const Problem& problem, const StructuredRound& round,
                                      CostSource source, double eta,
                                      const MonotonicityOptions& options, bool is_proved,
                                      const ExecutionContext& execution,
                                      ExtraTiePoints extra_points) {
  constexpr double kWorkPerDraw = 5000;
  const StructuredTieSpace space(round, source, make_noise_space(problem, eta, options));
  StructuredTieChecker checker(problem, space, options);
  TiePointSearch search(checker, kWorkPerDraw, options, execution);
  search.check_extra_points(extra_points);
  const bool is_rational = round.before->is_rational(source) && round.after->is_rational(source);
  bool exhaustive = false;
  if (space.get_joint_noise().is_discrete()) {
    // A rational approximation of an irrational atom can miss a tie.
    exhaustive = search.check_discrete_vectors() && space.get_noise().denominator != 0;
  } else if (is_rational && is_proved && !options.target.draws &&
             space.get_joint_noise().is_continuous()) {
    cross_check_by_traces(search, space, options.seed);
  } else if (is_rational) {
    search.check_traces([&](std::size_t index) {
      return trace_structured_ties(space, options.seed, index, kMaxMovedCoordinates);
    });
  } else {
    search.check_random_draws();
  }
  TieCheckResult findings = checker.findings();
  findings.exhaustive = exhaustive;
  return findings;
}

}  // namespace ftpl
