#include "montecarlo/checkpoint.h"

#include <atomic>

#include "bad_input.h"
#include "commands/sampling_jobs.h"
#include "io/files.h"
#include "montecarlo/random_stream.h"
#include "runtime/parallel.h"

namespace ftpl::testing {
namespace {

// The stability of round 3, from the header comment of holed-2d.toml.
constexpr double kHoledStability = 0.455143591811;

struct CheckpointFixture {
  ScratchDirectory directory;
  std::filesystem::path path = directory.path() / "saved";

  OptionValues add_checkpoint_option(OptionValues option_values = {}) const {
    option_values.emplace_back("checkpoint", path);
    return option_values;
  }
  std::string bytes() const { return std::string(read_file(path).bytes); }
};

Job make_holed_job(const std::string& method = "plain") {
  return {"stability", get_case_path("holed-2d"), {{"round", "3"}, {"method", method}}};
}

std::uint64_t get_reuse_count(const Result& result, const char* key = "reused_draws") {
  return result.json().at("run").at("checkpoint").at(key);
}

Json get_first_entry(const Result& result) { return result.json().at("stability").at(0); }

TEST_CASE("a repeatedly interrupted command converges to the uninterrupted result") {
  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    const std::string expected = dump_without_run_section(job.run());
    const CheckpointFixture saved;
    int attempt = 0;
    for (bool stopped = true; stopped; ++attempt) {
      const Result result =
          job.run(saved.add_checkpoint_option({{"threads", std::to_string(1 + attempt % 3)}}),
                  make_interrupting_execution(attempt));
      stopped = result.json().contains("interrupted");
      if (!stopped) CHECK(dump_without_run_section(result) == expected);
    }
    CHECK(attempt > 2);
    const std::string finished = saved.bytes();
    const Result resumed = job.run(saved.add_checkpoint_option());
    CHECK(dump_without_run_section(resumed) == expected);
    CHECK(get_reuse_count(resumed) + get_reuse_count(resumed, "reused_entries") > 0);
    CHECK(saved.bytes() == finished);
  }
}

TEST_CASE("completed entries are not recomputed") {
  const CheckpointFixture saved;
  const Job job{"check", get_case_path("holed-2d"), saved.add_checkpoint_option()};
  job.run();
  const Result resumed = job.run({}, {.progress = [](double) { FAIL("there is nothing to do"); }});
  CHECK(get_reuse_count(resumed, "reused_entries") == 3);
}

TEST_CASE("a tighter tolerance reuses saved draws under every sampling method") {
  const Job lines{"stability", get_case_path("diagonal-8d"), {{"round", "2"}}};
  for (const auto& [job, expected_stability] :
       {std::pair(make_holed_job(), kHoledStability), {lines, 0.0953473321115}}) {
    const CheckpointFixture saved;
    const Json coarse =
        get_first_entry(job.run(saved.add_checkpoint_option({{"rel-error", "0.2"}})));
    const Result refined = job.run(saved.add_checkpoint_option({{"rel-error", "0.04"}}));
    REQUIRE(coarse.at("draws") > 0);
    CHECK(get_reuse_count(refined) == coarse.at("draws"));
    CHECK(get_first_entry(refined).at("converged") == true);
    CHECK(read_estimate(get_first_entry(refined)).half_width() <= 0.045 * expected_stability);
    CHECK(encloses(get_first_entry(refined), expected_stability));
    CHECK(get_first_entry(job.run(saved.add_checkpoint_option({{"rel-error", "0.2"}}))) ==
          get_first_entry(refined));
  }
}

TEST_CASE("requesting fewer draws than were saved uses that count and preserves the saved draws") {
  const CheckpointFixture saved;
  const Job job = make_holed_job();
  job.run(saved.add_checkpoint_option({{"draws", "5000"}}));
  CHECK(dump_without_run_section(job.run(saved.add_checkpoint_option({{"draws", "700"}}))) ==
        dump_without_run_section(job.run({{"draws", "700"}})));
  const Result more = job.run(saved.add_checkpoint_option({{"draws", "6000"}}));
  CHECK(get_reuse_count(more) == 5000);
  CHECK(get_first_entry(more).at("draws") == 6000);
}

TEST_CASE("a mismatched or corrupt checkpoint is rejected and left unchanged") {
  const CheckpointFixture saved;
  const auto write_problem = [&](const std::string& eta, const std::string& losses) {
    saved.directory.write("losses.csv", losses);
    return saved.directory.write("p.toml",
                                 "[domain]\npoints = [[0], [1]]\n[losses]\ntable = 'losses.csv'\n"
                                 "[noise]\neta = " +
                                     eta + "\n");
  };
  const Job job{"stability", write_problem("1", "0,4\n0,2\n"),
                saved.add_checkpoint_option({{"method", "plain"}, {"draws", "99"}})};
  job.run();
  const std::string valid_bytes = saved.bytes();
  check_input_error([&] { job.run({{"seed", "1"}}); },
                    "made with no --seed, and this run has --seed '1'");
  check_input_error([&] { job.run({{"confidence", "0.5"}}); }, "--confidence '0.5'");
  check_input_error([&] { Job{"check", job.file, job.option_values}.run(); },
                    "`ftpl stability PROBLEM`");
  write_problem("2", "0,4\n0,2\n");
  check_input_error([&] { job.run(); }, "other contents of " + job.file.string());
  write_problem("1", "0,4\n0,3\n");
  check_input_error([&] { job.run(); },
                    "other contents of " + (saved.directory.path() / "losses.csv").string());
  CHECK(saved.bytes() == valid_bytes);

  write_problem("1", "0,4\n0,2\n");
  for (std::size_t at = 0; at < valid_bytes.size(); at += 1 + at / 16) {
    std::string flipped = valid_bytes;
    flipped[at] ^= 1;
    for (const std::string& corrupt_bytes : {flipped, valid_bytes.substr(0, at)}) {
      saved.directory.write("saved", corrupt_bytes);
      check_input_error([&] { job.run(); }, "--checkpoint: " + saved.path.string());
      CHECK(saved.bytes() == corrupt_bytes);
    }
  }
  saved.directory.write("saved", valid_bytes);
  CHECK(get_reuse_count(job.run(), "reused_entries") == 2);
}

TEST_CASE("an in-memory problem is identified by its content digest") {
  const CheckpointFixture saved;
  const auto run_with = [&](const std::string& loss) {
    return run_with_options(
        "stability",
        parse_problem("domain.points = [[0], [1]]\nnoise.eta = 1\nlosses.table = [[0, " + loss +
                      "]]"),
        saved.add_checkpoint_option());
  };
  run_with("1");
  CHECK(get_reuse_count(run_with("1.0"), "reused_entries") == 1);
  check_input_error([&] { run_with("1.5"); }, "other contents of the problem");
}

TEST_CASE(
    "an unwritable checkpoint is detected before the run, and a later failure keeps the result") {
  const CheckpointFixture saved;
  const Job job = make_holed_job();
  const std::filesystem::path subdirectory = saved.directory.path() / "inner";
  const OptionValues option_values = {{"checkpoint", subdirectory / "saved"}, {"draws", "5000"}};
  check_input_error(
      [&] { job.run(option_values, {.progress = [](double) { FAIL("work began"); }}); },
      "could not be saved");

  create_directory(subdirectory);
  std::vector<std::string> warnings;
  const Result result =
      job.run(option_values, {.progress = [&](double) { remove_all(subdirectory); },
                              .warn = [&](const Message& note) { warnings.push_back(note.text); }});
  CHECK(dump_without_run_section(result) == dump_without_run_section(job.run({{"draws", "5000"}})));
  CHECK(result.json().at("run").at("checkpoint").at("saved") == false);
  CHECK(warnings.size() == 1);
}

TEST_CASE("a checkpoint in use is locked under every path that resolves to it") {
  const ScratchDirectory directory;
  std::filesystem::create_symlink("saved", directory.path() / "link");
  const auto run_with = [&](const char* name, const ExecutionContext& execution = {}) {
    return make_holed_job().run({{"checkpoint", directory.path() / name}, {"draws", "500"}},
                                execution);
  };
  int rejection_count = 0;
  const auto start_second_runs = [&](double /*fraction*/) {
    for (const char* name : {"saved", "./saved", "link"}) {
      check_input_error([&] { run_with(name); }, "in use by another run");
      ++rejection_count;
    }
  };
  run_with("link", {.progress = start_second_runs});
  CHECK(rejection_count > 0);
  CHECK(is_symlink(directory.path() / "link"));
  CHECK(get_reuse_count(run_with("saved"), "reused_entries") == 1);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(directory.path())) == 2);
}

TEST_CASE("`saved` is true only if the checkpoint exists") {
  const CheckpointFixture saved;
  const auto is_saved = [&](const ExecutionContext& execution) {
    return make_holed_job()
        .run(saved.add_checkpoint_option({{"draws", "500"}}), execution)
        .json()["run"]["checkpoint"]["saved"];
  };
  CHECK(is_saved(make_interrupting_execution(0)) == false);
  CHECK(is_empty(saved.directory.path()));
  CHECK(is_saved({}) == true);
  CHECK(is_saved(make_interrupting_execution(0)) == true);
}

TEST_CASE("a command with invalid input creates no checkpoint") {
  const CheckpointFixture saved;
  check_input_error([&] { make_holed_job().run(saved.add_checkpoint_option({{"eta", "-1"}})); },
                    "eta");
  CHECK(is_empty(saved.directory.path()));
}

// Reports a high cost per draw, so that the runner splits each batch into several slices.
struct ExpensiveBernoulliSampler final : Sampler {
  ExpensiveBernoulliSampler(std::uint64_t seed, double success_probability)
      : stream(seed, "coin"), probability(success_probability) {}
  std::vector<Interval> ranges() const override { return {{0, 1}}; }
  double cost() const override { return 5e6; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override {
    stream.fill(first, 1, values);
    for (double& value : values) value = value < probability ? 1 : 0;
    draw_count += count;
  }

  RandomStream stream;
  double probability;
  mutable std::atomic<std::size_t> draw_count = 0;
};

// Simulates a command that is restarted repeatedly with one checkpoint.
struct RestartFixture {
  RunOutcome start(const Sampler& sampler, std::uint64_t draws, ExecutionContext execution = {}) {
    RunPlan plan;
    plan.error_probability = {0.2};
    plan.target.draws = draws;
    execution.checkpoint = &checkpoint;
    checkpoint.reset_key_chains("");
    return run(sampler, plan, execution);
  }

  CheckpointFixture file;
  Checkpoint checkpoint{file.path, {}};
};

TEST_CASE("an interrupted batch resumes at its last completed slice") {
  const ThreadLimit limit(1);
  const ExpensiveBernoulliSampler coin(1, 0.3);
  RestartFixture restarts;
  std::size_t start_count = 1;
  std::size_t partial_batch_count = 0;
  RunOutcome outcome = restarts.start(coin, 5000, make_interrupting_execution(1));
  for (; outcome.draws < 5000; ++start_count) {
    const std::uint64_t before = outcome.draws;
    outcome = restarts.start(coin, 5000, make_interrupting_execution(1));
    partial_batch_count += outcome.draws == before ? 1 : 0;
  }
  CHECK(partial_batch_count > 50);
  CHECK(coin.draw_count <= 5000 + 5 * start_count);  // each start probes the sampler
  CHECK(outcome.means == RestartFixture().start(coin, 5000).means);
}

TEST_CASE("draws of a different sampler with the same range are not reused") {
  for (const auto& [saved_probability, new_probability] : {std::pair(0.5, 0.001), {0.01, 0.0}}) {
    RestartFixture restarts;
    restarts.start(ExpensiveBernoulliSampler(1, saved_probability), 1000);
    CHECK(restarts.start(ExpensiveBernoulliSampler(1, new_probability), 2000).means ==
          RestartFixture().start(ExpensiveBernoulliSampler(1, new_probability), 2000).means);
    CHECK(restarts.checkpoint.reused_draws == 0);
  }
}

// At a true non-coverage rate of 0.2, more than 137 failures in 500 have probability below 1e-4.
TEST_CASE("optional stopping across restarts preserves the coverage probability") {
  const ThreadLimit limit(1);
  int noncoverage_count = 0;
  RestartFixture restarts;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    bool missed = false;
    for (std::uint64_t draws = 10; draws < 3000 && !missed; draws += draws / 3) {
      const ExecutionContext seed_execution = {.checkpoint_key_prefix = std::to_string(seed)};
      missed = !restarts.start(ExpensiveBernoulliSampler(seed, 0.3), draws, seed_execution)
                    .means[0]
                    .interval()
                    .contains(0.3);
    }
    noncoverage_count += missed ? 1 : 0;
  }
  CHECK(restarts.checkpoint.reused_draws > 0);
  CHECK(noncoverage_count <= 137);
}

// Do not regenerate these files: a new format version adds its own.
TEST_CASE("the stored checkpoint and result of format 1 still open") {
  const std::filesystem::path stored = FTPL_SOURCE_DIR "/tests/stored";
  const CheckpointFixture saved;
  copy_file(stored / "format-1.checkpoint", saved.path);
  const Job job{"stability", stored / "format-1.toml",
                saved.add_checkpoint_option({{"round", "3"}, {"method", "plain"}})};
  std::vector<std::string> warnings;
  const ExecutionContext execution{
      .warn = [&](const Message& note) { warnings.push_back(note.text); }};
  const Result more = job.run({{"draws", "30000"}}, execution);
  job.run({{"draws", "30001"}}, execution);
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].contains("was written by ftpl 0.1.0"));
  CHECK(get_reuse_count(more) == 20000);
  CHECK(get_first_entry(more).at("draws") == 30000);
  CHECK(encloses(get_first_entry(more), kHoledStability));

  const Result result(Json::parse(read_file(stored / "format-1.json").bytes));
  CHECK(result.json().at("format") == 1);
  CHECK(result.exit_status() == kClaimFailed);
  for (const char* part : {"0.45514", "lemma3", "violated"}) {
    CHECK_MESSAGE(result.table_text().contains(part), part);
  }
}

}  // namespace
}  // namespace ftpl::testing
