// A zero-initialized buffer of doubles from a thread-local pool. Returning megabytes to the
// operating system after every block of draws would stall the other threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace ftpl {

class ScratchBuffer {
 public:
  // Selects the constructor that leaves the values of an earlier use.
  struct Uninitialized {};

  explicit ScratchBuffer(std::size_t size) : ScratchBuffer(size, Uninitialized{}) {
    std::ranges::fill(values(), 0.0);
  }
  ScratchBuffer(std::size_t size, Uninitialized /*tag*/) : size_(size) {
    if (!get_buffer_pool().empty()) {
      values_ = std::move(get_buffer_pool().back());
      get_buffer_pool().pop_back();
    }
    if (values_.size() < size) values_.assign(size, 0);
  }
  ~ScratchBuffer() { get_buffer_pool().push_back(std::move(values_)); }
  ScratchBuffer(const ScratchBuffer&) = delete;
  ScratchBuffer& operator=(const ScratchBuffer&) = delete;

  std::span<double> values() { return {values_.data(), size_}; }

 private:
  static std::vector<std::vector<double>>& get_buffer_pool() {
    thread_local std::vector<std::vector<double>> pool;
    return pool;
  }

  std::size_t size_;
  std::vector<double> values_;
};

}  // namespace ftpl
