// Expected regret at each curve round, with the two terms of Lemma 1 and the total movement.
//
// Guarantee: the intervals hold simultaneously with probability at least 1 - error_probability, and
// deterministically if the method is "exact". The methods are described in docs/methods.md.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "learning/loss_constants.h"
#include "learning/trajectory.h"
#include "stability/stability.h"

namespace ftpl {

// The failure probability of a statement that is claimed for every draw.
struct FailureStatistics {
  Estimate probability;
  std::optional<std::uint64_t> witness;  // index of the first failing draw
};

enum class RegretMethod {
  kExact,
  kRoundBlocks,
  kTrees,
  kPlain,
  kTracking,
  kSampledRounds,
  kBracket
};

// The value of `method` in a result.
std::string_view get_regret_method_name(RegretMethod method);

struct Regret {
  std::vector<RegretTerms<Estimate>> curve;  // at get_curve_rounds()
  // False if Lemma 1 does not apply or the penalty's mean may not exist; the term is then 0.
  bool has_penalty = false;
  bool penalty_unbounded = false;  // Lemma 1 applies, but the mean is not provably finite
  RegretMethod method = RegretMethod::kExact;
  std::uint64_t draws = 0;
  bool converged = true;
  double required_draws = 0;       // as in RunOutcome
  bool rests_on_rounding = false;  // a tie is undecided, so the intervals are worst-case

  // Only for methods that sample whole runs. `lemma1`: regret <= stability + penalty at every curve
  // round. `theorem1_step`: ||w* - w_1||_1 <= D.
  FailureStatistics lemma1;
  FailureStatistics theorem1_step;
};

struct RegretOptions {
  Method method = Method::kAuto;
  StoppingRule target;
  double error_probability = 0.05;
  // If set, sampling continues past `target`, up to its draw limit, while this returns true.
  std::function<bool(const Regret&)> undecided = {};
  double cache_bytes = kCacheBytes;
  bool needs_whole_runs = false;  // for the statements about every draw
};

class RegretModel;

// Throws InputError if the oracles would not fit in memory. Call before
// RegretModel::accumulate_constants().
void check_memory_for_regret(const Problem& problem, const Strategy& strategy, Method method);

// `sums` is the result of model.accumulate_constants(); it is unused unless strategy.random().
Regret estimate_regret(const RegretModel& model, const Strategy& strategy,
                       const std::vector<LossConstantSums>& sums, const RegretOptions& options,
                       const ExecutionContext& execution = {});

// As estimate_regret(), but samples even if exact integration applies.
Regret sample_regret(const RegretModel& model, const Strategy& strategy,
                     const std::vector<LossConstantSums>& sums, const RegretOptions& options,
                     const ExecutionContext& execution = {});

// If a tie between irrational numbers was undecided in some run, the later plays are unknown.
// Replaces the intervals of `regret` with bounds that hold for any sequence of plays.
void widen_for_undecided_ties(const RegretModel& model, const Strategy& strategy,
                              const ExecutionContext& execution, Regret& regret);

// Converts each interval to an Estimate at its midpoint.
RegretTerms<Estimate> to_term_estimates(const RegretTerms<Interval>& terms);
// Clamps value.estimate, value.lower and value.upper to [0, inf).
Estimate clamp_to_nonnegative(Estimate value);

// Union bound: 80% of `error_probability` for the first quantity, and equal shares of the rest for
// the others.
std::vector<double> split_error_probability(double error_probability, std::size_t quantities);

// Returns `target` with max_draws = `work` / `cost` (at least 16) if that is below 1024, the
// smallest default limit of the runner, and `target` sets no draw count.
StoppingRule cap_draws_by_work(StoppingRule target, double cost, double work);

}  // namespace ftpl
