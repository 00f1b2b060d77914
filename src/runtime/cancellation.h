// Cooperative cancellation of a command's loops, and progress reporting from them.
//
// parallel_for propagates the calling thread's Cancellation to its workers and checks it before
// every task. Only a serial loop that can exceed a poll period needs its own check. A function that
// Cancelled unwinds through must leave no partial value in any object that outlives the call.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "ftpl/monitor.h"

namespace ftpl {

// Not derived from std::exception, so that error handlers do not catch it.
struct Cancelled {};

class Phase;

class Cancellation {
 public:
  // Either callback may be empty. Both are invoked only on the constructing thread.
  explicit Cancellation(std::function<bool()> is_requested, PhaseObserver observer = {},
                        PollTiming timing = {});

  // Makes `cancellation` the thread's current one for this object's lifetime. Null suspends
  // cancellation.
  class Scope {
   public:
    explicit Scope(Cancellation* cancellation);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Cancellation* outer_;
  };

  static Cancellation* get_current();

  // Throws Cancelled once the grace period of the current Cancellation is over. Takes a few
  // nanoseconds, and does nothing outside a Scope.
  static void check();

  // Restarts the current Cancellation's grace period, so that a final step can complete. Call it on
  // the constructing thread, outside parallel loops.
  static void renew_grace_period();

  // Calls the callbacks now, on the constructing thread. True from the first request on.
  bool poll();

 private:
  friend class Phase;

  bool is_owner() const { return owner_ == std::this_thread::get_id(); }

  std::function<bool()> is_requested_;
  PhaseObserver observer_;
  PollTiming timing_;
  std::thread::id owner_ = std::this_thread::get_id();
  // Times are in seconds.
  double next_poll_time_;
  std::optional<double> request_time_;
  Phase* innermost_phase_ = nullptr;
  // Workers read it in every check, so it shares no cache line with what the owner writes.
  alignas(64) std::atomic<bool> cancelled_ = false;
};

// A named scope of work, reported to the PhaseObserver. Amounts of work are in any unit that is
// roughly proportional to time. A Phase constructed on a worker thread is not reported.
class Phase {
 public:
  // `name` must outlive the phase. A `total` of 0 means unknown.
  explicit Phase(std::string_view name, std::size_t total = 0, std::size_t done = 0);
  ~Phase();
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

  // Thread-safe.
  void advance(std::size_t amount = 1) {
    if (cancellation_ != nullptr) done_.fetch_add(amount, std::memory_order_relaxed);
  }
  // Call only on the constructing thread.
  void set_progress(std::size_t done, std::size_t total) {
    done_.store(done, std::memory_order_relaxed);
    total_ = total;
  }

 private:
  friend class Cancellation;

  struct Observation {
    double time = 0;
    std::size_t done = 0;
  };

  PhaseStatus observe(double now);

  Cancellation* cancellation_ = nullptr;
  Phase* outer_ = nullptr;
  std::string_view name_;
  std::size_t total_;
  std::atomic<std::size_t> done_;
  // At the start, and when `done_` was first and last seen to change.
  Observation start_;
  std::optional<Observation> first_change_;
  Observation last_change_;
};

}  // namespace ftpl
