// Interruptions at counted polls. With one thread and kImmediatePolling, the count is reproducible.
#include <fmt/format.h>

#include <atomic>
#include <random>

#include "bad_input.h"
#include "commands/check.h"
#include "commands/game.h"
#include "commands/hunt.h"
#include "commands/oracle.h"
#include "commands/regret.h"
#include "commands/sampling_jobs.h"
#include "commands/stability.h"
#include "commands/ties.h"
#include "results/report/report.h"
#include "runtime/parallel.h"

namespace ftpl::testing {
namespace {

ExecutionContext cancel_after_polls(int poll_count) {
  ExecutionContext execution = make_interrupting_execution(poll_count);
  execution.poll_timing = kImmediatePolling;
  return execution;
}

// Requests an interruption once the innermost phase is `name` and has reached `fraction`.
ExecutionContext cancel_in_phase(std::string_view name, double fraction) {
  const auto reached = std::make_shared<bool>(false);
  const auto observe = [=](std::span<const PhaseStatus> phases) {
    *reached |= !phases.empty() && phases.back().name == name &&
                phases.back().fraction.value_or(0) >= fraction;
  };
  return {
      .interrupted = [=] { return *reached; }, .phases = observe, .poll_timing = kImmediatePolling};
}

void check_interrupted_result(const Result& result) {
  CHECK(result.exit_status() != kDone);
  CHECK(!result.json_text().contains("\"nan\""));
  const std::string table = result.table_text();
  CHECK(table.contains("Interrupted"));
  CHECK(!table.contains(" nan"));
  // read_result validates by building the HTML page, the plot scripts and the CSV tables.
  const ScratchDirectory directory;
  CHECK_NOTHROW(read_result(directory.write("result.json", result.json_text())));
}

TEST_CASE("cancellation in any phase leaves a readable result and a checkpoint that resumes") {
  const ThreadLimit limit(1);
  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    const std::string expected = dump_without_run_section(job.run());
    const ScratchDirectory directory;
    const OptionValues saved = {{"checkpoint", directory.path() / "saved"}};
    int attempt_count = 0;
    for (int poll_count = 0;; poll_count += 1 + poll_count / 2, ++attempt_count) {
      CAPTURE(poll_count);
      const Result result = job.run(saved, cancel_after_polls(poll_count));
      if (!result.json().contains("interrupted")) {
        CHECK(dump_without_run_section(result) == expected);
        break;
      }
      check_interrupted_result(result);
    }
    CHECK(attempt_count > 4);
  }
}

TEST_CASE("an estimate from zero draws is null and keeps a valid interval") {
  const Result result = run_with_options("check", get_case_path("holed-2d"),
                                         {{"round", "3"},
                                          {"method", "plain"},
                                          {"claim", "lemma3"},
                                          {"claim", "monotonicity"},
                                          {"claim", "min(1, stability) <= 0.5"}},
                                         make_interrupting_execution(0));
  const Json& entry = result.json().at("stability").at(0);
  CHECK(entry.at("draws") == 0);
  CHECK(entry.at("estimate").is_null());
  CHECK(entry.at("coordinates").at(0).at("estimate").is_null());
  CHECK(encloses(entry, 0.455143591811));
  REQUIRE(result.json().at("claims").size() >= 3);
  for (const Json& claim : result.json().at("claims")) {
    CHECK(claim.at("left").at("estimate").is_null());
    CHECK(claim.at("ratio").is_null());
  }
  check_interrupted_result(result);

  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    check_interrupted_result(job.run({}, make_interrupting_execution(0)));
  }
}

TEST_CASE("cancellation while computing G keeps the draws and leaves the domain's caches valid") {
  const auto make_cloud = [] {
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
    Matrix points{1500, 12, std::vector<double>(18000)};
    for (double& value : points.values) value = static_cast<double>(random() % 4096) / 4096;
    Matrix losses{1, points.rows, std::vector<double>(points.rows)};
    for (double& value : losses.values) value = static_cast<double>(random() % 4096) / 4096;
    Problem problem = load_case("two-points");
    problem.domain = std::make_shared<Domain>(points);
    problem.losses = make_table_losses(std::move(losses));
    return problem;
  };
  const OptionValues option_values = {
      {"method", "plain"}, {"draws", "200"}, {"claim", "stability <= G"}};
  const ThreadLimit limit(1);
  const Result expected = run_with_options("check", make_cloud(), option_values);
  Json expected_stability = expected.json().at("stability");
  expected_stability.at(0).erase(
      "trivial_bound");  // the cancellation also ends the diameter search
  for (const double fraction : {0.0, 0.5}) {
    const Problem problem = make_cloud();
    const Result result =
        run_with_options("check", problem, option_values, cancel_in_phase("computing G", fraction));
    CHECK(result.json().at("stability") == expected_stability);
    CHECK(result.json().at("claims").empty());
    check_interrupted_result(result);
    CHECK(dump_without_run_section(run_with_options("check", problem, option_values)) ==
          dump_without_run_section(expected));
  }
}

class CountingLosses final : public Losses {
 public:
  std::size_t rounds() const override { return 1'000'000; }
  void evaluate(std::size_t round, std::size_t first, std::span<double> values) const override {
    for (double& value : values) value = static_cast<double>((round + first++) % 3);
    value_count += values.size();
  }

  mutable std::atomic<std::size_t> value_count = 0;
};

TEST_CASE("each command's function stops within a few of 10^6 rounds after the request") {
  Problem problem = parse_problem(
      "domain = {dimension = 2, lower = 0, upper = 1, size = 50}\n"
      "losses = {formula = 'w1', rounds = 1}\nnoise.eta = 1");
  const auto losses = std::make_shared<CountingLosses>();
  problem.losses = losses;
  CheckOptions options;
  options.rounds = {1'000'000};
  TiesOptions ties_options;
  ties_options.rounds = options.rounds;
  const NumericTable sigmas(Matrix{1, 2, {1, 1}}, "sigma");
  const std::vector<std::function<Result(const ExecutionContext&)>> calls = {
      [&](const ExecutionContext& execution) { return stability(problem, options, execution); },
      [&](const ExecutionContext& execution) { return check(problem, options, execution); },
      [&](const ExecutionContext& execution) { return ties(problem, ties_options, execution); },
      [&](const ExecutionContext& execution) { return regret(problem, {}, execution); },
      [&](const ExecutionContext& execution) { return oracle(problem, sigmas, {}, execution); }};
  const ThreadLimit limit(1);
  for (const auto& call : calls) {
    losses->value_count = 0;
    // The request comes after 10^5 of the 2.5 * 10^9 values.
    check_interrupted_result(call({.interrupted = [&] { return losses->value_count > 100'000; },
                                   .poll_timing = kImmediatePolling}));
    CHECK(losses->value_count < 200'000);
  }
}

TEST_CASE("cancellation while the problem is built gives empty sections, and saves nothing") {
  const ScratchDirectory directory;
  const std::filesystem::path file = directory.write(
      "problem.toml",
      "domain = {simplex = 16, choose = 3}\nlosses = {formula = 'w1', rounds = 1}\nnoise.eta = 1");
  for (const OptionValues& extra_options : {OptionValues{}, OptionValues{{"leaders", ""}}}) {
    const Result result = Job{"check", file, {{"checkpoint", directory.path() / "saved"}}}.run(
        extra_options, cancel_in_phase("building the problem", 0));
    CHECK(!result.json().contains("problem"));
    CHECK(result.json().at("stability") == Json::array());
    CHECK(result.json().at("run").at("checkpoint").at("saved") == false);
    check_interrupted_result(result);
  }
}

}  // namespace
}  // namespace ftpl::testing
