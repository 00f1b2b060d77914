#include "commands/stability.h"

#include <unistd.h>

#include "commands/cases.h"
#include "commands/oracle.h"
#include "commands/sampling_jobs.h"

namespace ftpl::testing {
namespace {

using doctest::Contains;

TEST_CASE("every method encloses the known stabilities") {
  const std::vector<std::tuple<const char*, const char*, double>> known = {
      {"two-points", "1", 0.864664716763},     {"two-points", "2", 0.134999820609},
      {"cancelling-sum", "4", 0.232544157935}, {"diagonal-8d", "2", 0.0953473321115},
      {"gumbel-simplex", "3", 0.36791595983},  {"holed-2d", "3", 0.455143591811},
      {"rugged-1d", "4", 0.436187572235}};
  for (const auto& [name, round, value] : known) {
    for (const char* method : {"auto", "plain"}) {
      const Json entry =
          run_case("stability", name, {{"round", round}, {"method", method}, {"rel-error", "0.1"}})
              .at("stability")[0];
      INFO(entry.dump());
      CHECK(encloses(entry, value));
      CHECK(entry.at("converged") == true);
      CHECK(read_estimate(entry).half_width() <= 0.1 * number(entry.at("estimate")));
    }
  }
}

TEST_CASE(
    "per-coordinate stability, other distributions and other measures match reference values") {
  const Json holed = run_case("stability", "holed-2d", {{"round", "3"}}).at("stability")[0];
  CHECK(encloses(holed.at("coordinates")[0], 0.299273380251));
  CHECK(encloses(holed.at("coordinates")[1], 0.15587021156));

  Problem rugged = load_case("rugged-1d");
  for (const auto& [distribution, value] : {std::pair("gaussian", 0.234037460765),
                                            {"laplace", 0.256239426551},
                                            {"gumbel", 0.222827884215},
                                            {"uniform", 0.525}}) {
    rugged.noise.law = find_continuous_distribution(distribution);
    CHECK(encloses(
        run_with_options("stability", rugged, {{"round", "4"}}).json().at("stability")[0], value));
  }

  // Each move is along the diagonal of the cube, and changes the loss by 8.
  const double move_probability = 0.0953473321115 / 8;
  for (const auto& [measure, size] :
       {std::pair("l2", std::sqrt(8.0)), {"linf", 1.0}, {"switch", 1.0}, {"loss", 8.0}}) {
    const Json result = run_case("stability", "diagonal-8d",
                                 {{"round", "2"}, {"measure", measure}, {"rel-error", "0.2"}});
    CHECK(encloses(result.at("stability")[0], size * move_probability));
  }
}

TEST_CASE("a rare leader change is covered by the interval") {
  const Json entry =
      run_case("stability", "rare-move", {{"round", "2"}, {"method", "plain"}, {"draws", "1e3"}})
          .at("stability")[0];
  CHECK(entry.at("draws") == 1000);
  CHECK(encloses(entry, 8.12011698748e-05));
}

TEST_CASE("--abs-error alone disables the default relative tolerance") {
  const Json result = run_case("stability", "two-points",
                               {{"round", "1"}, {"method", "plain"}, {"abs-error", "0.003"}});
  CHECK(read_estimate(result.at("stability")[0]).half_width() <= 0.003);
}

TEST_CASE("a sweep of rates through the typed API fits the exponent") {
  SweepOptions options;
  options.rounds = {1};
  options.etas = {0.001, "max(0.002, 1 / 500)"};
  const Json result = stability(load_case("two-points"), options).json();
  CHECK(encloses(result.at("stability")[0], -std::expm1(-0.001)));
  CHECK(encloses(result.at("stability")[1], -std::expm1(-0.002)));
  CHECK(encloses(result.at("scaling")[0].at("exponent"), std::log2(1 + std::exp(-0.001))));
}

TEST_CASE("an eta that changes with the round scales one Z") {
  // Round 2 plays 1 for Z > 1 / 2, and round 3 for Z > 4 / 3.
  const Json entry =
      run_case("stability", "two-points", {{"round", "2"}, {"eta", "1 / t"}}).at("stability")[0];
  CHECK(encloses(entry, std::exp(-0.5) - std::exp(-4.0 / 3)));
  CHECK(near(entry.at("next_eta"), 1.0 / 3));
}

TEST_CASE("a sweep of sizes builds each grid") {
  const Json result =
      run_with_options("stability", std::filesystem::path(FTPL_SOURCE_DIR "/analysis/relu.toml"),
                       {{"round", "30"}, {"size", "3,9"}})
          .json();
  CHECK(result.at("problem").at("points") == 9);
  CHECK(result.at("stability")[1].at("size") == 9);
  CHECK(result.at("stability")[0].at("estimate") != result.at("stability")[1].at("estimate"));
}

TEST_CASE("the error probability is split over the steps") {
  SweepOptions options;
  options.confidence = 0.9;
  options.etas = {1.0, 2.0, 3.0};
  const ProblemSource source = get_case_path("two-points");
  double total_error_probability = 0;
  Sweep(source, options).run({}, [&](const SweepStep& step) {
    const StabilityOptions estimator_options = make_stability_options(options, step);
    CHECK(near(estimator_options.total_error_probability, 0.05 / 6));
    total_error_probability +=
        estimator_options.total_error_probability + estimator_options.coordinates_error_probability;
  });
  CHECK(near(total_error_probability, 0.1));
}

TEST_CASE("--round expands to sorted, distinct rounds") {
  using Rounds = std::vector<std::size_t>;
  CHECK(resolve_rounds({}, 1) == Rounds{1});
  CHECK(resolve_rounds({}, 3) == Rounds{1, 2, 3});
  CHECK(resolve_rounds({}, 31) ==
        Rounds{1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31});
  CHECK(run_case("stability", "rugged-1d", {{"round", "5, 2:3,02"}}).at("sweep").at("round") ==
        Json{2, 3, 5});
  CHECK(run_case("stability", "rugged-1d", {{"round", "all"}}).at("stability").size() == 5);
}

TEST_CASE("invalid options are rejected with their name") {
  const OptionValues invalid_options = {
      {"draws", "-1"},      {"draws", "0"},       {"draws", "1.5"},    {"draws", "0x10"},
      {"seed", "1e30"},     {"rel-error", "nan"}, {"rel-error", "0"},  {"abs-error", "-1"},
      {"rel-error", "0,5"}, {"confidence", "95"}, {"confidence", "1"}, {"round", "0"},
      {"round", "3"},       {"round", "2:1"},     {"round", "1,,2"},   {"round", "1-2"},
      {"eta", "fast"},      {"eta", "-1"},        {"eta", "0,5"},      {"method", "exat"},
      {"threads", "0"},     {"threads", "1e9"},   {"measure", ""},     {"rounds", "1"}};
  for (const auto& option : invalid_options) {
    INFO(option.first, " ", option.second);
    CHECK_THROWS_WITH_AS(run_case("stability", "two-points", {option}),
                         Contains(option.first.c_str()), InputError);
  }
  CHECK_THROWS_AS(run_case("stability", "two-points", {{"seed", "1"}, {"seed", "2"}}), InputError);
  CHECK_THROWS_AS(run_case("stability", "two-points", {{"ties", "frist"}}), InputError);
  CHECK_THROWS_WITH_AS(run_case("stability", "ogd-step"), Contains("ogd-step.toml"), InputError);
  CHECK(parse_count("seed", "010") == 10);
  CHECK(parse_count("seed", "18446744073709551615") == UINT64_MAX);
}

TEST_CASE("an interrupted sweep keeps valid partial results") {
  const ExecutionContext execution = make_interrupting_execution(2);
  const Result result = run_with_options(
      "check", get_case_path("holed-2d"),
      {{"round", "3"}, {"eta", "0.4,0.5"}, {"method", "plain"}, {"rel-error", "1e-6"}}, execution);
  REQUIRE(result.json().at("stability").size() == 1);
  CHECK(result.json().at("stability")[0].at("converged") == false);
  CHECK(encloses(result.json().at("stability")[0], 0.455143591811));
  CHECK(result.exit_status() == kFailure);
}

Json query_oracle_rows(const Problem& problem, std::vector<double> sigmas,
                       const OracleOptions& options) {
  const NumericTable table(Matrix{sigmas.size(), 1, std::move(sigmas)}, "sigma");
  return oracle(problem, table, options).json().at("oracle").at("rows");
}

TEST_CASE("oracle lists minimizers and applies the rule") {
  Problem problem = load_case("cancelling-sum");
  problem.noise.eta.reset();
  OracleOptions options;
  const Json rows = query_oracle_rows(problem, {0.5, 1, std::nextafter(1.0, 2.0), -3}, options);
  CHECK(rows[0].at("minimizers") == Json{0});
  CHECK(rows[1].at("minimizers") == Json{0, 1});
  CHECK(rows[1].at("index") == 0);
  CHECK(rows[2].at("minimizers") == Json{1});
  CHECK(rows[3].at("minimizers") == Json{0});

  options.ties = "last";
  options.round = 5;  // L_5 = (0, 2)
  CHECK(query_oracle_rows(problem, {2}, options)[0].at("index") == 1);
  CHECK(query_oracle_rows(problem, {1.5}, options)[0].at("index") == 0);
  problem.oracle.alpha = 0.5;
  CHECK(query_oracle_rows(problem, {1.5}, options)[0].at("minimizers") == Json{0, 1});
  CHECK_THROWS_AS(query_oracle_rows(problem, {1, HUGE_VAL}, options), InputError);
  options.round = 6;
  CHECK_THROWS_AS(query_oracle_rows(problem, {1}, options), InputError);
}

TEST_CASE("oracle writes an index for each of many rows, of either sign") {
  const std::size_t count = 300'001;
  Matrix sigmas{count, 1, std::vector<double>(count, 0.25)};
  sigmas.values[7] = 0;
  sigmas.values.back() = -0.25;
  OracleOptions options;
  options.round = 1;
  options.indices = std::filesystem::temp_directory_path() / fmt::format("ftpl-{}.npy", getpid());
  const Json summary =
      oracle(get_case_path("rugged-1d"), {sigmas, "sigma"}, options).json().at("oracle");
  const Matrix written = read_table(*options.indices).matrix();
  std::filesystem::remove(*options.indices);
  std::vector<double> expected(count, 6);
  expected[7] = expected.back() = 0;
  CHECK(written.values == expected);
  CHECK(summary.at("tied") == 1);
  CHECK(summary.at("most_frequent")[0].at("count") == count - 2);
}

}  // namespace
}  // namespace ftpl::testing
