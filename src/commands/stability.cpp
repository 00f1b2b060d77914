#include "commands/stability.h"

#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "commands/interruptible.h"
#include "commands/user_oracle.h"
#include "results/entries.h"
#include "results/trivial_bound.h"

namespace ftpl {
namespace {

Result compute_stability(const ProblemSource& problem, const SweepOptions& options,
                         const ExecutionContext& execution) {
  Json result = start_result("stability", options);
  const Sweep sweep(problem, options);
  const std::vector<StepSummary> steps =
      sweep.collect(result, execution, {"stability"}, [&](const SweepStep& step, Json& sections) {
        const Stability stability =
            SolverAudit(step, options, sections)
                .estimate_stability(make_stability_options(options, step), step.execution);
        sections["stability"].push_back(make_stability_entry(step.position, stability));
        add_trivial_bound(sections["stability"].back(), step.setting);
        step.summary.add_stability(stability);
      });
  sweep.add_stability_scaling(result, steps);
  sweep.add_leaders_section(result, steps, execution);
  return Result(std::move(result));
}

}  // namespace

StabilityOptions make_stability_options(const SweepOptions& options, const SweepStep& step,
                                        std::size_t other_part_count) {
  const double half = step.error_probability / 2;
  const double audit_share = SolverAudit::get_error_share(step);
  StabilityOptions estimator_options;
  estimator_options.method = options.method;
  estimator_options.measure = options.measure;
  estimator_options.target = options.target;
  estimator_options.seed = options.seed;
  estimator_options.total_error_probability = half;
  estimator_options.coordinates_error_probability =
      (half - audit_share * step.error_probability) / static_cast<double>(other_part_count);
  return estimator_options;
}

Result stability(const ProblemSource& problem, const SweepOptions& options,
                 const ExecutionContext& execution) {
  return run_interruptibly("stability", execution,
                           [&](const ExecutionContext& cancellable_execution) {
                             return compute_stability(problem, options, cancellable_execution);
                           });
}

Command make_stability_command() {
  return {.name = "stability",
          .summary = "Estimate how far the leader moves in a round, in total and per coordinate",
          .input = declare_problem_input(),
          .options = concatenate_options({{declare_dimension_option()}, declare_sweep_options()}),
          .examples = {{"analysis/relu.toml", "16 rounds, each to within 1%"},
                       {"analysis/relu.toml --round 400 --eta 1e-3:0.1:5",
                        "a sweep of rates, with the fitted exponent"},
                       {"analysis/relu.toml --round 1:10 --measure switch --json",
                        "how often the leader changes, for a script"}},
          .run =
              [](const BoundRequest& request) {
                SweepOptions options;
                read_options(request.arguments, options);
                options.dimensions = read_dimensions(request.arguments, kMaxDimension);
                return stability(request.input, options, request.execution);
              },
          .uses_sampling = true,
          .has_leaders = true};
}

}  // namespace ftpl
