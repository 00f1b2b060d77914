// End-to-end tests of the executable under signals, resource limits and mpirun.
#include <fmt/format.h>

#include "bad_input.h"
#include "cli/shell.h"

namespace ftpl {
namespace {

constexpr const char* kSweep =
    "check tests/cases/holed-2d.toml --method plain --eta 0.2,0.4 --rel-error 0.05";
constexpr const char* kEndlessRun =
    "stability tests/cases/holed-2d.toml --round 3 --method plain --json";

// Starts an unbounded run, and sends `signal` once the checkpoint exists. `pid` is a shell
// expression for the target process.
ProcessOutput signal_after_checkpoint(const std::string& launcher,
                                      const std::filesystem::path& file, const std::string& signal,
                                      const std::string& pid = "$p") {
  return run_shell(fmt::format(
      "{0} '" FTPL_PROGRAM
      "' {1} --draws 1e15 --checkpoint {2} 2>/dev/null & p=$!; "
      "until [ -e {2} ] || ! kill -0 $p; do sleep 0.05; done; kill -{3} {4}; wait $p 2>/dev/null",
      launcher, kEndlessRun, file.string(), signal, pid));
}

// The number after the first occurrence of `key` in JSON output.
double get_json_number(const ProcessOutput& output, const std::string& key) {
  REQUIRE_MESSAGE(output.contains('"' + key + "\":"), output.text);
  return std::stod(output.text.substr(output.text.find('"' + key + "\":") + key.size() + 3));
}

TEST_CASE("the draws in a checkpoint are reused after SIGKILL") {
  const ScratchDirectory directory;
  const std::filesystem::path file = directory.path() / "saved";
  CHECK(signal_after_checkpoint("", file, "KILL").text.empty());
  const ProcessOutput resumed =
      run_ftpl(fmt::format("{} --rel-error 0.5 --checkpoint {}", kEndlessRun, file.string()));
  CHECK(resumed.status == 0);
  CHECK(get_json_number(resumed, "reused_draws") > 0);
}

TEST_CASE("a result that cannot be written goes to standard error") {
  const ProcessOutput output = run_ftpl("stability tests/cases/two-points.toml 2>&1 >/dev/full");
  CHECK(output.status == 3);
  CHECK(output.contains("No space left"));
  CHECK(output.contains("0.86466"));
}

TEST_CASE("a checkpoint above the file size limit gives a warning and the full result") {
  const ScratchDirectory directory;
  const std::string arguments = "check tests/cases/holed-2d.toml";
  const ProcessOutput output =
      run_shell(fmt::format("ulimit -f 1; '" FTPL_PROGRAM "' {} --checkpoint {}/saved 2>&1",
                            arguments, directory.path().string()));
  CHECK(output.status == 0);
  CHECK(output.contains("progress is not being saved"));
  CHECK(output.contains(run_ftpl(arguments).text));
  CHECK(is_empty(directory.path()));
}

TEST_CASE("--indices replaces only earlier indices, and never an input") {
  const ScratchDirectory directory;
  const auto run_in_directory = [&](const std::string& line) {
    return run_shell(fmt::format("cd {} && {} 2>&1", directory.path().string(), line));
  };
  const std::string oracle = "'" FTPL_PROGRAM "' oracle --sigma sigma.csv ";
  run_in_directory(
      "echo 0,1 > l.csv; seq 2 > sigma.csv; echo mine > notes; "
      "printf 'domain.points = [0, 1]\\nlosses.table = \"l.csv\"' > a.toml; "
      "sed s/l.csv/out.npy/ a.toml > b.toml");
  for (int run = 0; run < 2; ++run)
    CHECK(run_in_directory(oracle + "a.toml --indices out.npy").status == 0);
  CHECK(run_in_directory(oracle + "b.toml --indices out.npy").contains("is an input"));
  for (const char* name : {"l.csv", "notes", "a.toml", "sigma.csv", "missing/out.npy"}) {
    CHECK(run_in_directory(oracle + "a.toml --indices " + name).status == 2);
  }
  CHECK(run_in_directory("cat l.csv notes").text == "0,1\nmine\n");
}

// AddressSanitizer reserves more address space than the limit allows.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE(
    "under an address space limit, fewer threads run and an oversized sweep exits with status 2") {
  const std::string capped = "ulimit -v 300000; '" FTPL_PROGRAM "' ";
  const ProcessOutput many_threads = run_shell(fmt::format("{}{} --threads 256", capped, kSweep));
  CHECK(many_threads.status == 0);
  CHECK(many_threads.text == run_ftpl(kSweep).text);
  for (const char* variable : {"OMP_STACKSIZE=1G", "GOMP_STACKSIZE=200000"}) {
    const ProcessOutput large_stacks =
        run_shell(fmt::format("export {}; {}{} --threads 3", variable, capped, kSweep));
    CHECK(large_stacks.status == 0);
    CHECK(large_stacks.text == many_threads.text);
  }
  const ProcessOutput sweep =
      run_shell("printf 'domain.points = [0, 1]\\nlosses = {formula = \"w1\", rounds = 1e6}' | (" +
                capped + "stability /dev/stdin --eta 1 --round all 2>&1)");
  CHECK(sweep.status == 2);
  CHECK(sweep.contains("needs 1.25 GB of memory"));
  // The grid fits, but not with its oracles.
  const ProcessOutput grid =
      run_shell(capped + "stability '" FTPL_SOURCE_DIR "/analysis/relu.toml' --size 1400 2>&1");
  CHECK(grid.status == 2);
  CHECK(grid.contains("the search over 1960000 points needs"));
}
#endif

TEST_CASE("without the MPI plugin, a single process works and a multi-rank launch fails") {
  const ScratchDirectory directory;
  copy_file(FTPL_PROGRAM, directory.path() / "ftpl");
  const auto start = [&](const std::string& variables) {
    return run_shell(fmt::format("{} {}/ftpl claims 2>&1", variables, directory.path().string()));
  };
  for (const std::string name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    CHECK(start(name + "=1").status == 0);
    CHECK(start(name + "=2").status == 3);
    CHECK(start(name + "=2").contains("cannot use MPI"));
    CHECK(start(name + "=2 FTPL_ALONE=1").status == 0);
  }
  CHECK(start("SLURM_NTASKS=2").status == 0);
}

#ifdef FTPL_MPIRUN
// Shared memory between ranks, and loopback to their launcher. Open MPI leaks at exit.
std::string get_mpirun_command(int ranks) {
  return fmt::format(
      "env ASAN_OPTIONS=detect_leaks=0 '" FTPL_MPIRUN
      "' -q --timeout 300 --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
      " --mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 -n {}",
      ranks);
}

ProcessOutput run_on_mpi_ranks(int ranks, const std::string& arguments) {
  return run_shell(
      fmt::format("{} '" FTPL_PROGRAM "' {} 2>&1", get_mpirun_command(ranks), arguments));
}

TEST_CASE("MPI ranks print the single-process result exactly once") {
  const auto erase_run_section = [](const ProcessOutput& output) {
    const std::size_t start = output.text.find("\"run\"");
    return std::string(output.text).erase(start, output.text.find('\n', start) - start);
  };
  for (const auto& [ranks, extra_arguments] :
       {std::pair(2, " --json --round 3"), {3, " --json --threads 2"}}) {
    const ProcessOutput output = run_on_mpi_ranks(ranks, kSweep + std::string(extra_arguments));
    CHECK(output.status == 0);
    CHECK(get_json_number(output, "ranks") == ranks);
    CHECK(erase_run_section(output) ==
          erase_run_section(run_ftpl(kSweep + std::string(extra_arguments))));
  }
  CHECK(run_on_mpi_ranks(2, "claims").text == run_ftpl("claims").text);
}

TEST_CASE("the job ends with the status and the message of a rank that fails") {
  const ProcessOutput output = run_on_mpi_ranks(
      1, "check tests/cases/holed-2d.toml : -n 1 '" FTPL_PROGRAM "' check absent.toml");
  CHECK(output.status == 2);
  CHECK(output.text == "ftpl: rank 1: cannot read absent.toml: No such file or directory\n");
  CHECK(run_on_mpi_ranks(2, "check tests/cases/two-points.toml --strict").status == 1);
}

TEST_CASE("srun without PMIx gives status 3 and names FTPL_ALONE") {
  const ProcessOutput output = run_shell(
      "ASAN_OPTIONS=detect_leaks=0 OMPI_MCA_btl=self OMPI_MCA_oob_tcp_if_include=lo "
      "SLURM_STEP_NUM_TASKS=2 SLURM_NODELIST=localhost SLURM_JOBID=1 SLURM_STEP_ID=0 "
      "SLURM_STEPID=0 '" FTPL_PROGRAM "' claims 2>&1");
  CHECK(output.status == 3);
  CHECK(output.contains("FTPL_ALONE"));
}

// Each of two ranks runs `script`, in which $0 is the program.
ProcessOutput run_script_on_ranks(const std::string& script) {
  return run_shell(
      fmt::format("{} sh -c '{}' '" FTPL_PROGRAM "' 2>&1", get_mpirun_command(2), script));
}

TEST_CASE("in one mpirun script the first command joins the ranks, and the second has status 3") {
  const ProcessOutput output = run_script_on_ranks(
      R"("$0" stability tests/cases/two-points.toml --json; "$0" claims; echo status=$?)");
  CHECK(get_json_number(output, "ranks") == 2);
  CHECK(output.contains("status=3"));
  CHECK(!output.contains("status=1"));
  CHECK(output.contains("FTPL_ALONE"));
}

TEST_CASE("a rank whose peers never run ftpl fails after the timeout") {
  const ScratchDirectory directory;
  const ProcessOutput output = run_script_on_ranks(fmt::format(
      R"(if [ $OMPI_COMM_WORLD_RANK = 0 ]; then FTPL_MPI_TIMEOUT=0.5 "$0" claims; echo status=$?; )"
      "touch {0}/done; else until [ -e {0}/done ]; do sleep 0.05; done; fi",
      directory.path().string()));
  CHECK(output.contains("status=3"));
  CHECK(output.contains("did not join within 0.5 s"));
  CHECK(output.contains("FTPL_ALONE"));
}

// The sanitizer's runtime must be the first library that a process loads.
#ifndef __SANITIZE_ADDRESS__
TEST_CASE("the child of a process that has loaded MPI runs as a single process") {
  const auto plugin = std::filesystem::path(FTPL_PROGRAM).replace_filename("libftpl_mpi.so");
  const ProcessOutput output = run_shell(fmt::format(
      "{} env LD_PRELOAD='{}' sh -c 'unset LD_PRELOAD; [ $OMPI_COMM_WORLD_RANK = 1 ] || "
      "\"$0\" stability tests/cases/two-points.toml --json; echo status=$?' '" FTPL_PROGRAM
      "' 2>&1",
      get_mpirun_command(2), plugin.string()));
  CHECK(get_json_number(output, "ranks") == 1);
  CHECK(!output.contains("status=3"));
}
#endif

TEST_CASE("a signal to one rank ends the job with partial intervals and a checkpoint") {
  const ScratchDirectory directory;
  const std::filesystem::path file = directory.path() / "saved";
  const std::string pid_wrapper =
      fmt::format(R"( sh -c 'echo $$ > {}/pid$OMPI_COMM_WORLD_RANK; exec "$0" "$@"')",
                  directory.path().string());
  const ProcessOutput stopped =
      signal_after_checkpoint(get_mpirun_command(2) + pid_wrapper, file, "TERM",
                              fmt::format("$(cat {}/pid1)", directory.path().string()));
  CHECK(stopped.status == 3);
  CHECK(stopped.contains("\"interrupted\": true"));
  const ProcessOutput resumed =
      run_ftpl(fmt::format("{} --rel-error 0.5 --checkpoint {}", kEndlessRun, file.string()));
  const ProcessOutput entry{0, stopped.text.substr(stopped.text.find("\"stability\": ["))};
  CHECK(get_json_number(resumed, "reused_draws") == get_json_number(entry, "draws"));
}

TEST_CASE("SIGUSR1 to mpirun gives an interrupted result") {
  const ScratchDirectory directory;
  CHECK(signal_after_checkpoint(get_mpirun_command(2), directory.path() / "saved", "USR1")
            .contains("\"interrupted\": true"));
}
#endif

}  // namespace
}  // namespace ftpl
