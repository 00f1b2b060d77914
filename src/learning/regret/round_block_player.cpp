#include "learning/regret/round_block_player.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "learning/play_geometry.h"
#include "model/losses/exact_totals.h"
#include "oracle/ties/tied_set.h"

namespace ftpl {
namespace {

double compute_slot_distance(const RoundBlock& block, std::size_t from, std::size_t to) {
  if (block.coordinates.empty()) return from == to ? 0 : 2;
  const double* first = &block.point_rows[from * block.dimension];
  const double* second = &block.point_rows[to * block.dimension];
  double sum = 0;
  for (std::size_t k = 0; k < block.dimension; ++k) sum += std::abs(first[k] - second[k]);
  return sum;
}

// Moves `changes` forward until its first element holds at `play`, and adds the changes that it
// passes to `sums`. The cumulative loss lacks the partial sum of that element.
void accumulate_changes(const RoundBlock& block, std::size_t play, bool adds_movement,
                        std::span<const LeaderChange>& changes, RegretTerms<double>& sums) {
  for (; changes.size() > 1 && changes[1].play <= play; changes = changes.subspan(1)) {
    const double* from = &block.partial_sums[changes[0].slot * block.plays + changes[1].play];
    const double* to = &block.partial_sums[changes[1].slot * block.plays + changes[1].play];
    sums.regret += *from - *to;
    sums.stability += (*from - *to) - (from[-1] - to[-1]);
    if (adds_movement)
      sums.movement += compute_slot_distance(block, changes[0].slot, changes[1].slot);
  }
}

// Sums, over the block's rounds t, the l1 distance from play t of `first` to play t + 1 of
// `second`.
struct CrossMovement {
  // Returns the sum from the last call's `end_round` to this one's.
  double advance(const RoundBlock& block, std::size_t end_round) {
    double sum = 0;
    while (round < end_round) {
      while (first.size() > 1 && first[1].play <= round) first = first.subspan(1);
      while (second.size() > 1 && second[1].play <= round + 1) second = second.subspan(1);
      const std::size_t end = std::min({end_round, first.size() > 1 ? first[1].play : end_round,
                                        second.size() > 1 ? second[1].play - 1 : end_round});
      sum += static_cast<double>(end - round) *
             compute_slot_distance(block, first[0].slot, second[0].slot);
      round = end;
    }
    return sum;
  }

  std::span<const LeaderChange> first;
  std::span<const LeaderChange> second;
  std::size_t round = 0;
};

}  // namespace

std::vector<PointIndex> find_exact_tied_set(const Strategy& strategy,
                                            const CumulativeObjective& objective,
                                            std::span<const double> sigma,
                                            std::span<const PointIndex> points) {
  const ExactSums& sums = objective.get_values();
  if (strategy.noise().precision == Precision::kDouble || !strategy.has_exact_ties())
    return find_tied_among(strategy.domain(), sums, strategy.oracle(), sigma, points);
  // The pointers do not own their objects.
  const ExactTotals totals({std::shared_ptr<void>(), &objective.losses()},
                           {std::shared_ptr<void>(), &sums}, objective.round() - 1,
                           strategy.get_objective().last_loss);
  const ExactNoise noise = strategy.get_exact_noise(objective.round());
  const ExactScores exact{totals.get_bound(),
                          [&](PointIndex point) { return totals.get_total(point); }, &noise};
  return find_tied_among(strategy.domain(), sums, strategy.oracle(), sigma, points, &exact);
}

std::vector<PointIndex> ExactFallbackSolver::find_tied_set(const RoundBlock& block,
                                                           std::size_t round,
                                                           std::span<const double> sigma,
                                                           std::span<const PointIndex> points,
                                                           double& work) {
  if (!start_) start_.emplace(strategy_, losses_);
  start_->advance_to(block.first_round);
  if (!cursor_ || cursor_->round() > round || cursor_->round() < start_->round()) cursor_ = start_;
  work += static_cast<double>(800 + (round + 4 - cursor_->round()) * strategy_.domain().size() +
                              points.size() * (30 + 5 * sigma.size()));
  cursor_->advance_to(round);
  return find_exact_tied_set(strategy_, *cursor_, sigma, points);
}

RoundBlockPlayer::RoundBlockPlayer(const Strategy& strategy, const Losses& losses,
                                   std::uint64_t first, std::size_t count)
    : strategy_(strategy),
      d_(strategy.domain().dimension()),
      paths_per_draw_(strategy.has_fresh_noise() ? 2 : 1),
      first_path_(first * paths_per_draw_),
      paths_(count * paths_per_draw_),
      z_(paths_.size() * d_),
      input_error_(bound_scaled_input_error(strategy, losses)),
      fallback_solver_(strategy, losses),
      tie_filter_(strategy.domain(), strategy.oracle()) {
  strategy.draw_shared_noise(first_path_, z_);
  if (input_error_) {
    // Z becomes eta times the rounded sigma, which Strategy::scale() recovers exactly.
    strategy.scale(1, z_);
    for (double& value : z_) value *= strategy.eta(1);
  }
  // The extra 1e-6 per coordinate covers eta times the underflow error of sigma.
  const std::vector<double> underflow(d_, 1e-6);
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    paths_[i].margin =
        strategy.bound_perturbation(&z_[i * d_]) + strategy.bound_perturbation(underflow.data());
  }
}

void RoundBlockPlayer::gather_near_points(const RoundBlock& block,
                                          const MinimizerSequence& sequence, std::size_t play,
                                          double margin) {
  const double* leaf =
      &block.levels[0][play / kLanes * block.points.size() * kLanes + play % kLanes];
  const auto get_slot = [&](std::size_t i) {
    return static_cast<std::uint32_t>(sequence.candidates[i]);
  };
  root_scores_.resize(sequence.root_candidate_count);
  double minimum = HUGE_VAL;
  for (std::size_t i = 0; i < root_scores_.size(); ++i) {
    root_scores_[i] = leaf[get_slot(i) * kLanes] - sequence.gains[get_slot(i)];
    minimum = std::min(minimum, root_scores_[i]);
  }
  const double eta = strategy_.eta(block.first_round + play);
  objectives_.resize(pad_to_lanes(strategy_.domain().size()));
  near_points_.clear();
  for (std::size_t i = 0; i < root_scores_.size(); ++i) {
    if (root_scores_[i] > minimum + margin) continue;
    near_points_.push_back(block.points[get_slot(i)]);
    objectives_[near_points_.back()] = leaf[get_slot(i) * kLanes] / eta + block.centres[play];
  }
}

double RoundBlockPlayer::find_plays(const RoundBlock& block, std::size_t index,
                                    MinimizerSequence& sequence) {
  const NoisePath& path = paths_[index];
  const std::span z(&z_[index * d_], d_);
  const auto load_sigma = [&](std::size_t round) {
    sigma_.assign(z.begin(), z.end());
    strategy_.scale(round, sigma_);
  };
  const double relative_error =
      static_cast<double>(d_ + 8) * 0x1p-53 + (input_error_ ? kSigmaError : 0);
  double margin = relative_error * (4 * (block.size + path.margin)) + 2 * input_error_.value_or(0) +
                  std::numeric_limits<double>::min();
  // An inexact oracle has a fixed eta.
  const bool is_exact = strategy_.oracle().exact();
  FloatingPointTieFilter::MagnitudeBounds bounds;
  if (!is_exact) {
    const double eta = strategy_.eta(1);
    bounds = {block.size / eta, path.margin / eta,
              margin / eta + 0x1p-51 * strategy_.oracle().alpha};
    load_sigma(1);
    margin = eta * tie_filter_.bound_slack(sigma_, bounds);
  }
  auto work = static_cast<double>(find_minimizer_sequence(block, z, margin, sequence));
  std::optional<PointIndex> previous = path.play;
  const auto resolve_play = [&](std::size_t play) {
    // The first play of this block is the last play of the previous one.
    if (play == 0 && previous) return *previous;
    const std::size_t round = block.first_round + play;
    const auto pick = [&](std::span<const PointIndex> tied) {
      return strategy_.pick(tied, round, first_path_ + index, previous);
    };
    if (is_exact) load_sigma(round);
    if (sequence.root_candidate_count == 0)
      return pick(fallback_solver_.find_tied_set(block, round, sigma_, block.points, work));
    gather_near_points(block, sequence, play, margin);
    const std::size_t point_work = 10 + (block.coordinates.empty() ? 0 : 2 * d_);
    work += static_cast<double>(60 + 2 * root_scores_.size() + near_points_.size() * point_work);
    const ScoreArrays scores{objectives_.size(), d_,
                             block.coordinates.empty() ? nullptr : strategy_.coordinates().data(),
                             objectives_.data()};
    if (!is_exact && tie_filter_.find_among(scores, near_points_, sigma_, bounds))
      return pick(tie_filter_.points());
    return pick(fallback_solver_.find_tied_set(block, round, sigma_, near_points_, work));
  };
  for (LeaderChange& change : sequence.get_changes()) {
    if (change.slot == kAmbiguousLeader)
      change.slot =
          std::ranges::lower_bound(block.points, resolve_play(change.play)) - block.points.begin();
    previous = block.points[change.slot];
  }
  return work +
         static_cast<double>(sequence.count * (3 + (block.coordinates.empty() ? 0 : d_ / 2)));
}

double RoundBlockPlayer::process_block(const RoundBlock& block,
                                       std::span<const BlockCurvePoint> curve,
                                       std::span<RegretTerms<double>> terms, std::size_t stride) {
  const auto find_point = [&](std::size_t round) {
    return static_cast<std::size_t>(
        std::ranges::lower_bound(curve, round, {}, &BlockCurvePoint::round) - curve.begin());
  };
  const std::size_t first_point = find_point(block.first_round);
  const std::size_t end_point = find_point(block.first_round + block.plays - 1);
  const double share = 1 / static_cast<double>(paths_per_draw_);
  double work = 0;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    NoisePath& path = paths_[i];
    const bool is_second_path = paths_per_draw_ == 2 && i % 2 == 1;
    MinimizerSequence& sequence = sequences_[is_second_path ? 1 : 0];
    work += find_plays(block, i, sequence);
    std::span<const LeaderChange> changes = sequence.get_changes();
    if (!path.play) path.first_play = block.points[changes.front().slot];
    path.play = block.points[changes.back().slot];
    CrossMovement cross{sequences_[0].get_changes(), changes};
    // Returns the partial sum that path.sums lacks.
    const auto advance = [&](std::size_t play) {
      accumulate_changes(block, play, paths_per_draw_ == 1, changes, path.sums);
      if (is_second_path) path.sums.movement += 2 * cross.advance(block, play);
      return block.partial_sums[changes.front().slot * block.plays + play];
    };
    for (std::size_t point = first_point; point < end_point; ++point) {
      const auto& [round, best, best_loss] = curve[point];
      const double partial_sum = advance(round + 1 - block.first_round);
      if (std::exchange(path.best, best) != best) {
        path.sums.penalty =
            bound_play_gap(strategy_, {&z_[i * d_], d_}, path.first_play, best) / strategy_.eta(1);
      }
      RegretTerms<double>& sums = terms[point * stride + (paths_per_draw_ == 1 ? i : i / 2)];
      sums.regret += share * (path.sums.regret + partial_sum - best_loss);
      sums.stability += share * path.sums.stability;
      sums.penalty += share * path.sums.penalty;
      sums.movement += share * path.sums.movement;
    }
    const double last_partial_sum = advance(block.plays - 1);
    path.sums.regret += last_partial_sum;
  }
  return work;
}

}  // namespace ftpl
