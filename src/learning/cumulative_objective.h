// The unperturbed objective of a perturbed leader against oblivious losses, advanced round by
// round.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "learning/strategy.h"

namespace ftpl {

// A copy resumes from the same round. If is_offset_invariant(), each loss has its offset subtracted
// (loss_offset.h), except in rounds that advance_to() skips.
class CumulativeObjective {
 public:
  // Whether the objective of `strategy` consists of L_t, the noise and optionally l_(t-1).
  static bool can_represent(const Strategy& strategy);

  // Starts at round 1. Requires can_represent(strategy). `losses` must outlive this object.
  CumulativeObjective(const Strategy& strategy, const Losses& losses);

  const Losses& losses() const { return *losses_; }
  std::size_t round() const { return round_; }
  const ExactSums& total() const { return total_; }  // L_t
  // L_t, plus l_(t-1) if the objective has it.
  const ExactSums& get_values() const {
    return total_with_last_loss_ ? *total_with_last_loss_ : total_;
  }
  std::span<const double> last_loss() const { return last_loss_; }  // l_(t-1)

  // Requires round() <= `round` <= T + 1.
  void advance_to(std::size_t round);
  // Advances by one round, given the current round's `loss`. Subtracts the offset from `loss` in
  // place.
  void advance(std::span<double> loss);

 private:
  void add_last_loss();

  const Losses* losses_;
  bool includes_last_loss_;
  bool subtracts_offsets_;
  std::size_t round_ = 1;
  ExactSums total_;
  std::optional<ExactSums> total_with_last_loss_;
  std::vector<double> last_loss_;
};

}  // namespace ftpl
