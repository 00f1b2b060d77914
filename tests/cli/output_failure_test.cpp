// The result reaches the user when an output file or standard output cannot be written.
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "bad_input.h"
#include "results/result.h"
#include "shell.h"

namespace ftpl::testing {
namespace {

// A file size limit of 0 fails every write to a file, and none to a pipe.
ProcessOutput run_without_disk_space(const std::string& arguments) {
  return run_shell("ulimit -f 0; '" FTPL_PROGRAM "' " + arguments);
}

Json parse_embedded_result(const ProcessOutput& output) {
  const std::size_t start = output.text.find("\n{\n");
  REQUIRE(start != std::string::npos);
  return Json::parse(output.text.substr(start));
}

}  // namespace

TEST_CASE("a hunt whose witness cannot be written prints the witness") {
  const ScratchDirectory directory;
  const std::string hunt = "hunt --claim 'stability <= eta*G*D/2' --dimension 1 --budget 0.01";
  const Json expected = Json::parse(run_ftpl(hunt + " --json").text).at("hunt");
  const std::string witness_arguments =
      fmt::format("{} --witness {}/w.toml", hunt, directory.path().string());

  const ProcessOutput json = run_without_disk_space(witness_arguments + " --json 2>/dev/null");
  CHECK(json.status == 3);
  CHECK(Json::parse(json.text).at("hunt") == expected);
  CHECK(!Json::parse(json.text).at("run").contains("witness"));

  const ProcessOutput errors = run_without_disk_space(witness_arguments + " 2>&1 >/dev/null");
  CHECK(errors.status == 3);
  CHECK(errors.contains("w.toml: File too large"));
  CHECK(parse_embedded_result(errors).at("hunt") == expected);
  CHECK(std::filesystem::is_empty(directory.path()));
}

TEST_CASE("indices that cannot be written are listed in the result") {
  const ScratchDirectory directory;
  std::string sigmas;
  for (int row = 0; row < 150; ++row) sigmas += row % 3 == 0 ? "0.5\n" : "9.5\n";
  const ProcessOutput errors = run_without_disk_space(fmt::format(
      "oracle tests/cases/two-points.toml --round 2 --sigma {} --indices {}/i.npy 2>&1 >/dev/null",
      directory.write("sigma.csv", sigmas).string(), directory.path().string()));
  CHECK(errors.status == 3);
  const Json rows = parse_embedded_result(errors).at("oracle").at("rows");
  REQUIRE(rows.size() == 150);
  // L_2 is 1 at point 1, which leads where sigma exceeds that.
  for (std::size_t row = 0; row < 150; ++row)
    CHECK(rows[row].at("index") == (row % 3 == 0 ? 0 : 1));
}

TEST_CASE("a result that --out cannot save is printed in full") {
  const ScratchDirectory directory;
  const ProcessOutput errors = run_without_disk_space(
      "regret tests/cases/two-points.toml --out " + directory.path().string() + " 2>&1 >/dev/null");
  CHECK(errors.status == 3);
  CHECK(parse_embedded_result(errors).at("regret").size() == 1);
}

TEST_CASE("a result goes to standard error if standard output is a closed pipe, closed or full") {
  std::array<int, 2> pipe_descriptors{};
  REQUIRE(pipe(pipe_descriptors.data()) == 0);
  close(pipe_descriptors[0]);
  for (const std::string& target :
       {fmt::format("&{}", pipe_descriptors[1]), std::string("&-"), std::string("/dev/full")}) {
    CAPTURE(target);
    const ProcessOutput errors =
        run_ftpl("regret tests/cases/two-points.toml --json 2>&1 >" + target);
    CHECK(errors.status == 3);
    CHECK(parse_embedded_result(errors).at("regret").size() == 1);
  }
  close(pipe_descriptors[1]);
}

}  // namespace ftpl::testing
