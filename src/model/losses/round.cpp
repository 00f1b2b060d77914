#include "model/losses/round.h"

#include <stdexcept>

#include "base/error.h"
#include "runtime/lazy.h"
#include "runtime/parallel.h"

namespace ftpl {

const RoundingBound& Round::get_loss_bound() const {
  return loss_bound_cache->get([&] { return losses->bound_rounding({number, 1}); });
}

RoundCursor::RoundCursor(std::shared_ptr<const Domain> domain, std::shared_ptr<const Losses> losses)
    : domain_(std::move(domain)),
      losses_(std::move(losses)),
      sums_(std::make_shared<ExactSums>(domain_->size())) {}

Round RoundCursor::advance_to(std::size_t round) {
  if (round < 1 || round > losses_->rounds()) {
    throw_input_error("there is no round {}: the problem has rounds 1 to {}", round,
                      losses_->rounds());
  }
  if (round <= summed_round_count_)
    throw std::logic_error("rounds must be visited in increasing order");

  Round result{round,
               domain_,
               sums_,
               nullptr,
               std::vector<double>(domain_->size()),
               losses_,
               std::make_shared<Lazy<RoundingBound>>()};
  if (round > summed_round_count_ + 1) {
    auto before = std::make_shared<ExactSums>(*sums_);
    before->add(*losses_, summed_round_count_ + 1, round - 1);
    result.before = std::move(before);
  }
  parallel_for_chunks(result.loss.size(), 8192, [&](std::size_t first, std::size_t size) {
    losses_->evaluate(round, first, std::span(result.loss).subspan(first, size));
  });
  auto after = std::make_shared<ExactSums>(*result.before);
  after->add(result.loss);
  sums_ = result.after = std::move(after);
  summed_round_count_ = round;
  return result;
}

}  // namespace ftpl
