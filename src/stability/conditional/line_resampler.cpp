#include "stability/conditional/line_resampler.h"

#include <algorithm>
#include <utility>

#include "base/scratch_buffer.h"
#include "stability/plain/structured_moves.h"
#include "stability/round_context.h"

namespace ftpl {

std::optional<std::size_t> select_weighted_index(std::span<const double> weights, double target) {
  std::size_t end = 0;
  for (double sum = 0; end < weights.size() && sum <= target; ++end) sum += weights[end];
  while (end > 0 && !(weights[end - 1] > 0)) --end;
  if (end == 0) return std::nullopt;
  return end - 1;
}

LineResampler::LineResampler(std::shared_ptr<const MoveRatio> ratio, RoundContext& context)
    : ratio_(std::move(ratio)),
      solver_(context.get_solver()),
      move_finder_(context.oracle.as_structured() != nullptr
                       ? std::make_shared<const StructuredMoveFinder>(context)
                       : nullptr),
      noise_(context.noise),
      stream_(context.options.seed, "line resampling") {}

std::vector<LineDraw> LineResampler::make_draws(std::uint64_t first, std::size_t count) const {
  ScratchBuffer scratch(2 * count, ScratchBuffer::Uninitialized{});
  const std::span<double> uniforms = scratch.values();
  stream_.fill(first, 2, uniforms);
  std::vector<LineDraw> draws(count);
  for (std::size_t i = 0; i < count; ++i) {
    draws[i].term_uniform = uniforms[2 * i];
    draws[i].position_uniform = uniforms[2 * i + 1];
  }
  return draws;
}

void LineResampler::redraw_coordinates(std::span<const LineDraw> draws,
                                       std::span<double> noise) const {
  const std::size_t d = noise_.get_dimension();
  std::vector<double> quantiles(draws.size());
  for (std::size_t i = 0; i < draws.size(); ++i)
    quantiles[i] = draws[i].coordinate ? std::clamp(draws[i].tail, 1e-300, 1 - 0x1p-53) : 0.5;
  noise_.get_base().inverse_survival(quantiles);
  std::vector<double> shifts(noise_.is_independent() ? 0 : noise.size());
  if (!shifts.empty()) noise_.compute_conditional_shifts(noise, shifts);
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const LineDraw& draw = draws[i];
    if (!draw.coordinate) continue;
    const std::size_t index = i * d + *draw.coordinate;
    const double z = noise_.get_conditional_scale(*draw.coordinate) * quantiles[i] +
                     (shifts.empty() ? 0 : shifts[index]);
    noise[index] = std::clamp(z, draw.side.lower, draw.side.upper);
  }
}

double LineResampler::measure_moves(std::uint64_t first, std::span<const double> noise,
                                    std::span<double> moves, std::span<double> l1_lengths) const {
  const auto record_move = [&](std::size_t row, double move, std::span<const double> lengths) {
    l1_lengths[row] = compute_step_norm(Measure::kL1, lengths);
    if (l1_lengths[row] > 0) moves[row] = ratio_->clamp_move(move, l1_lengths[row]);
  };
  if (move_finder_) {
    return move_finder_->visit_moves(first, noise, [&](const SparseMove& move) {
      record_move(move.row, move.value, move.lengths);
    });
  }
  const std::size_t d = noise_.get_dimension();
  DecisionBatch decisions;
  const double work = solver_.solve(first, noise, decisions);
  const Measure measure = ratio_->get_measure();
  std::vector<double> differences(d + 1);
  for (std::size_t i = 0; i < moves.size(); ++i) {
    std::size_t nonzero_count = 0;
    for (std::size_t index = i * d; index < (i + 1) * d; ++index) {
      const double difference = std::abs(decisions.before[index] - decisions.after[index]);
      differences[nonzero_count] = difference;
      nonzero_count += static_cast<std::size_t>(difference != 0);
    }
    if (nonzero_count == 0) continue;
    const std::span<const double> lengths = std::span(differences).first(nonzero_count);
    record_move(
        i, measure == Measure::kLoss ? decisions.loss_gap[i] : compute_step_norm(measure, lengths),
        lengths);
  }
  return work + static_cast<double>(3 * noise.size());
}

double LineResampler::solve(std::uint64_t first, std::span<const double> noise,
                            std::span<LineDraw> draws) const {
  ScratchBuffer scratch(noise.size(), ScratchBuffer::Uninitialized{});
  std::ranges::copy(noise, scratch.values().begin());
  redraw_coordinates(draws, scratch.values());
  std::vector<double> moves(draws.size());
  std::vector<double> l1_lengths(draws.size());
  const double work = measure_moves(first, scratch.values(), moves, l1_lengths);
  ratio_->apply_transform(moves);
  for (std::size_t i = 0; i < draws.size(); ++i) {
    draws[i].value = moves[i];
    draws[i].ratio = l1_lengths[i] > 0 ? moves[i] / l1_lengths[i] : 0;
  }
  return work + static_cast<double>(60 * draws.size());
}

std::shared_ptr<const LineResampler> make_line_resampler(RoundContext& context) {
  std::shared_ptr<const MoveRatio> ratio = make_move_ratio(context);
  return ratio ? std::make_shared<const LineResampler>(std::move(ratio), context) : nullptr;
}

}  // namespace ftpl
