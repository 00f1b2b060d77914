#include "learning/cumulative_objective.h"

#include <stdexcept>

#include "learning/loss_offset.h"
#include "learning/loss_rows.h"
#include "runtime/parallel.h"

namespace ftpl {

CumulativeObjective::CumulativeObjective(const Strategy& strategy, const Losses& losses)
    : losses_(&losses),
      includes_last_loss_(strategy.get_objective().last_loss),
      subtracts_offsets_(is_offset_invariant(strategy.oracle())),
      total_(strategy.domain().size()),
      last_loss_(strategy.domain().size()) {
  if (!can_represent(strategy))
    throw std::logic_error("CumulativeObjective requires can_represent(strategy)");
}

bool CumulativeObjective::can_represent(const Strategy& strategy) {
  return strategy.get_objective().cumulative_loss && !strategy.get_objective().regularizer;
}

void CumulativeObjective::advance_to(std::size_t round) {
  if (round == round_) return;
  total_.add(*losses_, round_, round - 2);
  parallel_for_chunks(last_loss_.size(), kPointsPerTask, [&](std::size_t first, std::size_t size) {
    losses_->evaluate(round - 1, first, std::span(last_loss_).subspan(first, size));
  });
  if (subtracts_offsets_) subtract_offset(last_loss_);
  round_ = round;
  add_last_loss();
}

void CumulativeObjective::advance(std::span<double> loss) {
  if (subtracts_offsets_) subtract_offset(loss);
  last_loss_.assign(loss.begin(), loss.end());
  ++round_;
  add_last_loss();
}

void CumulativeObjective::add_last_loss() {
  total_.add(last_loss_);
  if (!includes_last_loss_) return;
  total_with_last_loss_ = total_;
  total_with_last_loss_->add(last_loss_);
}

}  // namespace ftpl
