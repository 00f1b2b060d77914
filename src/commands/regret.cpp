#include "commands/regret.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/limits.h"
#include "commands/interruptible.h"
#include "commands/learner_options.h"
#include "commands/rate_range.h"
#include "commands/regret_run.h"
#include "commands/scaling_entries.h"
#include "commands/sweep.h"
#include "commands/user_oracle.h"
#include "model/noise/joint_noise.h"
#include "model/structure/enumeration.h"
#include "oracle/structured_ties/oracle_route.h"
#include "results/entries.h"
#include "results/tables/table_summaries.h"
#include "stability/method.h"

namespace ftpl {
namespace {

void reject_unused_options(const RegretCommandOptions& options) {
  const LearnerKind kind = options.learner;
  const LearnerDefinition& learner = get_learner_definition(kind);
  const bool perturbed = learner.objective.noise;
  reject_unused_option(!options.etas.empty(), perturbed, "eta", kind);
  reject_unused_option(options.fresh_noise, perturbed, "fresh-noise", kind);
  reject_unused_option(!options.steps.empty(), kind == LearnerKind::kOgd, "step", kind);
  reject_unused_option(options.ties.has_value(), learner.plays_in_domain(), "ties", kind);
  reject_unused_option(options.regularizer.has_value(), learner.objective.regularizer,
                       "regularizer", kind);
}

// Returns the values of `given`, or a single nullopt if it is empty.
template <typename Value, typename Given>
std::vector<std::optional<Value>> to_optional_values(const Given& given) {
  if (given.empty()) return {std::nullopt};
  return {given.begin(), given.end()};
}

void summarize_regret(const RegretRecord& record, StepSummary& summary) {
  const RegretCurvePoint& point = record.curve.back();
  summary.position.round = point.rounds;
  summary.values = {point.terms.regret};
  for (const auto& [name, value] : point.bounds) summary.bounds[name] = {value, value, value};
  if (!record.rate) return;
  // These formulas differ from horizon to horizon, or from dimension to dimension.
  const bool is_theory_in_d = record.rate->is_from_theory && summary.position.dimension != 0;
  summary.rate_label = record.rate->is_from_scale.value_or(false) ? "default"
                       : is_theory_in_d                           ? "theory"
                                                                  : record.rate->formula;
}

// Lists the points of a structured problem where the learner or a named claim needs them.
void enumerate_if_needed(const RegretCommandOptions& options, Problem& problem) {
  const LearnerDefinition& learner = get_learner_definition(options.learner);
  if (!learner.plays_in_domain() || learner.objective.regularizer)
    require_enumeration(problem, fmt::format("the learner {}", learner.name));
  if (std::ranges::contains(options.claims, "theorem2"))
    require_enumeration(problem, "the claim theorem2");
  const bool may_tie = !learner.objective.noise || !JointNoise(problem).is_continuous() ||
                       problem.noise.precision != Precision::kDouble;
  enumerate_for_oracle_settings(problem, may_tie);
}

Problem load_solver_for_regret(const ProblemSource& source, const RegretCommandOptions& options,
                               std::optional<std::size_t> horizon) {
  if (options.learner != LearnerKind::kFtpl && options.learner != LearnerKind::kFtl)
    throw_option_error("learner", "your own oracle minimizes L - sigma . w; expected ftpl or ftl");
  if (!horizon && !source.has_horizon()) {
    throw_input_error("regret needs the horizon; expected the oracle to declare its rounds, or {}",
                      quote_option("horizon"));
  }
  Problem problem = source.load_with_user_oracle(horizon);
  reject_exact_oracle_options(problem, options.ties.has_value(), !options.sizes.empty(),
                              !options.dimensions.empty());
  return problem;
}

Result run_regret(const BoundRequest& request) {
  const Arguments& arguments = request.arguments;
  RegretCommandOptions options;
  read_options(arguments, options);
  options.learner = read_learner(arguments);
  options.fresh_noise = arguments.has_flag("fresh-noise");
  for (const std::string& text : arguments.get_list("step")) options.steps.emplace_back(text);
  options.regularizer = arguments.get_text("regularizer");
  for (const auto& [name, counts] :
       {std::pair("horizon", &options.horizons), std::pair("size", &options.sizes)}) {
    for (const std::string& text : arguments.get_list(name))
      counts->push_back(parse_count(name, text));
  }
  options.dimensions = read_dimensions(arguments, kMaxDimension);
  options.claims = arguments.get_repeated("claim");
  options.strict = arguments.has_flag("strict");
  return regret(request.input, options, request.execution);
}

Result compute_regret(const ProblemSource& source, const RegretCommandOptions& options,
                      const ExecutionContext& execution) {
  require_generic_method(options.method, "regret");
  Json result = start_result("regret", options);
  reject_unused_options(options);
  const std::vector<Claim> claims =
      select_claims(get_claim_catalogue(), options.claims, {}, ClaimCommand::kRegret);
  const std::vector<SweepPosition> domains = list_swept_domains(options.dimensions, options.sizes);
  const auto horizons =
      to_optional_values<std::size_t>(std::set(options.horizons.begin(), options.horizons.end()));
  const bool is_gradient_descent = options.learner == LearnerKind::kOgd;
  const std::vector<FormulaText> given_rates = is_gradient_descent
                                                   ? expand_rate_ranges(options.steps, "step")
                                                   : expand_rate_ranges(options.etas);
  const auto rates = to_optional_values<std::string>(given_rates);

  const auto load = [&](const SweepPosition& domain, std::optional<std::size_t> horizon) {
    if (source.user_oracle() != nullptr) return load_solver_for_regret(source, options, horizon);
    Overrides overrides = make_overrides(domain);
    overrides.rounds = horizon;
    Problem problem = source.load_by_route(options.ties, overrides);
    source.with_file_context([&] { enumerate_if_needed(options, problem); });
    return problem;
  };
  // Validate the longest horizon, the largest dimension and every rate before any computation.
  const Problem longest = load(domains.front(), horizons.back());
  if (domains.back().dimension != domains.front().dimension) load(domains.back(), horizons.front());
  const auto with_rate = [&](Problem problem, const std::optional<std::string>& rate) {
    if (rate && !is_gradient_descent) set_eta(*rate, problem);
    return problem;
  };
  for (const auto& rate : rates) with_rate(longest, rate);
  if (options.fresh_noise && JointNoise(longest).is_zero()) {
    throw_option_error("fresh-noise", "the noise is always 0 here; expected another distribution");
  }
  result["strict"] = options.strict;
  result["problem"] = make_problem_entry(longest, *make_problem_constants(longest));
  if (longest.external_solver) result["problem"].update({{"oracle", "user"}, {"ties", nullptr}});
  record_tables(result, longest.tables);
  if (!get_learner_definition(options.learner).objective.noise) result["problem"]["noise"] = "none";
  result["sweep"] = {{"eta", std::vector<std::string>(given_rates.begin(), given_rates.end())}};
  record_dimensions(result, options.dimensions);

  const std::size_t step_count = domains.size() * horizons.size() * rates.size();
  Problem problem = longest;
  // A problem's index is domain_index * horizons.size() + horizon_index.
  const std::size_t longest_index = horizons.size() - 1;
  std::size_t loaded_index = longest_index;
  const auto compute_step = [&](std::size_t i, const ExecutionContext& step_execution,
                                StepSummary& summary) {
    const std::size_t problem_index = i / rates.size();
    SweepPosition& position = summary.position = domains[problem_index / horizons.size()];
    position.rate_index = i % rates.size();
    const auto& rate = rates[position.rate_index];
    if (problem_index != loaded_index) {
      problem = problem_index == longest_index
                    ? longest
                    : load(position, horizons[problem_index % horizons.size()]);
      loaded_index = problem_index;
    }
    RegretRecord record = run_regret_step(
        {with_rate(problem, rate), options, claims, rate, step_count, step_execution});
    record.position = position;
    summarize_regret(record, summary);
    return make_regret_sections(record);
  };
  const std::vector<StepSummary> steps =
      collect_entries(result, execution, {"regret", "claims"}, step_count, compute_step);
  // An interruption may leave gaps among the entries.
  if (result.contains("interrupted")) return Result(std::move(result));
  if (horizons.size() > 1)
    add_scaling(result, steps, "regret", ScalingVariable::kHorizon, get_claim_catalogue());
  if (options.dimensions.size() > 1)
    add_scaling(result, steps, "regret", ScalingVariable::kDimension, get_claim_catalogue());
  return Result(std::move(result));
}

}  // namespace

Result regret(const ProblemSource& source, const RegretCommandOptions& options,
              const ExecutionContext& execution) {
  return run_interruptibly("regret", execution, [&](const ExecutionContext& cancellable_execution) {
    return compute_regret(source, options, cancellable_execution);
  });
}

Command make_regret_command() {
  return {
      .name = "regret",
      .summary = "Estimate a learner's regret and movement along the horizon, beside the bounds",
      .input = declare_problem_input(),
      .options = concatenate_options(
          {{declare_learner_option([](const LearnerDefinition&) { return true; }),
            {"fresh-noise", "", "Draw new noise in every round", OptionKind::kFlag},
            {"step", "LIST",
             "Steps of ogd: numbers, or formulas in T, d, M and L (default "
             "M / (L * sqrt(T)))"},
            {"regularizer", "FORMULA",
             "Of ftrl, in w1..wd, t, T and d (default sqrt(T) times the squared length)"},
            {"horizon", "LIST", "Horizons in place of the problem's, with the growth exponent"},
            {"size", "LIST", "Grid sizes in place of the problem's"},
            declare_dimension_option(),
            {"claim", "CLAIM", "Only this claim, a name or an inequality; may be repeated",
             OptionKind::kRepeated},
            declare_strict_option()},
           declare_learner_sampling_options()}),
      .examples = {{"analysis/regret-relu.toml", "the perturbed leader, exactly"},
                   {"analysis/regret-relu.toml --learner ftrl --horizon 100,1000,10000",
                    "the regularized leader's regret is linear there"},
                   {"analysis/regret-experts.toml --eta 0.01,0.03,0.1,0.3", "which rate to use"},
                   {"analysis/regret-adaptive.toml --fresh-noise",
                    "against an adaptive adversary"}},
      .run = run_regret,
      .uses_sampling = true};
}

}  // namespace ftpl
