// A thread-safe, lazily initialized value.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "runtime/cancellation.h"

namespace ftpl {

// Unlike std::call_once, it lets a waiting thread poll for cancellation.
template <typename T>
class Lazy {
 public:
  // If `compute` throws, nothing is stored and the next call computes again.
  template <typename Compute>
  const T& get(const Compute& compute) {
    if (state_.load(std::memory_order_acquire) == State::kReady || !try_acquire_computation())
      return *value_;
    try {
      value_.emplace(compute());
    } catch (...) {
      set_state(State::kEmpty);
      throw;
    }
    set_state(State::kReady);
    return *value_;
  }

 private:
  enum class State : char { kEmpty, kComputing, kReady };

  // Blocks while another thread computes the value. Returns true if the caller must compute it, and
  // false if it is ready.
  bool try_acquire_computation() {
    for (;; Cancellation::check()) {
      std::unique_lock lock(mutex_);
      if (!changed_.wait_for(lock, std::chrono::milliseconds(20),
                             [&] { return state_ != State::kComputing; })) {
        continue;
      }
      if (state_ == State::kReady) return false;
      state_ = State::kComputing;
      return true;
    }
  }

  void set_state(State state) {
    const std::scoped_lock lock(mutex_);
    state_ = state;
    changed_.notify_all();
  }

  std::atomic<State> state_ = State::kEmpty;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<T> value_;
};

}  // namespace ftpl
