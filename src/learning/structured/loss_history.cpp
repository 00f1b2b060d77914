#include "learning/structured/loss_history.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "combinatorial/axis_steps.h"
#include "numeric/error_free.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The least period at which `round_count` rounds have at most `cache_bytes` of snapshots.
std::size_t find_snapshot_period(std::size_t round_count, std::size_t snapshot_bytes,
                                 double cache_bytes) {
  const double max_count = std::max(1.0, cache_bytes / static_cast<double>(snapshot_bytes));
  return 1 + static_cast<std::size_t>(static_cast<double>(round_count) / max_count);
}

}  // namespace

LossHistory::LossHistory(std::shared_ptr<const StructuredProblem> problem, double cache_bytes)
    : problem_(std::move(problem)), scalars_(problem_->losses->rounds()) {
  const StructuredDomain& domain = *problem_->domain;
  steps_ = round_axis_steps(domain);
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    if (steps_[k] > 0) min_step_ = std::min(min_step_, steps_[k]);
    max_levels_.push_back(domain.get_axis(k).get_level_count() - 1);
  }
  read_rounds(cache_bytes);
  build_snapshots(cache_bytes);
  exact_period_ =
      find_snapshot_period(get_round_count(), 64 * get_layout().size() + 4096, cache_bytes / 2);
}

void LossHistory::read_rounds(double cache_bytes) {
  const std::size_t d = get_layout().dimension();
  std::vector<CostEntry> entries;
  entry_offsets_ = {0};
  Phase phase("reading losses", get_round_count());
  for (std::size_t round = 1; round <= get_round_count(); ++round, phase.advance()) {
    Cancellation::check();
    problem_->losses->list_entries(round, entries);
    RoundScalars& scalars = scalars_[round - 1];
    const bool is_cached = !entry_offsets_.empty();
    for (const CostEntry& entry : entries) {
      if (entry.index == d) scalars.constant = entry.value;
      if (entry.index == d || entry.value == 0) continue;
      scalars.magnitude += std::abs(entry.value) * (entry.index < d ? max_levels_[entry.index] : 1);
      ++mean_entry_count_;
      if (is_cached) entries_.push_back(entry);
    }
    scalars.magnitude *= 1 + 1e-7;
    total_magnitude_ += scalars.magnitude;
    if (is_cached) entry_offsets_.push_back(entries_.size());
    if (static_cast<double>(sizeof(CostEntry) * entries_.size()) > cache_bytes / 2) {
      entries_ = std::vector<CostEntry>();
      entry_offsets_.clear();
    }
  }
  mean_entry_count_ /= static_cast<double>(get_round_count());
  if (!(total_magnitude_ < 1e300)) {
    throw_input_error(
        "the terms of the losses sum to {:.3g} in magnitude; expected less than 1e300, so scale "
        "them down",
        total_magnitude_);
  }
}

// Compensated summation, so that the error of a snapshot does not grow with the round.
void LossHistory::build_snapshots(double cache_bytes) {
  const std::size_t size = get_layout().size();
  // Replaying sparse rounds is cheaper than copying a snapshot.
  const double break_even_period = static_cast<double>(size) / (mean_entry_count_ + 4);
  period_ = std::max(find_snapshot_period(get_round_count(), 8 * size, cache_bytes),
                     static_cast<std::size_t>(break_even_period / 4));
  snapshots_.reserve((get_round_count() / period_ + 1) * size);
  std::vector<double> sums(size);
  std::vector<double> errors(size);
  std::vector<CostEntry> scratch;
  Phase phase("summing losses", get_round_count());
  for (std::size_t round = 1;; ++round, phase.advance()) {
    Cancellation::check();
    if (get_snapshot_round(round) == round) {
      for (std::size_t i = 0; i < size; ++i) snapshots_.push_back(sums[i] + errors[i]);
    }
    if (round > get_round_count()) return;
    for (const CostEntry& entry : get_entries(round, scratch)) {
      const auto [sum, error] = two_sum(sums[entry.index], entry.value);
      sums[entry.index] = sum;
      errors[entry.index] += error;
    }
  }
}

std::span<const CostEntry> LossHistory::get_entries(std::size_t round,
                                                    std::vector<CostEntry>& scratch) const {
  if (!entry_offsets_.empty()) {
    return {entries_.data() + entry_offsets_[round - 1], entries_.data() + entry_offsets_[round]};
  }
  problem_->losses->list_entries(round, scratch);
  std::erase_if(scratch, [d = steps_.size()](const CostEntry& entry) {
    return entry.index == d || entry.value == 0;
  });
  return scratch;
}

double LossHistory::predict_entry_work() const {
  return entry_offsets_.empty() ? 100 + 6 * mean_entry_count_ : 3 + mean_entry_count_;
}

std::span<const double> LossHistory::get_snapshot(std::size_t round) const {
  const std::size_t size = get_layout().size();
  return std::span(snapshots_).subspan((round - 1) / period_ * size, size);
}

std::shared_ptr<const CostVector> LossHistory::make_cumulative_loss(
    std::size_t round, const CostVector* earlier, std::size_t earlier_round) const {
  const StructuredLosses& losses = *problem_->losses;
  if (earlier != nullptr && earlier_round <= round && round - earlier_round <= exact_period_)
    return losses.get_cumulative_loss(round, earlier);
  if (round <= exact_period_) return losses.get_cumulative_loss(round, nullptr);
  const auto& snapshots = exact_snapshots_.get([&] {
    std::vector sums = {losses.get_cumulative_loss(1, nullptr)};
    for (std::size_t t = 1 + exact_period_; t <= get_round_count() + 1; t += exact_period_)
      sums.push_back(losses.get_cumulative_loss(t, sums.back().get()));
    return sums;
  });
  return losses.get_cumulative_loss(round, snapshots[(round - 1) / exact_period_].get());
}

double LossHistory::get_evaluation_error() const {
  return 0x1p-52 * static_cast<double>(steps_.size() + get_layout().factors().size() + 4);
}

double LossHistory::get_sum_error() const {
  const double compensated_error = std::pow(0x1p-52 * static_cast<double>(get_round_count()), 2);
  return (0x1p-52 * static_cast<double>(std::min(period_, get_round_count()) + 4) +
          compensated_error) *
         total_magnitude_;
}

const RoundingBound& LossHistory::get_entry_rounding() const {
  return entry_rounding_.get(
      [&] { return merge_bounds(problem_->losses->bound_rounding({1, get_round_count()}), {}); });
}

const RoundingBound& LossHistory::get_loss_rounding() const {
  return loss_rounding_.get([&] {
    const auto other_terms = static_cast<double>(1 + get_layout().factors().size());
    return bound_sums(get_entry_rounding(),
                      std::accumulate(max_levels_.begin(), max_levels_.end(), other_terms));
  });
}

RoundLoss::RoundLoss(const LossHistory& history)
    : history_(history),
      costs_(history.get_layout().factors().empty() ? 0 : history.get_layout().size()) {}

void RoundLoss::load(std::size_t round) {
  if (round == round_) return;
  if (!costs_.empty()) {
    for (const CostEntry& entry : entries_) costs_[entry.index] = 0;
  }
  round_ = round;
  entries_ = round == 0 ? std::span<const CostEntry>() : history_.get_entries(round, scratch_);
  if (!costs_.empty()) add_to(costs_);
}

double RoundLoss::evaluate(std::span<const Level> levels) const {
  if (!costs_.empty()) return history_.get_layout().compute_cost<double>(costs_, levels);
  double loss = 0;
  for (const CostEntry& entry : entries_) loss += entry.value * levels[entry.index];
  return loss;
}

void RoundLoss::add_to(std::span<double> costs) const {
  for (const CostEntry& entry : entries_) costs[entry.index] += entry.value;
}

double compute_l1_distance(std::span<const double> steps, std::span<const Level> from,
                           std::span<const Level> to) {
  double distance = 0;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (from[k] != to[k]) distance += steps[k] * std::abs(static_cast<double>(from[k]) - to[k]);
  }
  return distance;
}

}  // namespace ftpl
