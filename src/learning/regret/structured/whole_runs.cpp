// Trajectory source that plays every round of a structured problem.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "learning/regret/structured/structured_sources.h"
#include "learning/regret/structured/subset_spans.h"
#include "learning/structured/structured_learner.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// An upper bound on sigma . (w_1 - w*), tight up to rounding error. `support` lists the coordinates
// in which the level of w_1 is not 0.
double bound_run_penalty(std::span<const double> steps, const StructuredRun& run,
                         std::span<const std::size_t> support, const Hindsight& hindsight) {
  long double gap = 0;
  long double size = 0;
  const auto add_term = [&](std::size_t k) {
    const double term =
        run.sigma[k] * steps[k] * (static_cast<double>(run.first_play[k]) - hindsight.best[k]);
    gap += term;
    size += std::abs(term);
  };
  for (const std::size_t k : support) add_term(k);
  for (const std::size_t k : hindsight.support) {
    if (run.first_play[k] == 0) add_term(k);
  }
  return static_cast<double>(gap + 0x1p-42L * size);
}

double predict_whole_run_work(const StructuredRegretInputs& inputs) {
  const Strategy& strategy = inputs.strategy;
  const auto d = static_cast<double>(strategy.dimension());
  const double noise_work = strategy.has_fresh_noise() ? 7 * d : (strategy.fixed_eta() ? 0 : d);
  return static_cast<double>(strategy.rounds() + 1) *
         (inputs.play_work + noise_work + inputs.history.get_mean_entry_count());
}

void solve_every_round(const StructuredRegretInputs& inputs, bool has_fresh_noise,
                       std::uint64_t first, std::span<StructuredRun> runs) {
  const Strategy& strategy = inputs.strategy;
  const std::size_t d = strategy.dimension();
  const bool is_sigma_fixed = strategy.fixed_eta() && !has_fresh_noise;
  const auto get_row = [d](auto& rows, std::size_t i) { return std::span(rows).subspan(i * d, d); };
  StructuredLearner learner(inputs.history, strategy);
  RoundLoss loss(inputs.history);
  std::vector<double> noise(runs.size() * d);
  if (strategy.is_noisy() && !has_fresh_noise) strategy.draw_shared_noise(first, noise);
  std::vector<double> sigmas = noise;
  std::vector<Level> plays(noise.size());
  std::vector<Level> previous_plays(noise.size());
  std::vector<PlayQuery> queries(runs.size());
  const auto play_round = [&](std::size_t round) {
    std::swap(plays, previous_plays);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const std::span<double> sigma = get_row(sigmas, i);
      if (strategy.is_noisy() && (round == 1 || !is_sigma_fixed)) {
        std::ranges::copy(get_row(noise, i), sigma.begin());
        if (has_fresh_noise) strategy.fresh_noise(first + i, round, sigma);
        strategy.scale(round, sigma);
      }
      queries[i] = {round, first + i, sigma, get_row(previous_plays, i).first(round > 1 ? d : 0)};
    }
    learner.find_plays(queries, plays);
  };

  play_round(1);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].first_play.assign_range(get_row(plays, i));
    runs[i].sigma.assign_range(get_row(sigmas, i));
  }
  std::vector<RegretTerms<double>> sums(runs.size());
  Phase phase("playing rounds", strategy.rounds());
  std::size_t round = 1;
  for (const Hindsight& hindsight : inputs.hindsight) {
    for (; round <= hindsight.round; ++round, phase.advance()) {
      play_round(round + 1);
      loss.load(round);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        const std::span<const Level> play = get_row(previous_plays, i);
        const std::span<const Level> next_play = get_row(plays, i);
        const double incurred_loss = loss.evaluate(play);
        sums[i].regret += incurred_loss;
        if (std::ranges::equal(play, next_play)) continue;
        sums[i].stability += incurred_loss - loss.evaluate(next_play);
        sums[i].movement += compute_l1_distance(inputs.history.get_steps(), play, next_play);
      }
    }
    for (std::size_t i = 0; i < runs.size(); ++i) runs[i].curve.push_back(sums[i]);
  }
}

// Under fresh noise each play has the same distribution as under shared noise, and is independent
// of the next. Replaces the movement by an estimate from one round between each two curve rounds.
void sample_fresh_movement(const StructuredRegretInputs& inputs, StructuredLearner& learner,
                           std::uint64_t draw, StructuredRun& run) {
  const std::vector<double> second_sigma = inputs.strategy.sigmas(draw, 1, 1);
  std::vector<double> uniforms(run.curve.size());
  inputs.strategy.make_stream("sampled rounds").fill(draw, uniforms.size(), uniforms);
  const std::size_t d = inputs.strategy.dimension();
  std::vector<Level> plays(2 * d);
  double movement = 0;
  for (std::size_t point = 0, start = 0; point < run.curve.size(); ++point) {
    const std::size_t end = inputs.hindsight[point].round;
    const auto length = static_cast<double>(end - start);
    const std::size_t round =
        std::min(end, start + 1 + static_cast<std::size_t>(uniforms[point] * length));
    const std::array queries = {PlayQuery{round, draw, second_sigma},
                                PlayQuery{round + 1, draw, run.sigma}};
    learner.find_plays(queries, plays);
    movement += length * compute_l1_distance(inputs.history.get_steps(), std::span(plays).first(d),
                                             std::span(plays).last(d));
    run.curve[point].movement = movement;
    start = end;
  }
}

class WholeRunSource final : public TrajectorySource {
 public:
  WholeRunSource(const StructuredRegretInputs& inputs, bool allows_tracking)
      : inputs_(inputs), run_work_(predict_whole_run_work(inputs)) {
    if (allows_tracking) choose_tracker();
    run_work_ += 1000 + 10 * static_cast<double>(inputs.strategy.dimension());
  }

  RegretMethod method() const override {
    return is_tracking_ ? RegretMethod::kTracking : RegretMethod::kPlain;
  }
  bool plays_every_round() const override {
    return !is_tracking_ || !inputs_.strategy.has_fresh_noise();
  }
  double cost() const override { return run_work_; }
  // A batch fills the solver's SIMD lanes, and shares the reading of the losses.
  std::size_t min_block_size() const override { return is_tracking_ ? 1 : 32; }
  double bound_extra_error() const override {
    const LossHistory& history = inputs_.history;
    return history.get_sum_error() + (span_tree_ ? span_tree_->get_loss_error() : 0) +
           2 * history.get_evaluation_error() * history.get_total_magnitude();
  }

  std::vector<RegretTerms<Interval>> ranges() const override {
    const double lower_bound = bound_terms_below();
    std::vector<RegretTerms<Interval>> ranges;
    Interval loss;
    Interval width;
    std::size_t round = 1;
    for (const Hindsight& hindsight : inputs_.hindsight) {
      for (; round <= hindsight.round; ++round) {
        loss = loss + inputs_.extremes[round - 1].get_hull();
        width = width + inputs_.extremes[round - 1].enclose_width();
      }
      const Interval regret = loss - Interval::point(hindsight.best_loss);
      const double max_movement = inputs_.l1_diameter * static_cast<double>(hindsight.round);
      ranges.push_back({{std::max(regret.lower, lower_bound), regret.upper},
                        {std::max(-width.upper, lower_bound), width.upper},
                        {},
                        {0, std::min(max_movement, bound_sparse_movement())}});
    }
    return ranges;
  }

  void play(std::uint64_t first, TrajectoryBatch& runs) const override {
    const std::size_t batch_size =
        std::clamp<std::size_t>((1U << 16U) / inputs_.strategy.dimension() / 8 * 8, 8, 64);
    for (std::size_t offset = 0; offset < runs.size(); offset += batch_size) {
      std::vector<StructuredRun> batch(std::min(batch_size, runs.size() - offset));
      if (is_tracking_) {
        track_runs(first + offset, batch);
      } else {
        solve_whole_runs(inputs_, first + offset, batch);
      }
      for (std::size_t i = 0; i < batch.size(); ++i)
        record_run(inputs_, batch[i], offset + i, runs);
    }
  }

 private:
  void choose_tracker() {
    constexpr std::size_t kPilotCount = 32;
    const double solver_work = run_work_;
    is_tracking_ = prefers_subset_tracking(inputs_);
    if (is_tracking_) run_work_ = predict_subset_tracking_work(inputs_);
    if (SubsetSpanTree::predict_run_work(inputs_) < run_work_)
      span_tree_ = SubsetSpanTree::make(inputs_);
    if (span_tree_) {
      std::vector<StructuredRun> runs(kPilotCount);
      double work = span_tree_->simulate_runs(kFirstPilotDraw, runs) / kPilotCount;
      // A single run leaves most of the solver's SIMD lanes empty.
      for (const StructuredRun& run : runs)
        work += run.curve.empty() ? 4 * solver_work / kPilotCount : 0;
      if (work >= run_work_) span_tree_.reset();
      run_work_ = std::min(run_work_, work);
    }
    if (is_tracking_ && !span_tree_) objective_ranges_ = find_objective_ranges(inputs_);
    is_tracking_ = is_tracking_ || span_tree_ != nullptr;
    if (is_tracking_ && inputs_.strategy.has_fresh_noise())
      run_work_ += static_cast<double>(2 * inputs_.hindsight.size()) * inputs_.play_work;
  }

  void track_runs(std::uint64_t first, std::span<StructuredRun> runs) const {
    if (span_tree_) {
      span_tree_->simulate_runs(first, runs);
    } else {
      track_subset_runs(inputs_, first, runs, objective_ranges_);
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (runs[i].curve.empty()) solve_every_round(inputs_, false, first + i, runs.subspan(i, 1));
    }
    if (!inputs_.strategy.has_fresh_noise()) return;
    StructuredLearner learner(inputs_.history, inputs_.strategy);
    for (std::size_t i = 0; i < runs.size(); ++i)
      sample_fresh_movement(inputs_, learner, first + i, runs[i]);
  }

  // A lower bound on the regret and on the stability term. If each play minimizes L_t - sigma . w
  // for one sigma, l_t(w_t) is at least the increase of that minimum, which is at least
  // l_t(w_(t+1)). The increases sum to at least the loss of the best point.
  double bound_terms_below() const {
    const Strategy& strategy = inputs_.strategy;
    if (!strategy.has_fixed_penalty() || (strategy.has_fresh_noise() && !is_tracking_))
      return -HUGE_VAL;
    return -4 * static_cast<double>(strategy.rounds() + 2) *
           StructuredLearner(inputs_.history, strategy).get_objective_error();
  }

  // On top-k sets with a fixed sigma, a change of one score exchanges at most one pair of items.
  double bound_sparse_movement() const {
    const Strategy& strategy = inputs_.strategy;
    if (!is_tracking_ || strategy.has_fresh_noise() || strategy.has_frequent_ties() ||
        strategy.get_objective().last_loss)
      return HUGE_VAL;
    return 2 *
           (inputs_.history.get_mean_entry_count() * static_cast<double>(strategy.rounds()) + 1);
  }

  StructuredRegretInputs inputs_;
  double run_work_;
  bool is_tracking_ = false;
  // A tracking source has one of these two.
  std::shared_ptr<const SubsetSpanTree> span_tree_;
  std::vector<Interval> objective_ranges_;
};

}  // namespace

bool prefers_subset_tracking(const StructuredRegretInputs& inputs) {
  return predict_subset_tracking_work(inputs) < predict_whole_run_work(inputs);
}

void record_run(const StructuredRegretInputs& inputs, const StructuredRun& run, std::size_t index,
                TrajectorySource::TrajectoryBatch& runs) {
  const std::span<const double> steps = inputs.history.get_steps();
  std::vector<std::size_t> support;
  support.reserve(std::min<std::size_t>(steps.size(), 128));
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (run.first_play[k] != 0) support.push_back(k);
  }
  for (std::size_t point = 0; point < run.curve.size(); ++point) {
    RegretTerms<double>& terms = runs.terms[point * runs.size() + index] = run.curve[point];
    terms.regret -= inputs.hindsight[point].best_loss;
    terms.penalty = bound_run_penalty(steps, run, support, inputs.hindsight[point]);
  }
  runs.initial_distances[index] =
      compute_l1_distance(steps, run.first_play, inputs.hindsight.back().best);
}

void solve_whole_runs(const StructuredRegretInputs& inputs, std::uint64_t first,
                      std::span<StructuredRun> runs) {
  solve_every_round(inputs, inputs.strategy.has_fresh_noise(), first, runs);
}

std::unique_ptr<TrajectorySource> make_whole_run_source(const StructuredRegretInputs& inputs,
                                                        bool allows_tracking) {
  return std::make_unique<WholeRunSource>(inputs, allows_tracking);
}

}  // namespace ftpl
