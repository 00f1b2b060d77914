// Iterates over dimensions, grid sizes, rounds and rates, of which the last varies fastest.
// Each loss is summed once, and a round's oracles and constants are reused for all rates.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "claims/claim_context.h"
#include "commands/options.h"
#include "ftpl/problem_source.h"
#include "results/step_summary.h"

namespace ftpl {

struct SweepStep {
  const ClaimContext& setting;
  const RoundOracle& oracle;
  const Json& position;  // {d, size, round, eta}, the leading keys of each entry
  std::size_t count;     // the number of steps in the sweep
  // This step's part of 1 - confidence. By the union bound, all steps hold jointly at the requested
  // confidence.
  double error_probability;
  const ExecutionContext& execution;  // reports progress from 0 to 1 within the step
  StepSummary& summary;               // has the position; the visitor adds the rest
};

class Sweep {
 public:
  using Visitor = std::function<void(const SweepStep&)>;

  // Loads the problem. Throws InputError for an invalid round or rate. `source` and `options` must
  // outlive the Sweep.
  Sweep(const ProblemSource& source, const SweepOptions& options);

  // The problem at the first dimension and grid size.
  const Problem& problem() const { return problem_; }
  // Lists the points where they are few enough, so that G2 and D2 are exact.
  void require_euclidean_constants();

  // Records the problem and the sweep in `result`, and calls `visit` for each step, on which alone
  // it may depend. It appends entries to `step_sections`, under any keys; these are kept
  // if it is then cancelled. Steps are distributed over the ranks, and completed steps are
  // checkpointed. An interruption ends the sweep, and sets result["interrupted"].
  // Returns the summaries of all steps.
  std::vector<StepSummary> collect(
      Json& result, const ExecutionContext& execution, const std::vector<std::string>& sections,
      const std::function<void(const SweepStep&, Json& step_sections)>& visit) const;

  // Calls `visit` for each step on every rank. Only the steps' draws are checkpointed. Returns
  // false if interrupted.
  bool run(const ExecutionContext& execution, const Visitor& visit) const;

  // Adds the exponents of the stability and of `claims` in eta and in d, where these are swept.
  void add_stability_scaling(Json& result, std::span<const StepSummary> steps,
                             std::vector<Claim> claims = {}) const;
  // Adds the section `leaders`, if the options request it.
  void add_leaders_section(Json& result, std::span<const StepSummary> steps,
                           const ExecutionContext& execution) const;

 private:
  class StepCursor;

  SweepPosition get_position(std::size_t step) const;
  // Returns the problem at the dimension and size of `position`.
  // A structure has only plain draws for most measures, and only brackets for G2 and D2.
  void list_points_if_better(Problem& problem) const;
  Problem load(const SweepPosition& position) const;
  Problem load_unless_first(const SweepPosition& position) const;
  std::size_t count_steps() const;
  void record_metadata(Json& result) const;

  bool needs_euclidean_constants_ = false;
  const ProblemSource& source_;
  const SweepOptions& options_;
  std::vector<SweepPosition> domains_;
  Problem problem_;
  std::vector<std::size_t> rounds_;
  std::vector<std::optional<Formula>> etas_;
};

// Returns a position for each pair of a dimension and a size, with the size varying fastest. An
// empty list stands for the problem's own value.
std::vector<SweepPosition> list_swept_domains(const std::vector<std::size_t>& dimensions,
                                              const std::vector<std::size_t>& sizes);
Overrides make_overrides(const SweepPosition& position);
// Sets result["sweep"]["d"], unless `dimensions` is empty.
void record_dimensions(Json& result, const std::vector<std::size_t>& dimensions);

// Concatenates the entries of all steps into `result`, per section and in step order, and returns
// the steps' summaries. Each of `sections` is created even if empty. `compute_step` must depend
// only on its step index; see ResumableTasks for `rewind`.
std::vector<StepSummary> collect_entries(
    Json& result, const ExecutionContext& execution, const std::vector<std::string>& sections,
    std::size_t step_count,
    const std::function<Json(std::size_t, const ExecutionContext&, StepSummary&)>& compute_step,
    const std::function<void()>& rewind = {});

}  // namespace ftpl
