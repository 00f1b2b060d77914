#include "oracle/enumerated/dominance.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/noise/exact_noise.h"
#include "oracle/enumerated/dominance_kernel.h"
#include "runtime/large_vector.h"

namespace ftpl {
namespace {

constexpr double kLossError = 0x1p-49;
constexpr double kUnderflow = std::numeric_limits<double>::min();

// Bounds the error of sigma_k w_k, divided by |sigma_k|, if both approximate exact values.
double bound_relative_gain_error(const Domain& domain, std::size_t k) {
  return 2 * kSigmaError * get_magnitude(domain.box()[k]);
}

// Bounds the error of a sum of d products, allowing for box endpoints that are off by a few ulp.
double bound_gain_error(std::span<const Interval> box, const Domain& domain,
                        std::optional<double> input_error) {
  double magnitude_bound = 0;
  for (std::size_t k = 0; k < box.size(); ++k) {
    // An infinite end gives an infinite gain, which needs no margin.
    const double upper = std::isfinite(box[k].upper) ? std::abs(box[k].upper) : 0;
    const double end = std::max(std::abs(box[k].lower), upper);
    magnitude_bound += end * domain.box()[k].width();
    if (input_error) *input_error += end * bound_relative_gain_error(domain, k);
  }
  return static_cast<double>(box.size() + 8) * 0x1p-52 * magnitude_bound + kUnderflow +
         2 * input_error.value_or(0);
}

}  // namespace

DominanceFilter::DominanceFilter(const Domain& domain, const ScaledLosses& losses,
                                 std::vector<PointIndex> points)
    : domain_(domain), all_losses_(losses), points_(std::move(points)) {
  for (std::size_t round = 0; round < 2; ++round) {
    losses_[round].assign(padded_size(), kDominated);
    for (std::size_t i = 0; i < points_.size(); ++i) {
      losses_[round][i] = losses.at(round, points_[i]);
    }
  }
}

std::size_t DominanceFilter::padded_size() const {
  return (points_.size() + kMaxVectorLanes - 1) / kMaxVectorLanes * kMaxVectorLanes;
}

void DominanceFilter::prune_by_neighbours(std::size_t k, Interval side) {
  if (domain_.axes().empty()) return;
  std::size_t stride = 1;
  for (std::size_t j = k + 1; j < domain_.dimension(); ++j) stride *= domain_.axes()[j].size();
  const std::span<const double> values = domain_.coordinate(k);
  const Interval ends = domain_.box()[k];
  const double magnitude_bound =
      std::max(std::abs(side.lower), std::isfinite(side.upper) ? std::abs(side.upper) : 0);
  const double absolute_error =
      kUnderflow + (all_losses_.input_error
                        ? 2 * (*all_losses_.input_error +
                               magnitude_bound * bound_relative_gain_error(domain_, k))
                        : 0);
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const PointIndex p = points_[i];
    const auto compare_with_neighbour = [&](PointIndex q, double end) {
      const double gain = end * (values[p] - values[q]);
      for (std::size_t round = 0; round < 2; ++round) {
        const double loss_p = losses_[round][i];
        const double loss_q = all_losses_.at(round, q);
        const double error =
            kLossError * (std::abs(gain) + std::abs(loss_p) + std::abs(loss_q)) + absolute_error;
        losses_[round][i] = gain + error < loss_p - loss_q ? kDominated : loss_p;
      }
    };
    if (values[p] < ends.upper)
      compare_with_neighbour(static_cast<PointIndex>(p + stride), side.lower);
    if (values[p] > ends.lower && std::isfinite(side.upper)) {
      compare_with_neighbour(static_cast<PointIndex>(p - stride), side.upper);
    }
  }
  compact();
}

double DominanceFilter::prune(std::span<const Interval> box, double max_passes_per_removal) {
  const std::size_t d = domain_.dimension();
  stride_ = padded_size();
  // The strata of a partition prune short lists, where a cancellation check would cost more than a
  // pass.
  const bool is_long = points_.size() > 4096;
  coordinates_.clear();
  grow_cancellably(coordinates_, d * stride_);
  for (std::size_t k = 0; k < d; ++k) {
    if (is_long) Cancellation::check();
    const std::span<const double> values = domain_.coordinate(k);
    for (std::size_t i = 0; i < points_.size(); ++i) {
      coordinates_[k * stride_ + i] = values[points_[i]];
    }
  }
  DominancePass pass{box,
                     coordinates_.data(),
                     stride_,
                     {losses_[0].data(), losses_[1].data()},
                     padded_size(),
                     kLossError,
                     bound_gain_error(box, domain_, all_losses_.input_error)};
  double visited_slot_count = 4.0 * static_cast<double>(pass.size);

  // Sample points by a golden-ratio sequence. The strongest dominator of one point usually
  // dominates many others.
  constexpr std::size_t kMaxAllPairsSize = 24;
  constexpr int kTrialCount = 8;
  constexpr double kGoldenStep = 0.6180339887498949;
  std::size_t remaining_count = points_.size();
  double sample_position = 0;
  for (bool is_productive = true; is_productive && remaining_count > kMaxAllPairsSize;) {
    const std::size_t previous_count = remaining_count;
    for (int trial = 0; trial < kTrialCount; ++trial) {
      if (is_long) Cancellation::check();
      sample_position = std::fmod(sample_position + kGoldenStep, 1.0);
      auto slot = static_cast<std::size_t>(sample_position * static_cast<double>(points_.size()));
      while (!may_lead(0, slot) && !may_lead(1, slot)) slot = (slot + 1) % points_.size();
      const std::size_t preferred_round = trial % 2;
      const std::size_t dominator = find_dominator(
          pass, may_lead(preferred_round, slot) ? preferred_round : 1 - preferred_round, slot);
      visited_slot_count += static_cast<double>(pass.size);
      if (dominator == pass.size) continue;
      remaining_count = mark_dominated(pass, dominator);
      visited_slot_count += static_cast<double>(pass.size);
      if (remaining_count * 3 < points_.size() * 2) {
        compact();
        pass.size = padded_size();
      }
    }
    is_productive = static_cast<double>(previous_count - remaining_count) * max_passes_per_removal >
                    static_cast<double>(remaining_count) * kTrialCount;
  }
  compact();
  if (points_.size() <= kMaxAllPairsSize) {
    pass.size = padded_size();
    for (std::size_t slot = 0; slot < points_.size(); ++slot) mark_dominated(pass, slot);
    visited_slot_count += static_cast<double>(pass.size * points_.size());
    compact();
  }
  return visited_slot_count * (0.2 + 0.12 * static_cast<double>(d));
}

void DominanceFilter::compact() {
  const std::size_t size = points_.size();
  std::vector<PointIndex> retained_slots(size);
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    retained_slots[count] = static_cast<PointIndex>(i);
    count += static_cast<std::size_t>(std::min(losses_[0][i], losses_[1][i]) != kDominated);
  }
  if (count == size) return;
  const auto gather = [&](auto* values) {
    for (std::size_t i = 0; i < count; ++i) values[i] = values[retained_slots[i]];
  };
  gather(points_.data());
  points_.resize(count);
  for (std::vector<double>& losses : losses_) {
    gather(losses.data());
    std::fill(losses.data() + count, losses.data() + padded_size(), kDominated);
  }
  for (std::size_t row = 0; row < coordinates_.size(); row += stride_) gather(&coordinates_[row]);
}

}  // namespace ftpl
