#include "learning/loss_constants.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/error.h"
#include "learning/loss_slopes.h"
#include "model/constants/repeated_lipschitz.h"
#include "numeric/simd/array_loops.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

constexpr std::size_t kCurvePoints = 10;
constexpr double kMaxAdaptiveEvaluations = 1e11;

Interval get_elementwise_max(Interval a, Interval b) {
  return {std::max(a.lower, b.lower), std::max(a.upper, b.upper)};
}

RowConstants get_elementwise_max(const RowConstants& a, const RowConstants& b) {
  return {get_elementwise_max(a.range, b.range), std::max(a.magnitude, b.magnitude),
          std::max(a.centred_magnitude, b.centred_magnitude),
          get_elementwise_max(a.lipschitz, b.lipschitz),
          std::max(a.magnitude_error, b.magnitude_error)};
}

// G of each key, or nothing where find_loss_slopes() does not pay or does not apply.
std::vector<Interval> find_slopes_in_batches(const Domain& domain, const LossRows& rows) {
  constexpr std::size_t kMaxBatchSize = 512;
  if (!should_batch_loss_slopes(domain, rows.keys())) return {};
  std::vector<Interval> slopes;
  AlignedDoubles scratch;
  Phase phase("computing G", rows.keys());
  for (std::size_t left = (rows.keys() + kMaxBatchSize - 1) / kMaxBatchSize; left > 0; --left) {
    Matrix losses{(rows.keys() - slopes.size()) / left, rows.points(), {}};
    losses.values.reserve(losses.rows * losses.columns);
    for (std::size_t key = slopes.size(); key < slopes.size() + losses.rows; ++key)
      losses.values.append_range(std::span(rows.row(key, scratch).values, rows.points()));
    const auto batch = find_loss_slopes(domain, losses);
    if (!batch) return {};
    slopes.append_range(*batch);
    phase.advance(losses.rows);
  }
  return slopes;
}

}  // namespace

Interval enclose_range_width(std::span<const double> values) {
  const Interval extremes = find_value_range(values);
  return Interval::point(extremes.upper) - Interval::point(extremes.lower);
}

RowConstants compute_row_constants(const LossRows& rows, std::size_t first, std::size_t count,
                                   const RepeatedLipschitz* slopes) {
  const std::size_t chunk_size = 1 + (std::size_t{1} << 16U) / (rows.points() + 64);
  std::vector<RowConstants> chunk_constants((count + chunk_size - 1) / chunk_size);
  Phase phase("bounding the losses", count);
  parallel_for_chunks(count, chunk_size, [&](std::size_t offset, std::size_t size) {
    RowConstants greatest;
    AlignedDoubles scratch;
    for (std::size_t key = first + offset; key < first + offset + size; ++key) {
      const LossRow row = rows.row(key, scratch);
      const std::span values(row.values, rows.points());
      // Adding the offset back is exact, because its subtraction was.
      const Interval extremes = find_value_range(values);
      const double magnitude =
          std::max(std::abs(extremes.lower + row.offset), std::abs(extremes.upper + row.offset));
      greatest = get_elementwise_max(
          greatest, {Interval::point(extremes.upper) - Interval::point(extremes.lower), magnitude,
                     row.magnitude, slopes != nullptr ? slopes->of(values) : Interval{}});
    }
    chunk_constants[offset / chunk_size] = greatest;
    phase.advance(size);
  });
  RowConstants greatest;
  for (const RowConstants& part : chunk_constants) greatest = get_elementwise_max(greatest, part);
  return greatest;
}

void LossConstantSums::add(const RowConstants& round, std::size_t times) {
  const Interval count = Interval::point(static_cast<double>(times));
  Interval size = widen(Interval::point(round.magnitude), round.magnitude_error);
  size.lower = std::max(size.lower, 0.0);
  const Interval slopes = count * round.lipschitz;
  range = range + count * round.range;
  range_squared += static_cast<long double>(times) * round.range.upper * round.range.upper;
  centred_magnitude = centred_magnitude + count * Interval::point(round.centred_magnitude);
  lipschitz_squared = lipschitz_squared + slopes * round.lipschitz;
  lipschitz_root_magnitude = lipschitz_root_magnitude + slopes * sqrt(size);
  greatest = get_elementwise_max(greatest, round);
}

std::vector<std::size_t> get_curve_rounds(std::size_t horizon) {
  const std::size_t count = std::min(horizon, kCurvePoints);
  std::vector<std::size_t> rounds;
  for (std::size_t i = 1; i <= count; ++i) rounds.push_back(horizon * i / count);
  return rounds;
}

std::vector<LossConstantSums> accumulate_loss_constants(const Domain& domain,
                                                        const Adversary& adversary,
                                                        bool with_lipschitz,
                                                        const ExecutionContext& execution) {
  const LossRows& rows = adversary.rows();
  const double values = static_cast<double>(rows.keys()) * static_cast<double>(rows.points());
  if (adversary.response_count() > 1 && values > kMaxAdaptiveEvaluations) {
    throw_input_error(
        "bounding an adaptive loss takes its value at each point after each previous play, {:.2g} "
        "in all; expected at most {:.0g}, so use fewer points or rounds",
        values, kMaxAdaptiveEvaluations);
  }
  const std::vector<Interval> key_slopes = with_lipschitz && adversary.response_count() == 1
                                               ? find_slopes_in_batches(domain, rows)
                                               : std::vector<Interval>();
  const auto slopes = with_lipschitz && key_slopes.empty()
                          ? std::make_unique<RepeatedLipschitz>(domain, rows.keys())
                          : nullptr;
  const auto compute_round_constants = [&](std::size_t round) {
    const std::size_t key = adversary.key(round, 0);
    RowConstants constants =
        compute_row_constants(rows, key, adversary.response_count(), slopes.get());
    if (!key_slopes.empty()) constants.lipschitz = key_slopes[key];
    return constants;
  };
  const bool are_rounds_identical = rows.keys() == adversary.response_count();
  const RowConstants shared_constants =
      are_rounds_identical ? compute_round_constants(1) : RowConstants{};

  const std::size_t chunk_size = 1 + 16384 / (adversary.response_count() * (rows.points() + 64));
  Phase phase("bounding the losses", adversary.rounds());
  std::vector<LossConstantSums> curve;
  std::vector<RowConstants> batch;
  LossConstantSums sums;
  std::size_t round = 1;
  for (const std::size_t end : get_curve_rounds(adversary.rounds())) {
    if (are_rounds_identical) sums.add(shared_constants, end + 1 - std::exchange(round, end + 1));
    for (; round <= end; round += batch.size()) {
      throw_if_interrupted(execution);
      batch.resize(std::min(end + 1 - round, 64 * chunk_size));
      parallel_for_chunks(batch.size(), chunk_size, [&](std::size_t first, std::size_t count) {
        for (std::size_t i = first; i < first + count; ++i)
          batch[i] = compute_round_constants(round + i);
        phase.advance(count);
      });
      for (const RowConstants& constants : batch) sums.add(constants);
    }
    curve.push_back(sums);
  }
  return curve;
}

// The error of a running sum is at most `rounds` half-ulps of its magnitude. A block of n <= 512
// rounds reads four partial sums at each change of minimizer, each with an error of n half-ulps.
double bound_loss_sum_error(std::size_t rounds, double magnitude) {
  const auto horizon = static_cast<double>(rounds);
  const double block_size = std::min(horizon, 512.0);
  return (horizon + block_size * block_size + 8) * 0x1p-50 * magnitude;
}

}  // namespace ftpl
