// Sampled rounds (round_sampling.h) on a list of points. The samples of a batch of draws are sorted
// by round and answered in one pass over the losses, whose segments start from snapshots of L_t and
// run in parallel.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "learning/cumulative_objective.h"
#include "learning/learner.h"
#include "learning/play_geometry.h"
#include "learning/regret/enumerated_sources.h"
#include "learning/regret/segmented_losses.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// The noise of consecutive draws. Under fresh noise, row `count` + i is the second vector of draw
// i.
class BatchNoise {
 public:
  BatchNoise(const Strategy& strategy, std::uint64_t first, std::size_t count)
      : strategy_(strategy),
        d_(strategy.dimension()),
        first_(first),
        count_(count),
        bounds_(strategy.has_fresh_noise() ? 2 * count : count),
        values_(bounds_.size() * d_ + kLanes) {
    if (!strategy.is_noisy()) return;
    parallel_for_chunks(count, 1 + kPointsPerTask / d_, [&](std::size_t offset, std::size_t size) {
      strategy.draw_shared_noise(first + offset, {&values_[offset * d_], size * d_});
      for (std::size_t row = offset; row < offset + size; ++row) {
        prepare_row(row);
        if (!strategy.has_fresh_noise()) continue;
        strategy.fresh_noise(first + row, 1, {&values_[(count + row) * d_], d_});
        prepare_row(count + row);
      }
    });
  }

  std::size_t get_draw_count() const { return count_; }
  // If eta varies, this is Z, and the terms that use it are not reported.
  std::span<const double> get_sigma(std::size_t row) const { return {&values_[row * d_], d_}; }

  // `learner` must be at `round`.
  PointIndex find_play(Learner& learner, std::size_t round, std::size_t row,
                       std::vector<double>& scratch) const {
    const std::uint64_t draw = first_ + (row < count_ ? row : row - count_);
    if (strategy_.fixed_eta()) return learner.play_with(&values_[row * d_], bounds_[row], draw);
    scratch.assign(&values_[row * d_], &values_[row * d_] + d_ + kLanes);
    strategy_.scale(round, {scratch.data(), d_});
    return learner.play_with(scratch.data(), strategy_.bound_perturbation(scratch.data()), draw);
  }

 private:
  void prepare_row(std::size_t row) {
    if (!strategy_.fixed_eta()) return;
    strategy_.scale(1, {&values_[row * d_], d_});
    bounds_[row] = strategy_.bound_perturbation(&values_[row * d_]);
  }

  const Strategy& strategy_;
  std::size_t d_;
  std::uint64_t first_;
  std::size_t count_;
  std::vector<double> bounds_;  // on |sigma . w|, by row
  std::vector<double> values_;  // sigma, or Z if eta varies
};

class EnumeratedRoundSource final : public PrefetchingTrajectorySource {
 public:
  EnumeratedRoundSource(const Strategy& strategy, std::shared_ptr<const SegmentedLosses> losses,
                        RoundSampleDesign design)
      : PrefetchingTrajectorySource(strategy, kMaxBatchSize),
        losses_(std::move(losses)),
        sampling_(losses_->sampling),
        design_(std::move(design)),
        stratum_count_(design_.stratum_count) {
    const LossRows& rows = losses_->adversary.rows();
    draw_cost_ = predict_enumerated_round_work(strategy, stratum_count_,
                                               sampling_.count_inner_plays(design_));
    batch_cost_ = static_cast<double>(strategy.rounds()) *
                  (20 + static_cast<double>(rows.points()) / 3 + rows.cost() / 2);
    extra_draw_bytes_ = static_cast<double>(stratum_count_ * (sizeof(Sample) + sizeof(double)));
  }

  RegretMethod method() const override { return RegretMethod::kSampledRounds; }
  bool plays_every_round() const override { return false; }
  double bound_extra_error() const override { return sampling_.get_bias_bound(); }
  double cost() const override { return draw_cost_ + batch_cost_ / (8 * kMaxBatchSize); }
  std::vector<RegretTerms<Interval>> ranges() const override {
    return sampling_.get_ranges(design_);
  }

 private:
  static constexpr double kMaxBatchSize = 8192;
  static constexpr PointIndex kNotPlayed = ~PointIndex{0};

  struct Sample {
    std::size_t round = 0;
    std::size_t draw = 0;  // in the batch
    RegretTerms<double> terms{};
  };

  void resume(Learner& learner, std::size_t snapshot) const {
    const SegmentedLosses::Snapshot& start = losses_->snapshots[snapshot];
    learner.resume(start.round, start.sums, start.magnitude);
  }

  void play_batch(std::uint64_t first, std::size_t /*threads*/, const ExecutionContext& execution,
                  TrajectoryBatch& runs) const override {
    const std::size_t count = runs.size();
    const BatchNoise noise(strategy_, first, count);
    const std::vector<PointIndex> anchors =
        find_anchors(noise, sampling_.select_curve_draws(design_, first, count));
    throw_if_interrupted(execution);
    std::vector<Sample> samples = draw_samples(first, count);
    Phase phase("playing rounds", strategy_.rounds());
    const std::size_t segment_count = losses_->snapshots.size() - 1;
    const auto group_size = 8 * static_cast<std::size_t>(get_thread_count());
    for (std::size_t done = 0; done < segment_count; done += group_size) {
      throw_if_interrupted(execution);
      parallel_for(std::min(group_size, segment_count - done), [&](std::size_t i) {
        const auto find_start = [&](std::size_t snapshot) {
          return std::ranges::lower_bound(samples, losses_->snapshots[snapshot].round, {},
                                          &Sample::round);
        };
        play_segment(done + i, noise, anchors, {find_start(done + i), find_start(done + i + 1)});
        phase.advance(losses_->snapshots[done + i + 1].round - losses_->snapshots[done + i].round);
      });
    }
    for (const Sample& sample : samples) {
      add_terms(sample.terms,
                runs.terms[sampling_.find_curve_point(sample.round) * count + sample.draw]);
    }
    parallel_for_chunks(count, 512, [&](std::size_t offset, std::size_t size) {
      for (std::size_t i = offset; i < offset + size; ++i) finish_run(noise, anchors, i, runs);
    });
  }

  // Row 0 has each draw's first play, and row 1 + p its play after curve point p, or kNotPlayed.
  std::vector<PointIndex> find_anchors(const BatchNoise& noise,
                                       const std::vector<bool>& plays_curve) const {
    constexpr std::size_t kChunkSize = 1024;
    const std::size_t count = noise.get_draw_count();
    const std::size_t row_count = losses_->curve.size() + 1;
    std::vector<PointIndex> anchors(row_count * count, kNotPlayed);
    parallel_for(row_count * ((count + kChunkSize - 1) / kChunkSize), [&](std::size_t task) {
      const std::size_t row = task % row_count;
      const std::size_t offset = task / row_count * kChunkSize;
      const std::size_t snapshot = row == 0 ? 0 : losses_->curve[row - 1].snapshot;
      Learner learner(strategy_, losses_->adversary.rows(), 0);
      resume(learner, snapshot);
      std::vector<double> scratch;
      for (std::size_t i = offset; i < std::min(count, offset + kChunkSize); ++i) {
        if (row > 0 && row + 1 < row_count && !plays_curve[i]) continue;
        anchors[row * count + i] =
            noise.find_play(learner, losses_->snapshots[snapshot].round, i, scratch);
      }
    });
    return anchors;
  }

  // In ascending order of rounds.
  std::vector<Sample> draw_samples(std::uint64_t first, std::size_t count) const {
    std::vector<double> uniforms(count * stratum_count_);
    strategy_.make_stream("sampled rounds").fill(first, stratum_count_, uniforms);
    std::vector<Sample> samples(uniforms.size());
    parallel_for_chunks(
        stratum_count_, 1 + 4096 / count, [&](std::size_t offset, std::size_t size) {
          std::vector<std::pair<std::size_t, std::size_t>> keys(count);
          for (std::size_t stratum = offset; stratum < offset + size; ++stratum) {
            for (std::size_t i = 0; i < count; ++i) {
              const double uniform = uniforms[i * stratum_count_ + stratum];
              keys[i] = {sampling_.sample_round(stratum_count_, stratum, uniform), i};
            }
            std::ranges::sort(keys);
            for (std::size_t i = 0; i < count; ++i)
              samples[stratum * count + i] = {keys[i].first, keys[i].second};
          }
        });
    return samples;
  }

  // Writes the weighted terms of `samples`, which lie between `snapshot` and the next.
  void play_segment(std::size_t snapshot, const BatchNoise& noise,
                    std::span<const PointIndex> anchors, std::span<Sample> samples) const {
    if (samples.empty()) return;
    const std::size_t count = noise.get_draw_count();
    const SegmentedLosses::Snapshot& start = losses_->snapshots[snapshot];
    const std::span<const double> start_totals = start.sums.rounded();
    const std::size_t anchor_row = 1 + sampling_.find_curve_point(start.round);
    Learner learner(strategy_, losses_->adversary.rows(), 0);
    resume(learner, snapshot);
    // Summed apart from the snapshot, because every round's error adds to the bias.
    AlignedDoubles increments(pad_to_lanes(start_totals.size()));
    std::vector<double> scratch;
    std::vector<std::pair<PointIndex, PointIndex>> plays;  // w_t, and the origin of the movement
    for (std::size_t round = start.round; !samples.empty(); ++round) {
      plays.clear();
      for (std::size_t i = 0; i < samples.size() && samples[i].round == round; ++i) {
        const std::size_t draw = samples[i].draw;
        const PointIndex play = noise.find_play(learner, round, draw, scratch);
        plays.emplace_back(play, strategy_.has_fresh_noise()
                                     ? noise.find_play(learner, round, count + draw, scratch)
                                     : play);
      }
      learner.skip_play();
      const double* loss = learner.observe(round - 1).values;
      add_padded_row(increments.data(), loss, increments.size());
      for (const auto& [play, origin] : plays) {
        Sample& sample = samples.front();
        samples = samples.subspan(1);
        const PointIndex next = noise.find_play(learner, round + 1, sample.draw, scratch);
        const double residual =
            sampling_.telescopes()
                ? (start_totals[play] - start_totals[next]) +
                      (increments[play] - increments[next]) +
                      bound_play_gap(strategy_, noise.get_sigma(sample.draw), next, play)
                : loss[play] - loss[anchors[anchor_row * count + sample.draw]];
        sample.terms = sampling_.weigh_sample(
            stratum_count_, round,
            {residual, loss[play] - loss[next], 0, compute_play_distance(strategy_, origin, next)});
      }
    }
  }

  // Turns the sums of the samples between curve points into the terms of draw `index`.
  void finish_run(const BatchNoise& noise, std::span<const PointIndex> anchors, std::size_t index,
                  TrajectoryBatch& runs) const {
    const std::size_t count = runs.size();
    const std::span<const double> sigma = noise.get_sigma(index);
    const PointIndex first_play = anchors[index];
    RegretTerms<double> sums;
    double control = 0;
    std::size_t earlier_snapshot = 0;
    for (std::size_t point = 0; point < losses_->curve.size(); ++point) {
      const auto& [snapshot, best, best_loss] = losses_->curve[point];
      const PointIndex anchor = anchors[(point + 1) * count + index];
      const std::span<const double> totals = losses_->snapshots[snapshot].sums.rounded();
      if (sampling_.telescopes()) {
        std::optional<double> loss;
        if (anchor != kNotPlayed)
          loss = totals[anchor] + bound_play_gap(strategy_, sigma, first_play, anchor);
        control = sampling_.estimate_telescoped_loss(design_, point, loss);
      } else {
        control += totals[anchor] - losses_->snapshots[earlier_snapshot].sums.rounded()[anchor];
      }
      earlier_snapshot = snapshot;
      RegretTerms<double>& terms = runs.terms[point * count + index];
      sums = {sums.regret + terms.regret, sums.stability + terms.stability,
              bound_play_gap(strategy_, sigma, first_play, best), sums.movement + terms.movement};
      terms = sums;
      terms.regret += control - best_loss;
    }
    runs.initial_distances[index] =
        compute_play_distance(strategy_, first_play, losses_->curve.back().best);
  }

  std::shared_ptr<const SegmentedLosses> losses_;
  const RoundSampling& sampling_;
  RoundSampleDesign design_;
  std::size_t stratum_count_;
};

}  // namespace

bool can_sample_enumerated_rounds(const Problem& problem, const Strategy& strategy) {
  const double snapshot_bytes =
      11 * kSnapshotBytesPerPoint * static_cast<double>(strategy.domain().size());
  return CumulativeObjective::can_represent(strategy) && !is_adaptive(*problem.losses) &&
         !strategy.has_history_dependent_ties() && strategy.rounds() >= 16 &&
         snapshot_bytes <= 2 * kCacheBytes;
}

double predict_enumerated_round_work(const Strategy& strategy, std::size_t stratum_count,
                                     double inner_play_count) {
  const auto sample_count = static_cast<double>(stratum_count);
  const double play_count =
      2 + inner_play_count + sample_count * (strategy.has_fresh_noise() ? 3 : 2);
  const auto d = static_cast<double>(strategy.dimension());
  const double play_work = strategy.predict_round_cost() + (strategy.oracle().exact() ? 0 : 100);
  return 500 + 8 * d + 100 * sample_count + play_count * play_work;
}

SampledRoundFactory make_enumerated_round_factory(const Problem& problem, const Strategy& strategy,
                                                  const std::vector<LossConstantSums>& sums,
                                                  double cache_bytes,
                                                  const ExecutionContext& execution) {
  return
      [&strategy, losses = std::make_shared<const SegmentedLosses>(
                      problem, strategy, sums, cache_bytes, execution)](RoundSampleDesign design) {
        return std::make_unique<EnumeratedRoundSource>(strategy, losses, std::move(design));
      };
}

}  // namespace ftpl
