#include "learning/regret/structured/source_selection.h"

#include <utility>

#include "learning/regret/round_sampling_plan.h"

namespace ftpl {

std::unique_ptr<TrajectorySource> select_structured_source(const StructuredRegretInputs& inputs,
                                                           const RegretOptions& options,
                                                           const ExecutionContext& execution) {
  std::unique_ptr<TrajectorySource> whole_runs =
      make_whole_run_source(inputs, options.method != Method::kPlain);
  if (options.method == Method::kPlain || options.needs_whole_runs ||
      inputs.strategy.has_history_dependent_ties()) {
    return whole_runs;
  }
  const SampledRoundFactory factory = make_structured_round_factory(inputs);
  if (whole_runs->cost() < kWholeRunPremium * factory({})->cost() / 2) return whole_runs;
  RoundSamplingPlan plan(factory, inputs.strategy.rounds(), options, execution);
  const WholeRunForecast forecast{whole_runs->cost(), 0,
                                  whole_runs->ranges().back().regret.width()};
  return plan.is_preferable_to(forecast) ? plan.take_source() : std::move(whole_runs);
}

}  // namespace ftpl
