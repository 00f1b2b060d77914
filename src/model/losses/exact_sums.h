// One exact sum of doubles per point, such as the cumulative loss L_t.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/losses/losses.h"
#include "model/losses/sum_block.h"

namespace ftpl {

class ExactSums {
 public:
  // Initializes every sum to zero.
  explicit ExactSums(std::size_t points);

  // Adds values[i] to the sum of point i. Throws InputError on overflow.
  void add(std::span<const double> values);
  // Adds the losses of rounds `first` to `last` inclusive, in parallel.
  void add(const Losses& losses, std::size_t first, std::size_t last);

  // The double nearest to each sum.
  std::span<const double> rounded() const { return rounded_; }
  // Returns a few doubles whose exact sum is the sum of `point`.
  std::vector<double> terms(std::size_t point) const;

 private:
  std::vector<SumBlock> blocks_;
  std::vector<double> rounded_;
};

}  // namespace ftpl
