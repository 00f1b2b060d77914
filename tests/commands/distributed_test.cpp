// Simulates MPI ranks with threads. tests/cli runs real MPI processes.
#include <array>
#include <atomic>
#include <barrier>
#include <set>
#include <thread>

#include "bad_input.h"
#include "commands/sampling_jobs.h"
#include "io/files.h"
#include "montecarlo/resumable_tasks.h"
#include "runtime/communicator.h"

namespace ftpl::testing {
namespace {

struct SharedGatherState {
  explicit SharedGatherState(std::size_t size)
      : barrier(static_cast<std::ptrdiff_t>(size)), messages(size) {}

  std::barrier<> barrier;
  std::vector<std::string> messages;
};

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(SharedGatherState& shared_state, std::size_t rank)
      : shared_state_(shared_state), rank_(rank) {}
  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return shared_state_.messages.size(); }
  std::vector<std::string> all_gather(std::string_view local_message) override {
    shared_state_.messages[rank_] = local_message;
    shared_state_.barrier.arrive_and_wait();
    std::vector<std::string> all = shared_state_.messages;
    shared_state_.barrier.arrive_and_wait();
    return all;
  }

 private:
  SharedGatherState& shared_state_;
  std::size_t rank_;
};

// Runs `work` on `count` ranks, checks that all return or throw the same, and returns that string.
std::string run_on_ranks(std::size_t count,
                         const std::function<std::string(ExecutionContext)>& work) {
  SharedGatherState shared_state(count);
  std::vector<std::string> outcomes(count);
  {
    std::vector<std::jthread> threads(count);
    for (std::size_t rank = 0; rank < count; ++rank) {
      threads[rank] = std::jthread([&, rank] {
        ThreadTransport transport(shared_state, rank);
        Communicator ranks(transport);
        try {
          ranks.run_collective(
              [&] { outcomes[rank] = work({.ranks = &ranks, .writes_files = rank == 0}); });
        } catch (const InputError& error) {
          outcomes[rank] = std::string("input error: ") + error.what();
        } catch (const std::exception& error) {
          outcomes[rank] = std::string("failed: ") + error.what();
        }
      });
    }
  }
  for (const std::string& other : outcomes) CHECK(other == outcomes.front());
  return outcomes.front();
}

TEST_CASE(
    "ranks with unequal thread counts reproduce the serial result of every sampling command") {
  std::set<std::string> tested_commands;
  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    tested_commands.insert(job.command);
    const std::string expected = dump_without_run_section(job.run());
    for (const std::size_t count : {2, 5}) {
      CHECK(expected == run_on_ranks(count, [&](const ExecutionContext& execution) {
              return dump_without_run_section(
                  job.run({{"threads", execution.writes_files ? "2" : "1"}}, execution));
            }));
    }
  }
  for (const Command& command : commands())
    CHECK(tested_commands.contains(command.name) == command.uses_sampling);
}

TEST_CASE("tasks are partitioned over ranks by thread count, and each runs once") {
  std::array<std::atomic<int>, 3> task_counts{};
  const std::string all = run_on_ranks(3, [&](const ExecutionContext& execution) {
    execution.ranks->share_thread_count(execution.ranks->index() + 1);
    std::string joined;
    for (const std::string& letter : distributed_map(execution, "letters", 12, [&](std::size_t i) {
           ++task_counts[execution.ranks->index()];
           return std::string(1, static_cast<char>('a' + i));
         })) {
      joined += letter;
    }
    return joined;
  });
  CHECK(all == "abcdefghijkl");
  CHECK((task_counts[0] == 2 && task_counts[1] == 4 && task_counts[2] == 6));
}

// Reports a cost of 1 ms per draw, so that entry 2 exceeds the work limit of a single rank.
struct ExpensiveParitySampler final : Sampler {
  std::vector<Interval> ranges() const override { return {{0, 1}}; }
  double cost() const override { return 1e6; }
  void draw(std::uint64_t first, std::size_t count, std::span<double> values) const override {
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<double>((first + i) % 2);
  }
};

TEST_CASE("short entries run on one rank each, and a long entry on all ranks") {
  std::array<std::atomic<int>, 4> finished{};
  const std::string draws = run_on_ranks(3, [&](const ExecutionContext& execution) {
    execution.ranks->share_thread_count(1);
    std::vector<std::string> results(finished.size());
    const auto compute = [&](std::size_t i, const ExecutionContext& task_execution) {
      RunPlan plan;
      plan.error_probability = {0.1};
      plan.target.draws = i == 2 ? 5'000'000 : 10 + i;
      results[i] = std::to_string(run(ExpensiveParitySampler(), plan, task_execution).draws) + " ";
      if (!is_interrupted(task_execution)) ++finished[i];
    };
    run_resumable_tasks({results.size(),
                         compute,
                         {},
                         [&](std::size_t i) { return results[i]; },
                         [&](std::size_t i, const std::string& bytes) { results[i] = bytes; }},
                        execution);
    return results[0] + results[1] + results[2] + results[3];
  });
  CHECK(draws == "10 11 5000000 13 ");
  CHECK((finished[0] == 1 && finished[1] == 1 && finished[2] == 3 && finished[3] == 1));
}

TEST_CASE("an exception on one rank propagates to all ranks with its message") {
  const Job job = make_sampling_jobs().front();
  for (const OptionValues& rounds : {OptionValues{}, OptionValues{{"round", "3"}}}) {
    for (const int failure_poll : {0, 1, 3}) {
      CHECK("failed: rank 1: out of memory" == run_on_ranks(3, [&](ExecutionContext execution) {
              execution.interrupted = [remaining_polls = failure_poll,
                                       rank = execution.ranks->index()]() mutable {
                if (rank == 1 && --remaining_polls < 0) throw std::bad_alloc();
                return false;
              };
              return dump_without_run_section(job.run(rounds, execution));
            }));
    }
  }
}

TEST_CASE("ranks with different input files or options are rejected") {
  const ScratchDirectory directory;
  const Job job = make_sampling_jobs().front();
  const auto run_with_second_rank_input = [&](const std::filesystem::path& file,
                                              const OptionValues& extra_options) {
    return run_on_ranks(2, [&](const ExecutionContext& execution) {
      if (execution.writes_files) return dump_without_run_section(job.run({}, execution));
      return dump_without_run_section(
          Job{job.command, file, job.option_values}.run(extra_options, execution));
    });
  };
  std::string text(read_file(job.file).bytes);
  text.replace(text.find("-0.75]"), 5, "-0.76");
  const std::string mismatch_prefix = "input error: ranks 0 and 1 are not doing the same work";
  CHECK(
      run_with_second_rank_input(directory.write("p.toml", text), {}).starts_with(mismatch_prefix));
  CHECK(run_with_second_rank_input(job.file, {{"seed", "1"}}).starts_with(mismatch_prefix));
  CHECK(run_with_second_rank_input("absent.toml", {})
            .starts_with("input error: rank 1: cannot read absent.toml"));
}

TEST_CASE("an interruption on one rank stops all, and a different rank count can resume") {
  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    const ScratchDirectory directory;
    const OptionValues saved = {{"checkpoint", directory.path() / "saved"}, {"threads", "1"}};
    const std::string stopped = run_on_ranks(3, [&](ExecutionContext execution) {
      execution.poll_timing = kNoPolling;
      if (execution.ranks->index() == 1)
        execution.interrupted = make_interrupting_execution(1).interrupted;
      return dump_without_run_section(job.run(saved, execution));
    });
    CHECK(Json::parse(stopped).at("interrupted") == true);
    CHECK(dump_without_run_section(job.run()) ==
          run_on_ranks(2, [&](const ExecutionContext& execution) {
            return dump_without_run_section(job.run(saved, execution));
          }));
  }
}

TEST_CASE("a rank cancelled between collectives causes no deadlock") {
  for (const Job& job : make_sampling_jobs()) {
    CAPTURE(job.file);
    for (const auto& [cancelled_rank, poll_count] : {std::pair(0U, 0), {1U, 3}, {1U, 12}}) {
      const ScratchDirectory directory;
      const OptionValues saved = {{"checkpoint", directory.path() / "saved"}, {"threads", "1"}};
      CHECK("interrupted" == run_on_ranks(2, [&](ExecutionContext execution) {
              execution.poll_timing = kImmediatePolling;
              if (execution.ranks->index() == cancelled_rank) {
                execution.interrupted = make_interrupting_execution(poll_count).interrupted;
              }
              return job.run(saved, execution).json().contains("interrupted") ? "interrupted"
                                                                              : "complete";
            }));
    }
  }
}

TEST_CASE("draws made on other ranks are checkpointed and reused for a tighter tolerance") {
  const ScratchDirectory directory;
  const Job job{"stability",
                get_case_path("holed-2d"),
                {{"method", "plain"}, {"checkpoint", directory.path() / "saved"}}};
  const Json first = Json::parse(run_on_ranks(3, [&](const ExecutionContext& execution) {
    return dump_without_run_section(job.run({{"rel-error", "0.2"}}, execution));
  }));
  std::uint64_t total_draws = 0;
  for (const Json& entry : first.at("stability"))
    total_draws += entry.at("draws").get<std::uint64_t>();
  CHECK(job.run({{"rel-error", "0.1"}}).json().at("run").at("checkpoint").at("reused_draws") ==
        total_draws);
}

}  // namespace
}  // namespace ftpl::testing
