// End-to-end tests of `ftpl hunt`. Each sampled verdict has a false-alarm rate below 1e-6.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "bad_input.h"
#include "commands/cases.h"
#include "io/files.h"

namespace ftpl::testing {
namespace {

Result run_hunt(OptionValues words, const ProblemSource& problem = {},
                const ExecutionContext& execution = {}) {
  if (!std::ranges::contains(words, "budget", &OptionValues::value_type::first)) {
    words.emplace_back("budget", "0.01");
  }
  words.emplace_back("rel-error", "0.04");
  return run_with_options("hunt", problem, words, execution);
}

Json hunt_claim(const std::string& claim, const std::string& d, OptionValues words = {}) {
  words.insert(words.end(), {{"claim", claim}, {"dimension", d}});
  return run_hunt(words).json().at("hunt");
}

double get_ratio(const Json& hunt) { return number(hunt.at("ratio").at("estimate")); }

// Runs `check` on `path` with exactly the options that `hunt` reports.
Result replay_witness(const Json& hunt, const std::filesystem::path& path) {
  BoundRequest request{path, {}, {}};
  const Json& words = hunt.at("witness").at("check_options");
  for (std::size_t i = 0; i < words.size(); i += 2) {
    request.arguments.add(words[i].get<std::string>().substr(2), words[i + 1]);
  }
  return run_bound_command(find_command("check"), request);
}

std::string read_contents(const std::filesystem::path& path) {
  return std::string(read_file(path).bytes);
}

void check_edge_cases_refuted(const std::string& dimension) {
  const ScratchDirectory directory;
  const auto path = directory.path() / "witness.toml";
  for (const std::string claim : {"stability > 0", "stability < 9 * eta * G * D * d^2", "B > 0",
                                  "G / B > 0", "stability <= 9 * D * d * (t - 1)"}) {
    CAPTURE(claim);
    const Json hunt = hunt_claim(claim, dimension, {{"witness", path}});
    REQUIRE(hunt.at("verdict") == "violated");
    CHECK(replay_witness(hunt, path).exit_status() == kClaimFailed);
  }
}

void check_seed_determines_result(const std::string& dimension) {
  const auto hunt_with = [&](const char* threads, const char* seed) {
    return hunt_claim("sharp", dimension, {{"threads", threads}, {"seed", seed}});
  };
  const Json single_threaded = hunt_with("1", "5");
  CHECK(single_threaded == hunt_with("3", "5"));
  CHECK(single_threaded != hunt_with("1", "6"));
}

}  // namespace

TEST_CASE("false bounds are refuted, by a small witness that check replays") {
  const ScratchDirectory directory;
  const auto path = directory.path() / "witness.toml";
  for (const auto& [claim, d] : OptionValues{{"stability <= 0.5 * eta * G * D", "1"},
                                             {"stability <= 1.5 * eta * G * D", "2"},
                                             {"stability <= eta * G * D * d", "8"},
                                             {"stability - 0.5 * eta * G * D <= 0", "1"},
                                             {"0.9 * eta * G * D_k >= stability_k", "3"},
                                             {"stability >= 0.01 * eta * G * D", "1"},
                                             {"stability <= 1.5 * eta * G_max * D", "2"},
                                             {"stability <= 100 * eta * G * D / t", "1"},
                                             {"stability <= 1.5 * eta * B", "1"},
                                             {"stability <= 5 * G * D", "1"}}) {
    CAPTURE(claim);
    const Result result = run_hunt({{"claim", claim}, {"dimension", d}, {"witness", path}});
    const Json& hunt = result.json().at("hunt");
    REQUIRE(hunt.at("verdict") == "violated");
    CHECK(result.exit_status() == kClaimFailed);
    CHECK(hunt.at("witness").at("points").size() <= 8);
    CHECK(result.table_text().contains("Replay: ftpl check"));
    Json replayed = replay_witness(hunt, path).json().at("stability").front();
    replayed.erase("trivial_bound");
    CHECK(replayed == hunt.at("stability"));
    CHECK(run_with_options("check", path, {{"claim", "hunted"}, {"rel-error", "0.1"}})
              .exit_status() == kClaimFailed);
  }
}

TEST_CASE("sampled scores do not hide a failure on a constant loss or in the first round" *
          doctest::test_suite("many draws")) {
  check_edge_cases_refuted("3");
}

TEST_CASE("claims that fail only on a constant loss or in the first round are refuted") {
  check_edge_cases_refuted("1");
  const Problem grid = parse_problem(
      "[domain]\ndimension = 2\nlower = 0\nupper = 1\nsize = 9\n[losses]\nformula = 'w1'\nrounds = "
      "1");
  for (const char* losses : {"any", "linear"}) {
    CHECK(run_hunt({{"claim", "stability > 0"}, {"losses", losses}}, grid).exit_status() ==
          kClaimFailed);
  }
  CHECK(hunt_claim("stability >= 0", "1").at("verdict") == "unrefuted");
}

TEST_CASE("an eta or delta that is undefined at an edge case does not abort the search") {
  CHECK(hunt_claim("sharp", "1", {{"eta", "1 / log(T)"}}).at("verdict") == "unrefuted");
  CHECK(hunt_claim("lemma3", "2", {{"delta", "1 / G"}}).at("verdict") == "unrefuted");
  CHECK(hunt_claim("stability > 0", "1", {{"eta", "1 / log(T)"}}).at("verdict") == "violated");
  CHECK(hunt_claim("stability / log(T) > 0", "1").at("verdict") == "violated");
}

TEST_CASE("the shrunk witness for half the true constant is two points and round numbers") {
  const Json hunt = hunt_claim("stability <= 0.5 * eta * G * D", "1");
  const Json& witness = hunt.at("witness");
  CHECK(witness.at("points") == Json::parse("[[0], [1]]"));
  CHECK(witness.at("G") == 1);
  const double eta = number(witness.at("eta"));
  CHECK((eta == 0.1 || eta == 0.01 || eta == 0.001));
  // The threshold moves between 0 and 1.
  CHECK(get_ratio(hunt) == doctest::Approx(-std::expm1(-eta) / (0.5 * eta)));
  CHECK(hunt.at("generations") == 1);
}

TEST_CASE("the search approaches known suprema and does not refute true claims") {
  const Json loose = hunt_claim("lemma3-1d", "1");
  CHECK(loose.at("verdict") == "unrefuted");
  CHECK((get_ratio(loose) > 0.49 && get_ratio(loose) < 0.5));
  const Result tight = run_hunt({{"claim", "sharp-1d"}});
  CHECK(tight.exit_status() == kDone);
  CHECK(tight.json().at("hunt").at("dimensions").size() == 1);
  CHECK(get_ratio(tight.json().at("hunt")) > 0.99);
  CHECK(tight.table_text().contains("no proof"));
  for (const char* claim : {"lemma3", "sharp", "sn-stability", "monotonicity", "lemma4"}) {
    CAPTURE(claim);
    CHECK(hunt_claim(claim, "2").at("verdict") == "unrefuted");
  }
  CHECK(hunt_claim("lemma3-1d", "2").at("verdict") == "skipped");
}

TEST_CASE("a bound approached to within rounding is reported on the shrunk problem") {
  const Json hunt = hunt_claim("sharp", "1", {{"budget", "0.05"}});
  CHECK(hunt.at("verdict") == "unrefuted");
  REQUIRE(hunt.at("witness").at("G") == 1);
  const double eta = number(hunt.at("witness").at("eta"));
  CHECK(get_ratio(hunt) == doctest::Approx(-std::expm1(-eta) / eta));
}

TEST_CASE("false pointwise claims are refuted with a replayable witness") {
  const ScratchDirectory directory;
  const auto path = directory.path() / "witness.toml";
  const Json short_shift =
      hunt_claim("monotonicity-1d", "1", {{"shift", "G /\n2"}, {"witness", path}});
  CHECK(short_shift.at("verdict") == "violated");
  CHECK(replay_witness(short_shift, path).exit_status() == kClaimFailed);
  // The file must record the options, because `check` passes with the default shift.
  CHECK(read_contents(path).contains("ftpl check THIS_FILE --claim monotonicity-1d"));
  CHECK(read_contents(path).contains("--shift 'G / 2'"));
  CHECK(hunt_claim("printed-lemma3-step", "2").at("failure").contains("sigma"));
}

TEST_CASE("a hunt refutes a false expectation, and its witness keeps the constants") {
  const ScratchDirectory directory;
  const auto path = directory.path() / "witness.toml";
  Problem problem;
  problem.constants = {{"c", "4/5"}};
  problem.claims = {{"mine", "E[move^2] <= c * eta * G * D^2"}};
  const Json hunt = run_hunt({{"dimension", "1"}, {"witness", path}}, problem).json().at("hunt");
  CHECK(hunt.at("verdict") == "violated");
  // move^2 <= D move, and stability <= eta G D.
  CHECK((get_ratio(hunt) > 1 && get_ratio(hunt) <= 1.25));
  CHECK(replay_witness(hunt, path).exit_status() == kClaimFailed);
  const Json pointwise =
      hunt_claim("w_next_shifted[k] >= w[k] - move / 10", "2", {{"shift", "G / 2"}});
  CHECK(pointwise.at("failure").contains("sigma"));
}

TEST_CASE("a hunt finds a claim that fails only before the last round") {
  const Json hunt = hunt_claim("stability <= eta * G * D * t / T", "1");
  CHECK(hunt.at("verdict") == "violated");
  CHECK(hunt.at("witness").at("round") < hunt.at("problem").at("rounds"));
}

TEST_CASE("a hunt over dimensions fits the exponent") {
  // Under linear losses on a cube each coordinate attains the one-dimensional bound.
  const Json result =
      run_hunt({{"claim", "sharp"}, {"dimension", "1:2"}, {"losses", "linear"}}).json();
  const Json& found = result.at("hunt").at("dimensions");
  REQUIRE(found.size() == 2);
  CHECK(get_ratio(found[1]) > 0.49);
  const Json& scaling = result.at("scaling").front();
  // Over eta G D the bound is 1 for d = 1. For d = 2 it is from 2 to 4, as the second width of the
  // witness goes from 0 to D, and the supremum is the same for all of these.
  CHECK(Interval{0.99, 2.01}.contains(number(scaling.at("bounds").front().at("exponent"))));
  CHECK(number(scaling.at("exponent").at("estimate")) ==
        doctest::Approx(number(scaling.at("bounds").front().at("exponent")) +
                        std::log2(get_ratio(found[1]) / get_ratio(found[0]))));
  CHECK(found[1].at("witness").at("toml").get<std::string>().find("linear = ") !=
        std::string::npos);
}

TEST_CASE("the witness preserves the inputs that the problem file fixes") {
  const ScratchDirectory directory;
  const auto path = directory.path() / "witness.toml";
  const auto hunt_with_problem = [&](const std::string& toml, OptionValues words = {}) {
    words.emplace_back("witness", path);
    return run_hunt(words, directory.write("problem.toml", toml)).json().at("hunt");
  };
  const std::string claim = "[claims]\nmine = 'stability <= eta * G * D'\n";

  SUBCASE("the noise distribution: the ratio is its maximum density") {
    const Json hunt =
        hunt_with_problem("[noise]\ndistribution = 'gaussian'\n" + claim, {{"dimension", "1"}});
    CHECK(get_ratio(hunt) == doctest::Approx(1 / std::sqrt(2 * std::numbers::pi)).epsilon(0.005));
  }
  SUBCASE("a masked grid and eta, ignoring the file's losses") {
    const std::string grid =
        "[domain]\ndimension = 2\nlower = -1\nupper = 1\nsize = 21\nwhere = 'w1^2 + w2^2 >= "
        "0.25'\n";
    for (const char* losses : {"any", "linear"}) {
      const Json hunt = hunt_with_problem(
          grid + "[losses]\nformula = 'w1'\nrounds = 3\n[noise]\neta = 0.05\n" + claim,
          {{"losses", losses}});
      CHECK(hunt.at("verdict") == "violated");
      const Problem witness = load_problem(path);
      CHECK(witness.domain->size() == 21 * 21 - 69);  // 69 lattice points lie within radius 5
      CHECK(get_rates(witness, 1).before == 0.05);
    }
  }
  SUBCASE("listed points, in their order") {
    directory.write("points.csv", "3\n-1\n0.5\n");
    const Json hunt =
        hunt_with_problem("[domain]\npoints = 'points.csv'\n", {{"claim", "lemma3-1d"}});
    CHECK(get_ratio(hunt) > 0.49);
    std::filesystem::remove(directory.path() / "points.csv");
    CHECK(load_problem(path).domain->at(1, 0) == -1);
  }
  SUBCASE("discrete noise, which violates every bound of order eta") {
    const Json hunt = hunt_with_problem(
        "[noise]\ndistribution = 'discrete'\nvalues = [0, 1.5]\nweights = [2, 1]\n" + claim,
        {{"dimension", "1"}});
    CHECK(hunt.at("verdict") == "violated");
    CHECK(load_problem(path).noise.law->support().upper == 1.5);
  }
  SUBCASE("an approximate oracle") {
    const std::string oracle = "[oracle]\nalpha = 0.25\nties = 'farthest'\n";
    CHECK(hunt_with_problem(oracle + claim, {{"dimension", "1"}}).at("verdict") == "violated");
    CHECK(load_problem(path).oracle.alpha == 0.25);
    CHECK(load_problem(path).oracle.ties == "farthest");
    CHECK(hunt_with_problem(oracle, {{"claim", "sharp"}}).at("reason") == "needs an exact oracle");
  }
  SUBCASE("a claim name with special characters") {
    const Json hunt = hunt_with_problem(
        "[claims]\n\"a\\\"\\n[x] \\\\ '$(b)' é\" = 'stability <= 0.5 * eta * G * D'\n");
    CHECK(load_problem(path).claims.at(0).name == "a\"\n[x] \\ '$(b)' é");
    CHECK(replay_witness(hunt, path).exit_status() == kClaimFailed);
  }
}

TEST_CASE("results depend on the seed and not on the thread count") {
  check_seed_determines_result("2");
}

TEST_CASE("results from sampled scores depend on the seed and not on the thread count" *
          doctest::test_suite("many draws")) {
  check_seed_determines_result("3");
}

TEST_CASE("a claim with the user's shift is not stated as the paper's") {
  const Json hunt = hunt_claim("monotonicity-1d", "1", {{"shift", "G/2"}});
  CHECK(hunt.at("statement").get<std::string>().ends_with("with the shift G/2"));
}

TEST_CASE("an interrupted hunt returns a partial result") {
  std::vector<double> reported_fractions;
  const ExecutionContext execution{
      .progress = [&](double fraction) { reported_fractions.push_back(fraction); },
      .interrupted = [&] { return reported_fractions.size() >= 2; },
      .poll_timing = {.grace_period = std::chrono::hours(1)}};
  const Result result = run_hunt({{"claim", "sharp"}, {"dimension", "2,3"}}, {}, execution);
  CHECK(result.exit_status() == kFailure);
  CHECK(result.json().at("hunt").at("generations") == 2);
  CHECK(result.json().at("hunt").at("dimensions").size() == 1);
  CHECK((reported_fractions.size() == 2 && reported_fractions[0] < reported_fractions[1] &&
         reported_fractions[1] < 0.5));
}

TEST_CASE("only an unmodified witness is overwritten") {
  const ScratchDirectory directory;
  const auto hunt_to_path = [](const std::filesystem::path& path,
                               const ProblemSource& problem = {}) {
    run_hunt({{"claim", "stability <= 0"}, {"witness", path}}, problem);
  };
  const auto user_file = directory.write("own.toml", "title = 'mine'\n");
  check_input_error([&] { hunt_to_path(user_file); }, "not an unmodified witness");
  CHECK(read_contents(user_file) == "title = 'mine'\n");

  const auto path = directory.path() / "witness.toml";
  hunt_to_path(path);
  hunt_to_path(path);
  check_input_error([&] { hunt_to_path(path, path); }, "the problem that the hunt reads");
  directory.write("witness.toml", read_contents(path) + "# my note\n");
  check_input_error([&] { hunt_to_path(path); }, "not an unmodified witness");
  check_input_error([&] { hunt_to_path(directory.path()); }, "not an unmodified witness");
  check_input_error([&] { hunt_to_path(directory.path() / "no" / "such.toml"); },
                    "an existing, writable directory");
}

TEST_CASE("invalid hunt options are rejected") {
  const auto check_rejected = [](OptionValues words, const std::string& message,
                                 const ProblemSource& problem = {}) {
    words.emplace_back("claim", "sharp");
    check_input_error([&] { run_hunt(words, problem); }, message);
  };
  check_input_error([] { run_hunt({}); }, "needs a claim");
  check_input_error([] { run_hunt({{"claim", "shrap"}}); }, "sharp");
  check_rejected({{"dimension", "0"}}, "--dimension");
  check_rejected({{"dimension", "3:2"}}, "--dimension");
  check_rejected({{"dimension", "1:1e9"}}, "--dimension");
  check_rejected({{"dimension", "3"}}, "has d = 1", get_case_path("two-points"));
  check_rejected({{"losses", "convex"}}, "any, linear");
  check_rejected({{"budget", "0"}}, "--budget");
  check_rejected({{"eta", "0.1,0.2"}}, "expected one");
  check_rejected({{"eta", "-1"}}, "positive rate");
  check_rejected({{"ties", "frist"}}, "frist");
}

}  // namespace ftpl::testing
