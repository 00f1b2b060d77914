// A variable of a loss formula that is sampled independently in each round.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "formula/rounding_bound.h"
#include "montecarlo/random_stream.h"

namespace ftpl {

class RandomVariable {
 public:
  // `distribution` is a call such as "normal(0, 1)", whose arguments are constant formulas.
  RandomVariable(std::string name, const std::string& distribution);

  const std::string& name() const { return name_; }
  // Writes the values of rounds 1, 2, ... Each depends only on the seed, the name, the distribution
  // and the round.
  void draw(std::uint64_t seed, std::span<double> values) const;

 private:
  friend class IndexedRandomVariable;

  std::string name_;
  std::function<void(std::span<double>)> transform_uniform_;  // monotone
  bool is_integer_ = false;
};

// The elements c[1], c[2], ... of a random variable c. They are independent of c and of each other.
class IndexedRandomVariable {
 public:
  IndexedRandomVariable(RandomVariable variable, std::uint64_t seed);

  // Writes consecutive elements, from the zero-based `offset` on. Each depends only on the seed,
  // the name, the distribution, its index and the round.
  void draw(std::size_t round, std::size_t offset, std::span<double> values) const;
  // Holds for every possible draw.
  const RoundingBound& get_bound() const { return bound_; }

 private:
  RandomVariable variable_;
  RandomStream stream_;
  RoundingBound bound_;
};

}  // namespace ftpl
