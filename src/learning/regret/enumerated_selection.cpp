// Chooses the trajectory source of a list of points by predicted work.
#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "learning/regret/enumerated_sources.h"
#include "learning/regret/round_sampling_plan.h"

namespace ftpl {
namespace {

struct EnumeratedSourceSelector {
  std::unique_ptr<TrajectorySource> make_plain() const {
    return make_plain_source(problem, strategy, sums, options.cache_bytes);
  }

  double get_round_count() const { return static_cast<double>(strategy.rounds()); }
  double get_point_count() const { return static_cast<double>(strategy.domain().size()); }
  double predict_scan_work() const { return get_round_count() * strategy.predict_round_cost(); }

  // Resolving frequent ties may cost more in an index than in a linear scan.
  std::unique_ptr<TrajectorySource> compare_with_plain(
      std::unique_ptr<TrajectorySource> source) const {
    if (source->cost() < predict_scan_work()) return source;
    std::unique_ptr<TrajectorySource> plain = make_plain();
    return source->cost() < plain->cost() ? std::move(source) : std::move(plain);
  }

  std::unique_ptr<TrajectorySource> make_whole_runs() const {
    if (auto source = make_adaptive_span_source(problem, strategy, sums, options.cache_bytes))
      return source;
    if (should_use_tree_search(problem, strategy))
      return compare_with_plain(make_tree_search_source(problem, strategy, sums));
    if (!can_use_round_blocks(problem, strategy)) return make_plain();
    auto source = make_round_block_source(problem, strategy, options.cache_bytes, execution);
    return strategy.has_frequent_ties() ? compare_with_plain(std::move(source)) : std::move(source);
  }

  bool has_table() const { return can_use_leader_table(problem, strategy, options.cache_bytes); }

  // Blocks prune little among many close points.
  bool prefers_table() const {
    const auto d = static_cast<double>(strategy.dimension());
    return d <= 4 && get_point_count() >= std::max(2048.0, std::pow(8.0, d)) && has_table();
  }

  // Without building a source.
  WholeRunForecast forecast_whole_runs() const {
    const double value_count = get_round_count() * get_point_count();
    const double range = sums.back().range.upper;
    const auto d = static_cast<double>(strategy.dimension());
    if (should_use_tree_search(problem, strategy))
      return {get_round_count() * 100 * (1 + d * d), value_count * (40 + 10 * d), range};
    if (prefers_table())
      return {get_round_count() * (6 + strategy.predict_round_cost() / 20), 35 * value_count, range,
              0.5};
    if (can_use_round_blocks(problem, strategy) && (strategy.oracle().alpha == 0 || has_table()))
      return {get_round_count() * (1 + strategy.predict_round_cost() / 128), 35 * value_count,
              range};
    return {predict_scan_work() * (strategy.oracle().exact() ? 1 : 2),
            can_use_round_blocks(problem, strategy) ? 35 * value_count : 0, range};
  }

  const LeaderTable& get_table() const {
    return table.get([&] { return LeaderTable(strategy, *problem.losses, execution); });
  }

  // Returns nullopt if sampled rounds do not apply, or cannot take less work than `whole_runs`.
  std::optional<RoundSamplingPlan> plan_sampled_rounds(const WholeRunForecast& whole_runs) const {
    constexpr double kTypicalDrawCount = 20'000;
    if (!can_sample_enumerated_rounds(problem, strategy)) return std::nullopt;
    SampledRoundFactory factory;
    if (has_table()) factory = make_table_round_factory(get_table(), strategy);
    if (!factory) {
      if (whole_runs.draw_work + whole_runs.setup_work / kTypicalDrawCount <
          kWholeRunPremium * predict_enumerated_round_work(strategy, 2, 2)) {
        return std::nullopt;
      }
      factory =
          make_enumerated_round_factory(problem, strategy, sums, options.cache_bytes, execution);
    }
    return RoundSamplingPlan(factory, strategy.rounds(), options, execution);
  }

  std::unique_ptr<TrajectorySource> select() const {
    constexpr double kMaxTrialSetupWork = 3.5e8;
    constexpr double kCheapSetupWork = 1e6;
    constexpr double kCheapRunWork = 7000;  // sampled rounds need more draws, of half this work
    if (options.method == Method::kPlain) return make_plain();
    const WholeRunForecast forecast = forecast_whole_runs();
    const bool is_setup_expensive = forecast.setup_work > kMaxTrialSetupWork;
    if (options.needs_whole_runs) {
      if (has_table() && forecast.setup_work > kCheapSetupWork)
        return make_table_run_source(get_table(), strategy, sums);
      // A few runs do not amortize an index, nor a cache of the losses.
      if (is_setup_expensive && !is_adaptive(*problem.losses))
        return make_plain_source(problem, strategy, sums, 0);
      return make_whole_runs();
    }
    const bool is_forecast_final = is_setup_expensive || !can_use_round_blocks(problem, strategy) ||
                                   should_use_tree_search(problem, strategy);
    std::optional<RoundSamplingPlan> plan;
    if (is_forecast_final || prefers_table()) {
      plan = plan_sampled_rounds(forecast);
      if (plan && plan->is_preferable_to(forecast)) return plan->take_source();
      if (is_forecast_final) return make_whole_runs();
    }
    std::unique_ptr<TrajectorySource> whole_runs = make_whole_runs();
    if (whole_runs->cost() < kCheapRunWork) return whole_runs;
    // The work of blocks omits their cache misses, which about double it.
    const WholeRunForecast measured{2 * whole_runs->cost(), 0,
                                    whole_runs->ranges().back().regret.width(),
                                    whole_runs->control() != nullptr ? 0.25 : 1};
    if (!plan) plan = plan_sampled_rounds(measured);
    return plan && plan->is_preferable_to(measured) ? plan->take_source() : std::move(whole_runs);
  }

  const Problem& problem;
  const Strategy& strategy;
  const std::vector<LossConstantSums>& sums;
  const RegretOptions& options;
  const ExecutionContext& execution;
  Lazy<LeaderTable>& table;
};

}  // namespace

std::unique_ptr<TrajectorySource> select_enumerated_source(
    const Problem& problem, const Strategy& strategy, const std::vector<LossConstantSums>& sums,
    const RegretOptions& options, const ExecutionContext& execution, Lazy<LeaderTable>& table) {
  return EnumeratedSourceSelector{problem, strategy, sums, options, execution, table}.select();
}

}  // namespace ftpl
