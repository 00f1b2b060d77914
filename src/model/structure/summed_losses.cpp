#include "model/structure/summed_losses.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "base/error.h"
#include "model/losses/exact_totals.h"
#include "model/losses/sum_block.h"
#include "numeric/error_free.h"
#include "numeric/simd/element.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

[[noreturn]] void throw_sum_overflow_error() {
  throw_input_error(
      "a sum of the losses over the rounds exceeds 1.8e308, the largest double: scale them down");
}

// Replaces the message of SumBlock, which names a point.
template <typename Accumulate>
void with_overflow_message(const Accumulate& accumulate) {
  try {
    accumulate();
  } catch (const InputError&) {
    throw_sum_overflow_error();
  }
}

void accumulate_rounds(const SummedLosses& losses, IndexRange rounds, SumBlock& sums,
                       Phase& phase) {
  AlignedDoubles costs(losses.get_dense_entry_count());
  std::vector<CostEntry> entries;
  for (std::size_t round = rounds.first; round < rounds.first + rounds.count; ++round) {
    Cancellation::check();
    if (!costs.empty()) {
      losses.read_dense_entries(round, costs);
      with_overflow_message([&] { sums.accumulate_in_place(costs); });
    } else {
      losses.list_entries(round, entries);
      with_overflow_message([&] {
        for (const auto& [index, value] : entries) {
          if (index < sums.points()) sums.accumulate(index, value);
        }
      });
    }
    phase.advance();
  }
}

// The sums are exact, so they do not depend on the partition of the rounds.
void accumulate_rounds_in_parallel(const SummedLosses& losses, IndexRange rounds, SumBlock& sums) {
  constexpr std::size_t kMinRoundsPerTask = 16;
  constexpr std::size_t kMaxPartialEntries = std::size_t{1} << 25U;
  const std::size_t task_count =
      std::min({static_cast<std::size_t>(get_thread_count()), rounds.count / kMinRoundsPerTask,
                kMaxPartialEntries / sums.points()});
  Phase phase("summing losses", rounds.count);
  if (task_count <= 1) return accumulate_rounds(losses, rounds, sums, phase);
  std::vector<SumBlock> partials(task_count, SumBlock(0, sums.points()));
  parallel_for(task_count, [&](std::size_t task) {
    const std::size_t begin = rounds.count * task / task_count;
    const std::size_t end = rounds.count * (task + 1) / task_count;
    accumulate_rounds(losses, {rounds.first + begin, end - begin}, partials[task], phase);
  });
  with_overflow_message([&] {
    for (SumBlock& partial : partials) sums.accumulate_in_place(partial);
  });
}

}  // namespace

// The sum of the losses of a range of rounds.
class SummedLosses::RoundSum final : public CostVector {
 public:
  // `sums` holds the entries before the first invariant one, for the first `summed_count` rounds.
  RoundSum(std::shared_ptr<const SummedLosses> losses, IndexRange rounds, SumBlock sums,
           std::size_t summed_count)
      : losses_(std::move(losses)),
        rounds_(rounds),
        sums_(std::move(sums)),
        rounded_(losses_->get_layout().size()) {
    accumulate_rounds_in_parallel(
        *losses_, {rounds.first + summed_count, rounds.count - summed_count}, sums_);
    with_overflow_message(
        [&] { sums_.round_to_nearest(std::span(rounded_).first(sums_.points())); });
    if (rounds.count == 0) return;
    const std::span invariant = losses_->get_invariant_costs();
    for (std::size_t i = 0; i < invariant.size(); ++i)
      rounded_[sums_.points() + i] = get_round_count() * invariant[i];
    if (find_first_non_finite(rounded_) < rounded_.size()) throw_sum_overflow_error();
  }

  IndexRange get_rounds() const { return rounds_; }
  const SumBlock& get_sums() const { return sums_; }

  std::span<const double> get_rounded() const override { return rounded_; }
  double get_cost_error() const override {
    return cost_error_.get([&] { return compute_cost_error(); });
  }
  double get_denominator() const override {
    return get_common_denominator(get_bound().terms.denominator, get_bound().constant.denominator);
  }
  std::span<const ExactReal> get_exact() const override {
    return exact_.get([&] {
      const CostRounding bound = get_error_bound();
      const bool is_recoverable =
          can_recover_totals(bound.terms) && can_recover_totals(bound.constant);
      if (is_recoverable) return recover_exact_costs(bound);
      std::vector<ExactReal> costs = losses_->evaluate_exact_sum(rounds_);
      const ExactReal count(get_round_count());
      for (const ExactReal& cost : losses_->get_exact_invariant_costs())
        costs.push_back(count * cost);
      return costs;
    });
  }

 private:
  double get_round_count() const { return static_cast<double>(rounds_.count); }

  // Whether rounded_[i] equals the sum of the rounded entries.
  bool is_sum_exact(std::size_t i) const {
    if (i < sums_.points()) return sums_.is_double(i);
    return rounds_.count == 0 ||
           two_product(get_round_count(), losses_->get_invariant_costs()[i - sums_.points()])
                   .error == 0;
  }

  ExactReal get_unrounded_sum(std::size_t i) const {
    if (is_sum_exact(i)) return ExactReal(rounded_[i]);
    if (i < sums_.points()) return sum_exactly(sums_.terms(i));
    return ExactReal(get_round_count()) *
           ExactReal(losses_->get_invariant_costs()[i - sums_.points()]);
  }

  // For the unrounded sums.
  const CostRounding& get_bound() const {
    return bound_.get([&] {
      if (rounds_.count == 0) return CostRounding{};
      const CostRounding summand = losses_->bound_summands(rounds_);
      const double count = get_round_count();
      return CostRounding{bound_sums(summand.terms, count), bound_sums(summand.constant, count)};
    });
  }

  // As get_bound, but it scans no losses where the errors are known to be 0.
  CostRounding get_error_bound() const {
    return losses_->may_round() ? get_bound() : CostRounding{};
  }

  double compute_cost_error() const {
    const CostLayout& layout = losses_->get_layout();
    const CostRounding bound = get_error_bound();
    const auto bound_entry_error = [&](std::size_t i, const RoundingBound& sum) {
      return sum.error + (is_sum_exact(i) ? 0 : 0x1p-53 * std::abs(rounded_[i]));
    };
    double error = bound_entry_error(layout.get_constant_index(), bound.constant);
    for (std::size_t k = 0; k < layout.dimension(); ++k) {
      const Level max_level = losses_->get_domain().get_axis(k).get_level_count() - 1;
      if (max_level > 0 && !losses_->has_zero_slope(k))
        error += max_level * bound_entry_error(k, bound.terms);
    }
    for (const CostFactor& factor : layout.factors()) {
      double max_error = 0;
      for (std::size_t i = factor.offset; i < factor.offset + factor.size; ++i)
        max_error = std::max(max_error, bound_entry_error(i, bound.terms));
      error += max_error;
    }
    const auto term_count = static_cast<double>(layout.dimension() + layout.factors().size());
    return error * (1 + 0x1p-52 * (term_count + 4));
  }

  std::vector<ExactReal> recover_exact_costs(const CostRounding& bound) const {
    std::vector<ExactReal> costs(rounded_.size());
    const std::size_t constant_index = losses_->get_layout().get_constant_index();
    parallel_for_chunks(costs.size(), 4096, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i) {
        const RoundingBound& sum = i == constant_index ? bound.constant : bound.terms;
        if (rounded_[i] == 0) continue;
        costs[i] = get_unrounded_sum(i);
        if (sum.error != 0) costs[i] = round_to_multiple(costs[i], sum.denominator);
      }
    });
    return costs;
  }

  std::shared_ptr<const SummedLosses> losses_;
  IndexRange rounds_;
  SumBlock sums_;
  std::vector<double> rounded_;
  mutable Lazy<CostRounding> bound_;
  mutable Lazy<double> cost_error_;
  mutable Lazy<std::vector<ExactReal>> exact_;
};

SummedLosses::SummedLosses(std::shared_ptr<const StructuredDomain> domain, CostLayout layout)
    : domain_(std::move(domain)), layout_(std::move(layout)) {}

std::shared_ptr<const CostVector> SummedLosses::get_loss(std::size_t round) const {
  if (round < 1 || round > rounds())
    throw_input_error("there is no round {}: the problem has rounds 1 to {}", round, rounds());
  return std::make_shared<RoundSum>(shared_from_this(), IndexRange{round, 1},
                                    SumBlock(0, get_first_invariant_index()), 0);
}

std::shared_ptr<const CostVector> SummedLosses::get_cumulative_loss(
    std::size_t round, const CostVector* earlier) const {
  if (round < 1 || round > rounds() + 1)
    throw_input_error("there is no round {}: the problem has rounds 1 to {}", round, rounds());
  const auto* prefix = dynamic_cast<const RoundSum*>(earlier);
  const IndexRange summed = prefix != nullptr ? prefix->get_rounds() : IndexRange{1, 0};
  if (summed.first != 1 || summed.count >= round)
    throw std::logic_error("`earlier` is not the cumulative loss of a round up to `round`");
  return std::make_shared<RoundSum>(
      shared_from_this(), IndexRange{1, round - 1},
      prefix != nullptr ? prefix->get_sums() : SumBlock(0, get_first_invariant_index()),
      summed.count);
}

CostRounding SummedLosses::bound_cost_rounding(IndexRange rounds) const {
  const RoundingBound bound = bound_rounding(rounds);
  return {bound, bound};
}

CostRounding SummedLosses::bound_summands(IndexRange round_range) const {
  if (round_range.first != 1) return bound_cost_rounding(round_range);
  CostRounding bound;
  for (std::size_t j = 0, covered_count = 0; covered_count < round_range.count; ++j) {
    const std::size_t last = std::min(std::size_t{1} << j, rounds());
    const CostRounding& part = dyadic_bounds_.at(j).get(
        [&] { return bound_cost_rounding({covered_count + 1, last - covered_count}); });
    bound = {merge_bounds(bound.terms, part.terms), merge_bounds(bound.constant, part.constant)};
    covered_count = last;
  }
  return bound;
}

std::span<const double> SummedLosses::get_invariant_costs() const {
  return invariant_costs_.get([&] {
    const std::size_t first = get_first_invariant_index();
    std::vector<double> costs(layout_.size() - first);
    std::vector<CostEntry> entries;
    if (!costs.empty()) list_entries(1, entries);
    for (const auto& [index, value] : entries) {
      if (index >= first) costs[index - first] = value;
    }
    return costs;
  });
}

std::span<const ExactReal> SummedLosses::get_exact_invariant_costs() const {
  return exact_invariant_costs_.get([&] {
    const std::size_t first = get_first_invariant_index();
    std::vector<ExactReal> costs(layout_.size() - first);
    std::vector<ExactCostEntry> entries;
    if (!costs.empty()) list_exact_entries(1, layout_.size(), entries);
    for (auto& [index, value] : entries) {
      if (index >= first) costs[index - first] = std::move(value);
    }
    return costs;
  });
}

// The enclosure of an irrational sum depends on the order of its terms, so the loop is sequential.
std::vector<ExactReal> SummedLosses::evaluate_exact_sum(IndexRange round_range) const {
  const bool is_prefix = round_range.first == 1;
  ExactPrefix sum;
  if (is_prefix) {
    const std::scoped_lock lock(prefix_mutex_);
    if (last_prefix_.round_count <= round_range.count) sum = last_prefix_;
  }
  sum.costs.resize(get_first_invariant_index());
  std::vector<ExactCostEntry> entries;
  Phase phase("summing losses exactly", round_range.count, sum.round_count);
  for (; sum.round_count < round_range.count; ++sum.round_count, phase.advance()) {
    Cancellation::check();
    list_exact_entries(round_range.first + sum.round_count, sum.costs.size(), entries);
    for (const auto& [index, value] : entries) sum.costs[index] = sum.costs[index] + value;
  }
  if (is_prefix && round_range.count > 1) {
    const std::scoped_lock lock(prefix_mutex_);
    last_prefix_ = sum;
  }
  return std::move(sum.costs);
}

}  // namespace ftpl
