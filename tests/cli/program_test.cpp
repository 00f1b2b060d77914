// End-to-end tests of the executable, run through a shell.
#include <doctest/doctest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "cli/shell.h"
#include "commands/command.h"

namespace ftpl {
namespace {

TEST_CASE("a check prints its table and nothing else") {
  const ProcessOutput output = run_ftpl("check tests/cases/two-points.toml");
  CHECK(output.status == 0);
  for (const char* substring :
       {"0.86466", "lemma3-1d", "holds (vacuous)", "unpublished", "tight"}) {
    CHECK_MESSAGE(output.contains(substring), substring);
  }
  CHECK(run_ftpl("check tests/cases/two-points.toml 2>&1 >/dev/null").text.empty());
}

TEST_CASE("the table comes from the JSON alone, and the JSON records the command") {
  const std::string arguments =
      "check tests/cases/holed-2d.toml --eta 0.1,1 --shift 0.1 --delta 0.1"
      " --draws 2000 --claim monotonicity --claim '-stability >= -1'";
  const ProcessOutput saved = run_ftpl(arguments + " --json");
  const Result result(Json::parse(saved.text));
  CHECK(saved.status == 1);
  CHECK(result.table_text() == run_ftpl(arguments).text);

  std::string recorded_arguments;
  for (const Json& word : result.json().at("run").at("command")) {
    if (word != "ftpl") recorded_arguments += " '" + word.get<std::string>() + "'";
  }
  CHECK(run_ftpl(recorded_arguments).text == result.table_text());
}

TEST_CASE("invalid usage exits with status 2 and a one-line error") {
  for (const auto& [arguments, substring] :
       {std::pair("chek", "'check'"),
        {"check", "PROBLEM"},
        {"check missing.toml", "missing.toml"},
        {"check tests/cases/two-points.toml --rel-eror 0.1", "'--rel-error'"},
        {"check tests/cases/two-points.toml --draws -1", "--draws: got '-1'"},
        {"check tests/cases/two-points.toml --draws", "--draws"},
        {"check tests/cases/two-points.toml --eta 1 2", "'2'"},
        {"check tests/cases/two-points.toml --claim lemma3 sharp", "'sharp'"},
        {"check tests/cases/two-points.toml --strict=false", "strict"},
        {"check tests/cases/two-points.toml --out --json", "looks like an option"},
        {"oracle tests/cases/two-points.toml", "--sigma"},
        {"check analysis/game-pennies.toml", "ftpl game"},
        {"stability tests/cases/diagonal-8d.toml --method exact", "exact"}}) {
    const ProcessOutput output = run_ftpl(std::string(arguments) + " 2>&1");
    INFO(output.text);
    CHECK(output.status == 2);
    CHECK(output.contains(substring));
    CHECK(output.text.find('\n') == output.text.size() - 1);
  }
}

TEST_CASE("a grid with one long axis is integrated exactly, or else sampled along it" *
          doctest::test_suite("many draws")) {
  for (const auto& [options, method] :
       {std::pair("", "exact"), {"--draws 1000", "lines"}, {"--draws 1000 --size 5000", "lines"}}) {
    const ProcessOutput output = run_shell(
        "printf 'domain = {lower = [0], upper = 1, size = 100000}\\n"
        "losses = {formula = \"w1^2\", rounds = 2}' | '" FTPL_PROGRAM
        "' stability /dev/stdin --round 2 --eta 1 --json " +
        std::string(options));
    const Json entry = Json::parse(output.text).at("stability")[0];
    CHECK(entry.at("method") == method);
    // The leaders are min(sigma / 2, 1) and min(sigma / 4, 1).
    const double expected = (1 - std::exp(-2)) / 2 - (1 - std::exp(-4)) / 4;
    CHECK(entry.at("lower").get<double>() < expected + 1e-5);
    CHECK(entry.at("upper").get<double>() > expected - 1e-5);
  }
}

TEST_CASE("--strict, a missing command and a write failure give statuses 1, 2 and 3") {
  CHECK(run_ftpl("check tests/cases/two-points.toml --strict").status == 1);
  CHECK(run_ftpl("2>&1").status == 2);
  CHECK(run_ftpl("claims 2>&1 >/dev/full").status == 3);
  CHECK(run_ftpl("claims").contains("printed-lemma3-step"));
}

TEST_CASE("help names every command, option and example") {
  const ProcessOutput overview = run_ftpl("--help");
  CHECK(overview.status == 0);
  for (const Command& command : commands()) {
    CHECK(overview.contains(command.summary));
    const ProcessOutput help = run_ftpl(command.name + " --help");
    for (const Option& option : command.options) CHECK(help.contains("--" + option.name));
    for (const Command::Example& example : command.examples)
      CHECK(help.contains(example.arguments));
  }
}

TEST_CASE("SIGINT and SIGTERM end the run with partial intervals") {
  for (const std::string signal : {"INT", "TERM"}) {
    // The problem comes through a named pipe, so the signal follows the program's start.
    const ProcessOutput output =
        run_shell("d=$(mktemp -d) && mkfifo $d/p.toml && { '" FTPL_PROGRAM
                  "' stability $d/p.toml --method plain --draws 1e15 --json & p=$!; "
                  "cat tests/cases/holed-2d.toml > $d/p.toml; kill -" +
                  signal + " $p; wait $p; s=$?; rm -r $d; exit $s; }");
    CHECK(output.status == 3);
    const Json result = Json::parse(output.text);
    CHECK(result.at("interrupted") == true);
    for (const Json& entry : result.at("stability")) CHECK(entry.at("converged") == false);
  }
}

}  // namespace
}  // namespace ftpl
