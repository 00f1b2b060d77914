#pragma once

namespace ftpl {

// Sets the thread count for this object's lifetime. Zero keeps OpenMP's default.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int previous_;  // 0 if nothing was set
};

}  // namespace ftpl
