// The loss and cumulative losses of one round t, in memory that is independent of T.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "model/domain/domain.h"
#include "model/losses/exact_sums.h"
#include "model/losses/losses.h"

namespace ftpl {

struct Round {
  std::size_t number = 0;
  std::shared_ptr<const Domain> domain;
  std::shared_ptr<const ExactSums> before;  // L_t
  std::shared_ptr<const ExactSums> after;   // L_(t+1)
  std::vector<double> loss;                 // l_t
  std::shared_ptr<const Losses> losses;
  std::shared_ptr<Lazy<RoundingBound>> loss_bound_cache;

  // The rounding bound of `loss`, computed on the first call. Thread-safe.
  const RoundingBound& get_loss_bound() const;
};

// Visits rounds in increasing order and evaluates each loss once. For consecutive rounds, `after`
// of the first and `before` of the second point to the same object.
class RoundCursor {
 public:
  RoundCursor(std::shared_ptr<const Domain> domain, std::shared_ptr<const Losses> losses);
  Round advance_to(std::size_t round);

 private:
  std::shared_ptr<const Domain> domain_;
  std::shared_ptr<const Losses> losses_;
  std::shared_ptr<const ExactSums> sums_;
  std::size_t summed_round_count_ = 0;
};

}  // namespace ftpl
