// A sequential generator over a counter-based RandomStream, for the choices of one local search.
#pragma once

#include "montecarlo/random_stream.h"

namespace ftpl {

class SequentialRng {
 public:
  explicit SequentialRng(RandomStream stream) : stream_(stream) {}

  double uniform(double lower = 0, double upper = 1) {
    double value = 0;
    stream_.fill(draw_index_++, 1, {&value, 1});
    return lower + (upper - lower) * value;
  }
  std::size_t uniform_index(std::size_t count) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(count)) % count;
  }
  bool bernoulli(double probability) { return uniform() < probability; }
  double random_bit() { return bernoulli(0.5) ? 1 : 0; }

 private:
  RandomStream stream_;
  std::uint64_t draw_index_ = 0;
};

}  // namespace ftpl
