#include "commands/oracle.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/limits.h"
#include "commands/interruptible.h"
#include "commands/output_file.h"
#include "commands/sweep.h"
#include "io/config_node.h"
#include "io/npy/npy.h"
#include "model/structure/structured_problem.h"
#include "oracle/enumerated/search_memory.h"
#include "oracle/structured_ties/oracle_route.h"
#include "oracle/ties/tie_rule_spec.h"
#include "results/entries.h"
#include "results/oracle_entry.h"
#include "results/tables/table_summaries.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Throws InputError unless `path` is new, empty, or an earlier output of the same option.
void check_output_replaceable(const char* option, const std::filesystem::path& path,
                              bool (*is_earlier_output)(std::string_view bytes)) {
  std::error_code ignored;
  if (!is_directory(absolute(path).parent_path(), ignored)) {
    throw_option_error(option, "the parent directory of '{}' does not exist", path.string());
  }
  if (!is_regular_file(path, ignored)) return;
  const FileBytes existing = read_file(path);
  if (!existing.bytes.empty() && !is_earlier_output(existing.bytes)) {
    throw_option_error(option, "'{}' exists and holds no {}; expected a new name", path.string(),
                       option);
  }
}

void check_output_is_no_input(const char* option, const std::optional<std::filesystem::path>& path,
                              const FileBytes& input) {
  std::error_code ignored;
  if (path && equivalent(*path, input.name, ignored))
    throw_option_error(option, "'{}' is an input; expected another file", path->string());
}

Result run_oracle(const BoundRequest& request) {
  const Arguments& arguments = request.arguments;
  OracleOptions options;
  options.round = arguments.get_count("round");
  options.ties = arguments.get_text("ties");
  options.seed = arguments.get_count("seed", 0).value_or(options.seed);
  options.indices = arguments.get_text("indices");
  options.points = arguments.get_text("points");
  const auto file = arguments.get_text("sigma");
  if (!file)
    throw_input_error("oracle needs {} FILE, with a row of d numbers for each noise vector",
                      quote_option("sigma"));
  if (options.indices) check_output_replaceable("indices", *options.indices, is_int64_vector);
  if (options.points) check_output_replaceable("points", *options.points, is_written_matrix);
  const FileReadObserver inputs([&](const FileBytes& input) {
    check_output_is_no_input("indices", options.indices, input);
    check_output_is_no_input("points", options.points, input);
  });
  const Problem problem = request.input.load_by_route(options.ties);
  const NumericTable sigmas = read_table_option("sigma", *file,
                                                {.columns = problem.get_dimension(),
                                                 .columns_are_coordinates = true,
                                                 .rows_are_points = true});
  // As in a 1-D array, d numbers in one column are one vector.
  const bool is_one_vector = sigmas.columns() == 1 && sigmas.rows() == problem.get_dimension();
  return oracle(problem, is_one_vector ? sigmas.transposed() : sigmas, options, request.execution);
}

std::unique_ptr<OracleQueries> make_queries(const QueryRequest& request,
                                            const OracleOptions& options) {
  const Problem& problem = request.problem;
  if (options.points) {
    if (options.indices && weakly_canonical(absolute(*options.indices)) ==
                               weakly_canonical(absolute(*options.points))) {
      throw_option_error("points", "'{}' is also the file of {}; expected another name",
                         options.points->string(), quote_option("indices"));
    }
    require_memory(8 * static_cast<double>(request.sigmas.rows() * request.sigmas.columns()),
                   "writing the chosen points");
  }
  std::unique_ptr<OracleQueries> queries =
      problem.is_structured() ? make_structured_queries(request) : make_enumerated_queries(request);
  if (options.indices && !queries->has_indices()) {
    throw_option_error("indices",
                       "the points of {} have no indices, as they are not listed; expected {}",
                       problem.structure->domain->describe(), quote_option("points"));
  }
  if (problem.has_undecided_loss()) {
    throw_input_error(
        "the loss compares irrational numbers that agree up to rounding, so its minimizers are "
        "unknown; expected a margin, such as 1e-9, on one side");
  }
  return queries;
}

// Writes the files that `options` names. Returns whether each was written.
bool write_choices(Json& result, const OracleQueries& queries, const OracleOptions& options,
                   const ExecutionContext& execution) {
  const auto write_indices = [&] { write_npy(*options.indices, queries.get_choices()); };
  const auto write_points = [&] {
    const std::size_t d = queries.get_request().sigmas.columns();
    std::vector<double> points;
    points.reserve(queries.get_choices().size() * d);
    for (const std::int64_t choice : queries.get_choices())
      points.append_range(queries.get_point(choice));
    write_npy_matrix(*options.points, points, d);
  };
  bool is_written = true;
  if (options.indices)
    is_written &= try_write_output(result, "indices", *options.indices, execution, write_indices);
  if (options.points)
    is_written &= try_write_output(result, "points", *options.points, execution, write_points);
  return is_written;
}

// Whether the result lists each row even though every requested file was written.
bool lists_rows(const OracleQueries& queries, const OracleOptions& options) {
  constexpr std::size_t kSmallBatchRows = 100;
  constexpr std::size_t kMaxListedCoordinates = 10'000'000;
  const std::size_t row_count = queries.get_choices().size();
  if (row_count <= kSmallBatchRows) return true;
  if (options.indices || options.points) return false;
  return queries.has_indices() ||
         row_count * queries.get_request().sigmas.columns() <= kMaxListedCoordinates;
}

Result compute_oracle(const ProblemSource& source, const NumericTable& sigmas,
                      const OracleOptions& options, const ExecutionContext& execution) {
  Problem problem = source.load_by_route(options.ties);
  problem.oracle = with_undecided_tie_flag(problem.oracle);
  const std::size_t horizon = problem.get_round_count();
  const std::size_t round = options.round.value_or(horizon);
  if (round < 1 || round > horizon + 1) {
    throw_option_error("round", "got {}; expected 1 to {}, the round after the last loss", round,
                       horizon + 1);
  }
  if (sigmas.columns() != problem.get_dimension()) {
    throw_input_error("{}: has {} columns; expected d = {}, with a row for each noise vector",
                      sigmas.name(), sigmas.columns(), problem.get_dimension());
  }
  TieRuleSpec(problem).require_causal("oracle");
  enumerate_for_oracle_settings(problem, true);
  if (!problem.is_structured()) check_memory_for_search(*problem.domain, 0.5);

  Json result = make_result_header("oracle");
  record_tables(result, problem.tables);
  record_tables(result, {&sigmas.summary(), 1});
  result["problem"] = make_problem_entry(problem, *make_problem_constants(problem));
  const std::unique_ptr<OracleQueries> queries =
      make_queries({problem, round, sigmas, options.seed}, options);
  queries->solve_all(execution);
  Cancellation::renew_grace_period();  // listing tied minimizers searches again
  bool with_rows = lists_rows(*queries, options);
  if (queries->get_choices().size() < sigmas.rows()) {
    result["interrupted"] = true;
  } else {
    with_rows |= !write_choices(result, *queries, options, execution);
  }
  result["oracle"] = make_oracle_entry(summarize_queries(*queries, with_rows));
  return Result(std::move(result));
}

}  // namespace

Result oracle(const ProblemSource& source, const NumericTable& sigmas, const OracleOptions& options,
              const ExecutionContext& execution) {
  return run_interruptibly("oracle", execution, [&](const ExecutionContext& cancellable_execution) {
    return compute_oracle(source, sigmas, options, cancellable_execution);
  });
}

Command make_oracle_command() {
  return {
      .name = "oracle",
      .summary = "Give the exact minimizers of one round at given noise vectors",
      .input = declare_problem_input(),
      .options = {{"sigma", "FILE",
                   "The noise vectors, n x d, as CSV or .npy, or { file = ... } with a layout"},
                  {"indices", "OUT.npy", "Write the index of the tie rule's choice in each row"},
                  {"points", "OUT.npy", "Write the coordinates of those points, n x d"},
                  {"round", "N", "The round, from 1 to T + 1 (default T)"},
                  declare_ties_option(),
                  {"seed", "N", "The seed of the tie rule `random` (default 0)"}},
      .examples = {{"analysis/relu.toml --round 10 --sigma noise.csv",
                    "every minimizer of each row"},
                   {"analysis/relu.toml --sigma noise.npy --indices chosen.npy",
                    "millions of rows"}},
      .run = run_oracle};
}

}  // namespace ftpl
