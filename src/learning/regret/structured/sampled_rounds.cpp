// Sampled rounds (round_sampling.h) on a structured problem.
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "learning/regret/structured/structured_sources.h"
#include "learning/structured/structured_learner.h"

namespace ftpl {
namespace {

RoundSamplingInputs describe_round_sampling(const StructuredRegretInputs& inputs,
                                            double objective_error) {
  RoundSamplingInputs sampling{.l1_diameter = inputs.l1_diameter};
  for (const CostExtremes& loss : inputs.extremes) sampling.loss_hulls.push_back(loss.get_hull());
  for (const Hindsight& point : inputs.hindsight)
    sampling.curve.push_back({point.round, point.best_loss, point.loss_range});
  const SigmaBound sigma(inputs.strategy);
  // Only the coordinates and factors in which two points differ are summed, in long double.
  sampling.difference_error = 2 * objective_error +
                              2 * kSigmaError * sigma.magnitude * inputs.l1_diameter +
                              0x1p-43 * inputs.history.get_total_magnitude();
  sampling.tail_probability = sigma.tail_probability;
  return sampling;
}

class SampledRoundSource final : public TrajectorySource {
 public:
  SampledRoundSource(const StructuredRegretInputs& inputs,
                     std::shared_ptr<const RoundSampling> sampling, double loss_error,
                     RoundSampleDesign design)
      : inputs_(inputs),
        strategy_(inputs.strategy),
        sampling_(std::move(sampling)),
        d_(strategy_.dimension()),
        design_(std::move(design)),
        stratum_count_(design_.stratum_count),
        batch_size_(d_ <= 1024 ? 32 : 8),
        telescopes_(sampling_->telescopes()),
        extra_error_(32 * loss_error + sampling_->get_bias_bound()) {}

  RegretMethod method() const override { return RegretMethod::kSampledRounds; }
  bool plays_every_round() const override { return false; }
  // Several batches share the buffers.
  std::size_t min_block_size() const override { return std::max<std::size_t>(2 * batch_size_, 64); }
  double bound_extra_error() const override { return extra_error_; }

  double cost() const override {
    const LossHistory& history = inputs_.history;
    const auto d = static_cast<double>(d_);
    const auto size = static_cast<double>(history.get_layout().size());
    const double seek_work = size / 2 + static_cast<double>(history.get_snapshot_period() + 3) / 2 *
                                            history.predict_entry_work();
    // Rounds with different factor tables cannot share a SIMD batch.
    const double lane_factor = history.get_layout().factors().empty() ? 1 : 3;
    const double sample_work =
        seek_work + static_cast<double>(get_sample_play_count()) * lane_factor * inputs_.play_work;
    return 1000 + 15 * d + static_cast<double>(stratum_count_) * sample_work +
           (2 + sampling_->count_inner_plays(design_)) * (inputs_.play_work + d);
  }

  std::vector<RegretTerms<Interval>> ranges() const override {
    return sampling_->get_ranges(design_);
  }

  void play(std::uint64_t first, TrajectoryBatch& runs) const override {
    StructuredLearner learner(inputs_.history, strategy_);
    DrawBatch batch;
    for (std::size_t offset = 0; offset < runs.size(); offset += batch_size_) {
      start_batch(first + offset, std::min(batch_size_, runs.size() - offset), batch);
      add_control_variates(learner, batch);
      for (std::size_t stratum = 0; stratum < stratum_count_; ++stratum)
        add_stratum(learner, stratum, batch);
      for (std::size_t i = 0; i < batch.runs.size(); ++i)
        record_run(inputs_, batch.runs[i], offset + i, runs);
    }
  }

 private:
  // Consecutive draws. Each array has a row of d elements per draw, unless stated otherwise.
  struct DrawBatch {
    std::uint64_t first = 0;
    std::vector<StructuredRun> runs{};
    std::vector<double> noise{};     // Z; under fresh noise, followed by the second vectors
    std::vector<double> sigmas{};    // `noise` at the rate of round 1
    std::vector<double> uniforms{};  // a row of `stratum_count_` per draw
    std::vector<Level> anchors{};  // the plays after each curve round, unless the losses telescope
    // Scratch space of a call of find_plays.
    std::vector<PlayQuery> queries{};
    std::vector<std::vector<double>> rescaled_sigmas{};
    std::vector<Level> plays{};
  };

  std::size_t get_sample_play_count() const { return strategy_.has_fresh_noise() ? 3 : 2; }
  // F(to) - F(from), for F(w) = costs(w) - sigma . w. An empty `costs` is 0.
  double subtract_objectives(std::span<const double> costs, std::span<const double> sigma,
                             std::span<const Level> to, std::span<const Level> from) const {
    const std::span<const double> steps = inputs_.history.get_steps();
    long double sum = 0;
    for (std::size_t k = 0; k < d_; ++k) {
      if (to[k] == from[k]) continue;
      const double slope = (costs.empty() ? 0 : costs[k]) - sigma[k] * steps[k];
      sum += slope * (static_cast<double>(to[k]) - from[k]);
    }
    for (const CostFactor& factor : inputs_.history.get_layout().factors()) {
      if (!costs.empty()) sum += costs[factor.get_index(to)] - costs[factor.get_index(from)];
    }
    return static_cast<double>(sum);
  }

  template <typename Rows>
  auto get_row(Rows& rows, std::size_t index) const {
    return std::span(rows).subspan(index * d_, d_);
  }

  // Reuses the buffers of `batch`.
  void start_batch(std::uint64_t first, std::size_t count, DrawBatch& batch) const {
    batch.first = first;
    batch.runs.resize(count);
    for (StructuredRun& run : batch.runs) run.curve.clear();
    batch.noise.resize((strategy_.has_fresh_noise() ? 2 : 1) * count * d_);
    if (strategy_.is_noisy())
      strategy_.draw_shared_noise(first, std::span(batch.noise).first(count * d_));
    for (std::size_t i = 0; strategy_.has_fresh_noise() && i < count; ++i)
      strategy_.fresh_noise(first + i, 1, get_row(batch.noise, count + i));
    batch.sigmas = batch.noise;
    for (std::size_t row = 0; strategy_.is_noisy() && row * d_ < batch.noise.size(); ++row)
      strategy_.scale(1, get_row(batch.sigmas, row));
    batch.uniforms.resize(count * stratum_count_);
    strategy_.make_stream("sampled rounds").fill(first, stratum_count_, batch.uniforms);
  }

  // Queues the play of `round` under row `noise_row` of batch.noise.
  void add_query(std::size_t round, std::size_t noise_row, DrawBatch& batch) const {
    std::span<double> sigma = get_row(batch.sigmas, noise_row);
    if (!strategy_.fixed_eta()) {
      sigma = batch.rescaled_sigmas.emplace_back(std::from_range, get_row(batch.noise, noise_row));
      strategy_.scale(round, sigma);
    }
    batch.queries.push_back({round, batch.first + noise_row % batch.runs.size(), sigma});
  }

  void solve_queries(StructuredLearner& learner, DrawBatch& batch) const {
    const std::size_t size = batch.queries.size() * d_;
    batch.plays.resize(std::max(batch.plays.size(), size));
    learner.find_plays(batch.queries, std::span(batch.plays).first(size));
    batch.queries.clear();
    batch.rescaled_sigmas.clear();
  }

  void add_control_variates(StructuredLearner& learner, DrawBatch& batch) const {
    const CostLayout& layout = inputs_.history.get_layout();
    const std::size_t count = batch.runs.size();
    const std::size_t curve_size = inputs_.hindsight.size();
    const std::vector<bool> plays_curve =
        sampling_->select_curve_draws(design_, batch.first, count);
    const auto is_played = [&](std::size_t point, std::size_t i) {
      return plays_curve[i] || point + 1 == curve_size;
    };
    for (std::size_t i = 0; i < count; ++i) add_query(1, i, batch);
    solve_queries(learner, batch);
    for (std::size_t i = 0; i < count; ++i) {
      batch.runs[i].first_play.assign_range(get_row(batch.plays, i));
      batch.runs[i].sigma.assign_range(get_row(batch.sigmas, i));
      batch.runs[i].curve.reserve(curve_size);
    }
    // One call fills the solver's SIMD lanes, however few draws play each curve round.
    for (std::size_t point = 0; point < curve_size; ++point) {
      for (std::size_t i = 0; i < count; ++i) {
        if (is_played(point, i)) add_query(inputs_.hindsight[point].round + 1, i, batch);
      }
    }
    solve_queries(learner, batch);
    std::vector<double> earlier_total(layout.size());
    for (std::size_t point = 0, row = 0; point < curve_size; ++point) {
      const std::span<const double> total =
          learner.get_cumulative_loss(inputs_.hindsight[point].round + 1);
      for (std::size_t i = 0; i < count; ++i) {
        StructuredRun& run = batch.runs[i];
        if (!is_played(point, i)) {
          run.curve.push_back({.regret = sampling_->estimate_telescoped_loss(design_, point, {})});
          continue;
        }
        const std::span<const Level> play = get_row(batch.plays, row++);
        double loss = layout.compute_cost(total, play);
        if (telescopes_) {
          loss = sampling_->estimate_telescoped_loss(
              design_, point, loss + subtract_objectives({}, run.sigma, play, run.first_play));
        } else if (!run.curve.empty()) {
          loss += run.curve.back().regret - layout.compute_cost<double>(earlier_total, play);
        }
        run.curve.push_back({.regret = loss});
      }
      if (!telescopes_) earlier_total.assign_range(total);
    }
    if (!telescopes_) batch.anchors = batch.plays;
  }

  void add_stratum(StructuredLearner& learner, std::size_t stratum, DrawBatch& batch) const {
    const std::size_t count = batch.runs.size();
    std::vector<std::size_t> rounds;
    for (std::size_t i = 0; i < count; ++i) {
      rounds.push_back(sampling_->sample_round(stratum_count_, stratum,
                                               batch.uniforms[i * stratum_count_ + stratum]));
      if (strategy_.has_fresh_noise()) add_query(rounds[i], count + i, batch);
      add_query(rounds[i], i, batch);
      add_query(rounds[i] + 1, i, batch);
    }
    solve_queries(learner, batch);
    RoundLoss loss(inputs_.history);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t round = rounds[i];
      const std::size_t end_row = (i + 1) * get_sample_play_count();
      const std::span<const Level> play = get_row(batch.plays, end_row - 2);
      const std::span<const Level> next_play = get_row(batch.plays, end_row - 1);
      const std::span<const Level> origin = get_row(batch.plays, i * get_sample_play_count());
      const std::size_t point = sampling_->find_curve_point(round);
      StructuredRun& run = batch.runs[i];

      RegretTerms<double> sample;
      if (!std::ranges::equal(origin, next_play))
        sample.movement = compute_l1_distance(inputs_.history.get_steps(), origin, next_play);
      if (!telescopes_ || !std::ranges::equal(play, next_play)) {
        loss.load(round);
        const double incurred_loss = loss.evaluate(play);
        sample.stability = incurred_loss - loss.evaluate(next_play);
        sample.regret =
            telescopes_ ? subtract_objectives(learner.get_cumulative_loss(round + 1), run.sigma,
                                              play, next_play)
                        : incurred_loss - loss.evaluate(get_row(batch.anchors, point * count + i));
      }
      sample = sampling_->weigh_sample(stratum_count_, round, sample);
      for (RegretTerms<double>& sums : std::span(run.curve).subspan(point)) add_terms(sample, sums);
    }
  }

  StructuredRegretInputs inputs_;
  const Strategy& strategy_;
  std::shared_ptr<const RoundSampling> sampling_;
  std::size_t d_;
  RoundSampleDesign design_;
  std::size_t stratum_count_;
  std::size_t batch_size_;  // draws per call of the solver
  bool telescopes_;
  double extra_error_;
};

}  // namespace

SampledRoundFactory make_structured_round_factory(const StructuredRegretInputs& inputs) {
  const LossHistory& history = inputs.history;
  const double objective_error = StructuredLearner(history, inputs.strategy).get_objective_error();
  const double loss_error =
      objective_error + history.get_evaluation_error() * history.get_total_magnitude();
  const auto sampling = std::make_shared<const RoundSampling>(
      inputs.strategy, describe_round_sampling(inputs, objective_error));
  return [inputs, sampling, loss_error](RoundSampleDesign design) {
    return std::make_unique<SampledRoundSource>(inputs, sampling, loss_error, std::move(design));
  };
}

}  // namespace ftpl
