#include "runtime/parallel.h"

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime/cancellation.h"
#include "runtime/lazy.h"
#include "runtime/openmp_runtime.h"

namespace ftpl {
namespace {

using namespace std::chrono_literals;

constexpr PollTiming kImmediate{0ms, 0ms};

// Exits only by Cancelled, so a missing poll hangs the test.
[[noreturn]] void spin_until_cancelled() {
  for (;; std::this_thread::yield()) Cancellation::check();
}

TEST_CASE("a serial loop polls before every task, and runs none after the request") {
  const ThreadLimit limit(1);
  int poll_count = 0;
  Cancellation cancellation([&] { return ++poll_count > 5; }, {}, kImmediate);
  const Cancellation::Scope scope(&cancellation);
  int task_count = 0;
  CHECK_THROWS_AS(parallel_for(100, [&](std::size_t) { ++task_count; }), Cancelled);
  CHECK(task_count == 5);
}

TEST_CASE("tasks run during the grace period, and the interruption request persists") {
  int poll_count = 0;
  Cancellation cancellation([&] { return ++poll_count == 1; }, {}, {0ms, 1h});
  const Cancellation::Scope scope(&cancellation);
  std::atomic<int> task_count = 0;
  CHECK(cancellation.poll());
  parallel_for(100, [&](std::size_t) { ++task_count; });
  CHECK(task_count == 100);
  CHECK(cancellation.poll());
}

TEST_CASE("the calling thread polls while it waits for a worker") {
  const ThreadLimit limit(2);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> worker_is_busy = false;
  Lazy<int> value;
  bool waits_for_value = false;
  SUBCASE("at the end of the loop") {}
  SUBCASE("for a lazy value") { waits_for_value = true; }

  int poll_count = 0;
  Cancellation cancellation(
      [&] {
        CHECK(std::this_thread::get_id() == caller);
        return ++poll_count > 4;
      },
      {}, kImmediate);
  const auto run_task = [&](std::size_t) {
    if (std::this_thread::get_id() != caller) {
      value.get([&]() -> int {
        worker_is_busy = true;
        spin_until_cancelled();
      });
    }
    while (!worker_is_busy) std::this_thread::yield();
    if (waits_for_value) value.get([]() -> int { spin_until_cancelled(); });
  };
  {
    const Cancellation::Scope scope(&cancellation);
    CHECK_THROWS_AS(parallel_for(2, run_task), Cancelled);
  }
  CHECK(value.get([] { return 7; }) == 7);
}

TEST_CASE("the observer sees nested phases, outermost first, with their fractions") {
  std::vector<PhaseStatus> observed;
  Cancellation cancellation({}, [&](auto phases) { observed.assign_range(phases); });
  const Cancellation::Scope scope(&cancellation);
  const Phase outer("outer");
  {
    Phase inner("inner", 400);
    parallel_for(100, [&](std::size_t) { inner.advance(); });
    cancellation.poll();
  }
  REQUIRE(observed.size() == 2);
  CHECK((observed[0].name == "outer" && !observed[0].fraction && !observed[0].seconds_left));
  CHECK((observed[1].name == "inner" && observed[1].fraction == 0.25));
  cancellation.poll();
  CHECK(observed.size() == 1);
}

TEST_CASE("the remaining time of a resumed phase uses only the work done since resuming") {
  PhaseStatus observed;
  Cancellation cancellation({}, [&](auto phases) { observed = phases.back(); });
  const Cancellation::Scope scope(&cancellation);
  Phase phase("sampling", 1000, 900);
  std::this_thread::sleep_for(30ms);
  cancellation.poll();
  CHECK(!observed.seconds_left);
  phase.advance(20);
  cancellation.poll();
  CHECK(observed.seconds_left.value_or(0) == doctest::Approx(4 * observed.seconds_elapsed));
}

TEST_CASE(
    "the progress line shows the outermost phase with a fraction and the innermost long phase") {
  const std::vector<PhaseStatus> phases = {{"all entries", 70, 0.19, 300},
                                           {"preparing", 30},
                                           {"computing G", 20, 0.375, 39.2},
                                           {"summing losses", 0.01, 0.5}};
  CHECK(format_phases(phases) ==
        "all entries 19%, about 5 min left; computing G 37%, about 40 s left");
  CHECK(format_phases(std::span(phases).subspan(1, 1)) == "preparing, 30 s so far");
  CHECK(format_phases(std::span(phases).last(1)).empty());
}

TEST_CASE("OMP_STACKSIZE is parsed as the OpenMP specification defines it") {
  CHECK(parse_stack_size("1G") == 1U << 30U);
  CHECK(parse_stack_size(" 10 m ") == 10U << 20U);
  CHECK(parse_stack_size("20000") == 20000 * 1024);
  CHECK(parse_stack_size("2000500B") == 2000500);
  for (const char* text : {"", "G", "1GB", "1T", "-1", "1.5G", "99999999999G"}) {
    CHECK(!parse_stack_size(text));
  }
}

}  // namespace
}  // namespace ftpl
