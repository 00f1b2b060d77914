#include "commands/check.h"

#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "claims/judge.h"
#include "claims/stability/checks.h"
#include "commands/interruptible.h"
#include "commands/stability.h"
#include "commands/user_oracle.h"
#include "results/entries.h"
#include "results/trivial_bound.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class ClaimChecker {
 public:
  ClaimChecker(const CheckOptions& options, const Problem& problem,
               std::vector<Claim> available_claims)
      : options_(options),
        margins_(parse_claim_parameters(options.shift, options.delta, problem.constants)),
        claims_(select_claims(std::move(available_claims), options.claims, margins_,
                              ClaimCommand::kCheck, problem.constants)) {}

  const std::vector<Claim>& get_claims() const { return claims_; }

  void visit(const SweepStep& step, const SolverAudit& audit, Json& sections) const {
    CheckedStep checked;
    judge_step(step, audit, checked);
    if (!checked.stability) return;
    sections["stability"].push_back(make_stability_entry(step.position, *checked.stability));
    add_trivial_bound(sections["stability"].back(), step.setting);
    step.summary.add_stability(*checked.stability);
    if (checked.claims.empty()) return;
    const Json position = make_claim_position(step.position, step.setting.round_constants);
    for (const auto& [claim_index, is_applicable, outcomes] : checked.claims) {
      const Claim& claim = claims_[claim_index];
      for (const ClaimOutcome& outcome : outcomes) {
        sections["claims"].push_back(make_claim_entry(position, claim, outcome));
        audit.annotate_entry(claim, sections["claims"].back());
        step.summary.add_claim(claim, outcome);
        if (claim.check != check_monotonicity_claim || !is_applicable || !outcome.coordinate)
          continue;
        sections["monotonicity"].push_back(make_monotonicity_entry(step.position, claim, outcome));
        step.summary.add_monotonicity(outcome);
      }
    }
  }

  // Fills `checked`, as far as it gets if cancelled.
  void judge_step(const SweepStep& step, const SolverAudit& audit, CheckedStep& checked) const try {
    checked.position = step.summary.position;
    ClaimContext setting = audit.get_setting();
    setting.claim_parameters = margins_;
    std::vector<std::optional<std::string>> skip_reasons;
    std::size_t run_count = 1;  // one for stability, and one per claim that samples separately
    for (const Claim& claim : claims_) {
      if (!skip_reasons.emplace_back(audit.find_skip_reason(claim, setting)) &&
          claim.samples_separately())
        ++run_count;
    }

    StabilityOptions estimator_options = make_stability_options(options_, step, run_count);
    std::vector<const Claim*> applicable;
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      if (!skip_reasons[i] && !claims_[i].samples_separately()) applicable.push_back(&claims_[i]);
    }
    estimator_options.undecided = [&](const Stability& current_estimate) {
      return std::ranges::any_of(applicable, [&](const Claim* claim) {
        return std::ranges::any_of(judge_bounds(*claim, setting, current_estimate),
                                   &ClaimOutcome::needs_draws);
      });
    };
    const Stability& stability = checked.stability.emplace(
        audit.estimate_stability(estimator_options, make_subcontext(step.execution, 0, run_count)));
    checked.lipschitz = setting.round_constants.estimate_lipschitz().estimate;
    checked.magnitude = setting.round_constants.estimate_magnitude().estimate;

    std::size_t run_index = 1;
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      const Claim& claim = claims_[i];
      const Phase phase(claim.name);
      ClaimOutcomes outcomes;
      if (skip_reasons[i]) {
        outcomes = {skipped(*skip_reasons[i])};
      } else {
        const SamplingContext sampling{step.oracle,
                                       options_.method,
                                       options_.target,
                                       options_.seed,
                                       estimator_options.coordinates_error_probability,
                                       make_subcontext(step.execution, run_index, run_count),
                                       get_default_sample_count(step.count)};
        if (claim.samples_separately()) ++run_index;
        outcomes = audit.judge_claim(claim, setting, sampling, stability);
      }
      checked.claims.push_back({i, !skip_reasons[i], std::move(outcomes)});
    }
  } catch (const Cancelled&) {
    return;  // the caller detects the interruption through the execution context
  }

 private:
  const CheckOptions& options_;
  ClaimParameters margins_;
  std::vector<Claim> claims_;
};

Result run_check(const BoundRequest& request) {
  CheckOptions options;
  read_options(request.arguments, options);
  options.dimensions = read_dimensions(request.arguments, kMaxDimension);
  options.claims = request.arguments.get_repeated("claim");
  options.shift = request.arguments.get_text("shift");
  options.delta = request.arguments.get_text("delta");
  options.strict = request.arguments.has_flag("strict");
  return check(request.input, options, request.execution);
}

// With options.strict, the default is every round. A user oracle may declare no horizon.
CheckOptions resolve_default_rounds(CheckOptions options, const ProblemSource& problem) {
  if (options.strict && options.rounds.empty() && problem.has_horizon())
    options.rounds = {RoundRange::all()};
  return options;
}

Result compute_check(const ProblemSource& problem, const CheckOptions& requested,
                     const ExecutionContext& execution) {
  const CheckOptions options = resolve_default_rounds(requested, problem);
  Json result = start_result("check", options);
  result["strict"] = options.strict;
  Sweep sweep(problem, options);
  const ClaimChecker checker(options, sweep.problem(), problem.with_file_context([&] {
    return list_known_claims(sweep.problem());
  }));
  for (const Claim& claim : checker.get_claims()) {
    if (claim.uses("G2") || claim.uses("D2")) sweep.require_euclidean_constants();
  }
  const std::vector<StepSummary> steps =
      sweep.collect(result, execution, {"stability", "monotonicity", "claims"},
                    [&](const SweepStep& step, Json& sections) {
                      checker.visit(step, SolverAudit(step, options, sections), sections);
                    });
  sweep.add_stability_scaling(result, steps, checker.get_claims());
  sweep.add_leaders_section(result, steps, execution);
  return Result(std::move(result));
}

}  // namespace

Result check(const ProblemSource& problem, const CheckOptions& requested,
             const ExecutionContext& execution) {
  return run_interruptibly("check", execution, [&](const ExecutionContext& cancellable_execution) {
    return compute_check(problem, requested, cancellable_execution);
  });
}

CheckedStep check_single_step(const ProblemSource& problem, const CheckOptions& options,
                              const ExecutionContext& execution) {
  const Sweep sweep(problem, options);
  const ClaimChecker checker(options, sweep.problem(), list_known_claims(sweep.problem()));
  CheckedStep checked;
  Json sections;
  const bool is_complete = sweep.run(execution, [&](const SweepStep& step) {
    checker.judge_step(step, SolverAudit(step, options, sections), checked);
  });
  checked.is_interrupted = !is_complete;
  return checked;
}

void check_solver_step(const SweepStep& step, const CheckOptions& options, const SolverAudit& audit,
                       Json& sections) {
  const Problem& problem = step.setting.problem;
  ClaimChecker(options, problem, list_known_claims(problem)).visit(step, audit, sections);
}

Result claims() {
  Json result = make_result_header("claims");
  for (const Claim& claim : get_claim_catalogue())
    result["catalogue"].push_back(make_catalogue_entry(claim));
  return Result(std::move(result));
}

std::vector<Option> declare_margin_options() {
  return {{"shift", "X",
           "The shift of claims about sigma + shift e_k: a number, or a formula such as G"},
          {"delta", "X", "The margin delta of Lemma 3: a number or a formula"}};
}

Command make_check_command() {
  return {
      .name = "check",
      .summary = "Estimate stability, check monotonicity, and give a verdict on each claim",
      .input = declare_problem_input(),
      .options = concatenate_options(
          {{{"claim", "CLAIM", "Only this claim, a name or an inequality; may be repeated",
             OptionKind::kRepeated}},
           declare_margin_options(),
           {{"strict", "",
             "Judge all rounds by default; an undecided or a skipped named claim fails too",
             OptionKind::kFlag},
            declare_dimension_option()},
           declare_sweep_options()}),
      .examples = {{"analysis/relu.toml", "every built-in claim that applies"},
                   {"analysis/relu.toml --claim 'stability <= eta * G * D * d'", "your own claim"},
                   {"analysis/relu.toml --claim 'P[move > 1] <= eta * G'",
                    "a claim about the tail"},
                   {"analysis/relu.toml --claim monotonicity --shift G/10 --delta 0.01",
                    "a shift that is too short, and the witness"}},
      .run = run_check,
      .uses_sampling = true,
      .has_leaders = true};
}

Command make_claims_command() {
  return {.name = "claims",
          .summary = "List the built-in claims, with their statements, sources and premises",
          .run = [](const BoundRequest& /*request*/) { return claims(); }};
}

}  // namespace ftpl
