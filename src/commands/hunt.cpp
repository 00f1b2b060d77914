#include "commands/hunt.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "claims/scaling.h"
#include "commands/check.h"
#include "commands/dimension_search.h"
#include "commands/interruptible.h"
#include "commands/leaders.h"
#include "commands/output_file.h"
#include "commands/rate_range.h"
#include "commands/scaling_entries.h"
#include "model/noise/covariance.h"
#include "results/entries.h"
#include "results/tables/table_summaries.h"
#include "search/witness_file.h"

namespace ftpl {
namespace {

constexpr double kMaxBudget = 1e5;

FixedInputs load_fixed_inputs(const ProblemSource& source, const HuntOptions& options) {
  if (source.user_oracle() != nullptr)
    throw_input_error("hunt makes problems of its own, which your oracle cannot solve");
  FixedInputs fixed_inputs =
      source.has_settings()
          ? read_fixed_inputs(source.settings())
          : make_fixed_inputs(source.empty() ? Problem() : source.load_without_domain());
  Problem& problem = fixed_inputs.problem;
  if (const std::size_t rate_count = expand_rate_ranges(options.etas).size(); rate_count > 1)
    throw_option_error("eta", "got {} rates; expected one", rate_count);
  problem.noise.eta = resolve_etas(options.etas, problem).front();
  if (options.ties) {
    problem.oracle.ties = *options.ties;
    problem.oracle.ties_source_location.clear();
  }
  if (problem.domain && problem.domain->size() < 2) {
    throw_input_error("the domain has one point, so no leader can move; expected at least two");
  }
  return fixed_inputs;
}

Claim select_hunt_claim(const Problem& problem, const HuntOptions& options,
                        const ClaimParameters& claim_parameters) {
  if (!options.claim && problem.claims.size() != 1) {
    throw_input_error(
        "hunt needs a claim; expected {} with a name or an inequality, or a problem with exactly "
        "one under [claims]",
        quote_option("claim"));
  }
  const std::string request = options.claim ? *options.claim : problem.claims.front().name;
  return select_claims(list_known_claims(problem), {&request, 1}, claim_parameters,
                       ClaimCommand::kCheck, problem.constants)
      .front();
}

std::vector<std::size_t> resolve_dimensions(const SearchSpecification& specification,
                                            const HuntOptions& options) {
  std::vector<std::size_t> dimensions = options.dimensions;
  if (const Domain* domain = specification.domain()) {
    for (const std::size_t d : dimensions) {
      if (d == domain->dimension()) continue;
      throw_option_error("dimension",
                         "got {}, but the problem's domain has d = {}; expected that, or a problem "
                         "without [domain]",
                         d, domain->dimension());
    }
    dimensions = {domain->dimension()};
  }
  if (dimensions.empty()) {
    // A covariance, or a scale for each coordinate, fixes the dimension.
    const Noise& noise = specification.fixed_inputs.problem.noise;
    if (!noise.covariance && noise.scales.size() <= 1) return {1, 2, 4, 8};
    dimensions = {noise.covariance ? noise.covariance->get_matrix().rows : noise.scales.size()};
  }
  return sort_dimensions(std::move(dimensions), kMaxHuntDimension);
}

// Fits exponents in d. Both sides are divided by eta G D, which makes problems of different scales
// comparable.
void add_dimension_scaling(Json& result, const Claim& claim,
                           std::span<const std::size_t> searched_dimensions,
                           std::span<const Finding> findings) {
  std::vector<double> dimensions;
  std::vector<Estimate> left_sides;
  std::vector<Estimate> right_sides;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    if (claim.inequalities.empty() || claim.is_pointwise() || finding.sides.empty()) continue;
    const auto normalize = [&](const Estimate& side) {
      return Estimate{side.estimate / finding.scale, side.lower / finding.scale,
                      side.upper / finding.scale};
    };
    dimensions.push_back(static_cast<double>(searched_dimensions[i]));
    left_sides.push_back(normalize(finding.sides[0]));
    right_sides.push_back(normalize(finding.sides[1]));
  }
  const auto left = fit_exponent(dimensions, left_sides);
  const auto right = fit_exponent(dimensions, right_sides);
  if (!left || !right) return;
  const Json bound = make_bound_exponent_entry(claim, right->estimate);
  result["scaling"].push_back({{"quantity", "left side / (eta G D)"},
                               {"variable", "d"},
                               {"exponent", *left},
                               {"fitted", dimensions},
                               {"excluded", Json::array()},
                               {"bounds", Json::array({bound})}});
}

Json make_hunt_entry(const SearchSpecification& specification, const HuntOptions& options) {
  Json fixed_parts = {"noise", "oracle"};
  if (specification.domain() != nullptr) fixed_parts.push_back("domain");
  if (!specification.is_eta_free()) fixed_parts.push_back("eta");
  // Mark replaced parameters, so that a counterexample is not attributed to the published claim.
  std::string statement = specification.claim.statement;
  if (options.shift) statement += fmt::format("; but with the shift {}", options.shift->c_str());
  if (options.delta) statement += fmt::format("; but with delta = {}", options.delta->c_str());
  Json entry = {{"claim", specification.claim.name}, {"statement", statement}};
  if (specification.claim.origin == Origin::kUnpublished)
    entry["source"] = specification.claim.source;
  add_replacements(entry, specification.claim);
  entry["losses"] = specification.linear ? "linear" : "any";
  entry["kept"] = fixed_parts;
  entry["budget"] = options.budget;
  return entry;
}

Result run_hunt(const BoundRequest& request) {
  const Arguments& arguments = request.arguments;
  SweepOptions shared;
  read_options(arguments, shared);
  HuntOptions options;
  static_cast<SamplingOptions&>(options) = shared;
  options.measure = shared.measure;
  options.claim = arguments.get_text("claim");
  options.dimensions = read_dimensions(arguments, kMaxHuntDimension);
  options.leaders = shared.leaders;
  options.linear = arguments.get_choice("losses", std::vector<std::string>{"any", "linear"}) == 1U;
  options.shift = arguments.get_text("shift");
  options.delta = arguments.get_text("delta");
  options.budget = arguments.get_real("budget").value_or(options.budget);
  options.keep_going = arguments.has_flag("keep-going");
  options.witness = arguments.get_text("witness").value_or("");
  return hunt(request.input, options, request.execution);
}

std::vector<Option> declare_confirmation_options() {
  std::vector<Option> options = declare_sweep_options();
  std::erase_if(options, [](const Option& option) {
    const std::vector<std::string> shared = {"measure", "rel-error", "max-draws", "confidence",
                                             "ties"};
    return !std::ranges::contains(shared, option.name);
  });
  return options;
}

Result compute_hunt(const ProblemSource& problem, const HuntOptions& options,
                    const ExecutionContext& execution) {
  Json result = start_result("hunt", options);
  result["measure"] = get_measure_name(options.measure);
  if (!(options.budget > 0 && options.budget <= kMaxBudget)) {
    throw_option_error("budget", "got {}; expected a number above 0 and at most {}", options.budget,
                       kMaxBudget);
  }
  const bool should_write_witness = execution.writes_files && !options.witness.empty();
  if (should_write_witness) check_witness_path(options.witness, problem.path());
  SearchSpecification specification{.fixed_inputs = load_fixed_inputs(problem, options),
                                    .claim = {},
                                    .measure = options.measure,
                                    .claim_parameters = {},
                                    .linear = options.linear};
  specification.claim_parameters = parse_claim_parameters(
      options.shift, options.delta, specification.fixed_inputs.problem.constants);
  record_tables(result, specification.fixed_inputs.problem.tables);
  specification.claim = select_hunt_claim(specification.fixed_inputs.problem, options,
                                          specification.claim_parameters);
  specification.linear |= specification.uses_variable("A");
  std::vector<std::size_t> dimensions = resolve_dimensions(specification, options);
  specification.precompute_domain_constants();

  // Validate before searching. Dimensions that fail a premise receive no share of the budget.
  const bool has_explicit_dimensions = !options.dimensions.empty();
  std::vector<std::size_t> applicable_dimensions;
  for (const std::size_t d : dimensions) {
    specification.dimension = d;
    if (!check_hunt_applicable(specification)) applicable_dimensions.push_back(d);
  }
  if (!has_explicit_dimensions && !applicable_dimensions.empty())
    dimensions = applicable_dimensions;
  const auto applicable_count =
      static_cast<double>(std::max<std::size_t>(applicable_dimensions.size(), 1));
  const DimensionSearchPlan plan{
      SearchPlan(options.budget / (has_explicit_dimensions ? 1 : applicable_count), options.seed),
      (1 - options.confidence) / applicable_count,
      !options.keep_going && !(has_explicit_dimensions && dimensions.size() > 1)};

  std::vector<Finding> findings;
  Json entries = Json::array();
  Phase phase("all dimensions", dimensions.size() > 1 ? dimensions.size() : 0);
  for (const std::size_t d : dimensions) {
    specification.dimension = d;
    findings.push_back(
        search_dimension(specification, plan, options,
                         make_subcontext(execution, findings.size(), dimensions.size())));
    entries.push_back(make_finding_entry(d, findings.back()));
    phase.advance();
    if (is_interrupted(execution)) result["interrupted"] = true;
    if (result.contains("interrupted") ||
        (plan.stop_early && findings.back().verdict == Verdict::kViolated))
      break;
  }
  const auto worst = std::ranges::min_element(findings, is_worse_finding);
  const bool has_witness = !worst->toml.empty();
  if (has_witness) result["problem"] = worst->problem_entry;
  if (has_witness && should_write_witness) {
    const Cancellation::Scope uncancellable(nullptr);  // writing the witness reads a file
    try_write_output(result, "witness", options.witness, execution,
                     [&] { write_witness(options.witness, worst->toml, worst->check_options); });
  }
  Json entry = make_hunt_entry(specification, options);
  entry.update(entries.at(static_cast<std::size_t>(worst - findings.begin())));
  entry["dimensions"] = std::move(entries);
  result["hunt"] = std::move(entry);
  // A search that stopped at its first counterexample has not maximized the ratio.
  if (!plan.stop_early || worst->verdict != Verdict::kViolated)
    add_dimension_scaling(result, specification.claim, dimensions, findings);
  add_leaders(
      result, options.leaders, has_witness ? &worst->step : nullptr,
      [&] { return parse_problem(worst->toml); }, execution, specification.claim_parameters);
  return Result(std::move(result));
}

}  // namespace

Result hunt(const ProblemSource& problem, const HuntOptions& options,
            const ExecutionContext& execution) {
  return run_interruptibly("hunt", execution, [&](const ExecutionContext& cancellable_execution) {
    return compute_hunt(problem, options, cancellable_execution);
  });
}

Command make_hunt_command() {
  return {.name = "hunt",
          .summary = "Search for the problem that is worst for a claim",
          .input = {"PROBLEM",
                    "A problem file whose noise, oracle and domain are kept; it needs no losses",
                    false},
          .options = concatenate_options(
              {{{"claim", "CLAIM", "A name or an inequality (default: the problem's only claim)"},
                {"dimension", "LIST", "8, 2,4,8 or 1:12 (default: 1, 2, 4 and 8 in turn)"},
                {"losses", "KIND", "any (default) or linear"},
                {"witness", "OUT.toml", "Write the worst problem found, for ftpl check to replay"},
                {"budget", "X", "Work, as a multiple of the default's few seconds"},
                {"keep-going", "", "Spend the whole budget even after a counterexample",
                 OptionKind::kFlag},
                {"eta", "X", "Keep this rate: a number, or a formula in t, T and d"},
                {"seed", "N", "The seed of the search (default 0)"}},
               declare_margin_options(),
               declare_confirmation_options()}),
          .examples = {{"--claim 'stability <= eta * G * D * d' --witness witness.toml",
                        "refute a conjecture"},
                       {"--claim lemma3-1d", "how tight is the paper's constant?"},
                       {"--claim sharp --dimension 1:6", "how the worst case grows with d"}},
          .run = run_hunt,
          .uses_sampling = true,
          .has_leaders = true};
}

}  // namespace ftpl
