// The trajectory sources that query a LeaderTable: for sampled rounds (round_sampling.h), and for
// every round.
#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "learning/play_geometry.h"
#include "learning/regret/enumerated_sources.h"
#include "learning/regret/segmented_losses.h"
#include "learning/regret/table_player.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The stability and the movement of `round`.
RegretTerms<double> measure_table_step(const LeaderTable& table, const Strategy& strategy,
                                       std::size_t round, PointIndex play, PointIndex next_play) {
  const auto get_lead = [&](std::size_t t) {
    return table.get_total(t, play) - table.get_total(t, next_play);
  };
  return {.stability = get_lead(round + 1) - get_lead(round),
          .movement = compute_play_distance(strategy, play, next_play)};
}

void record_table_penalties(const LeaderTable& table, const Strategy& strategy,
                            std::span<const double> sigma, PointIndex first_play, std::size_t index,
                            TrajectorySource::TrajectoryBatch& runs) {
  double penalty = 0;
  for (std::size_t point = 0; point < table.curve.size(); ++point) {
    const PointIndex best = table.curve[point].best;
    if (point == 0 || best != table.curve[point - 1].best)
      penalty = bound_play_gap(strategy, sigma, first_play, best);
    runs.terms[point * runs.size() + index].penalty = penalty;
  }
  runs.initial_distances[index] =
      compute_play_distance(strategy, first_play, table.curve.back().best);
}

// The mean work of the parts of a draw, from pilot draws.
struct TableWork {
  TableWork(const LeaderTable& table, const Strategy& strategy) {
    constexpr std::size_t kPilotCount = 32;
    TablePlayer player(table, strategy, kFirstPilotDraw, kPilotCount);
    for (std::size_t i = 0; i < kPilotCount; ++i) {
      auto measure = [&, last = player.get_work()](double& mean) mutable {
        mean += (player.get_work() - std::exchange(last, player.get_work())) / kPilotCount;
      };
      const std::size_t round = 1 + strategy.rounds() * i / kPilotCount;
      player.start_draw(i);
      player.find_play(1);
      player.find_play(strategy.rounds() + 1);
      measure(draw);
      player.find_play(strategy.rounds() + 1 - round);
      measure(play);
      player.find_play_pair(round);
      measure(pair);
    }
    draw += 200 + 25 * static_cast<double>(table.dimension);
  }

  double draw = 0;  // the noise, the first play and the last
  double play = 0;
  double pair = 0;
};

class TableRoundSource final : public TrajectorySource {
 public:
  TableRoundSource(const LeaderTable& table, const Strategy& strategy,
                   std::shared_ptr<const RoundSampling> sampling, TableWork work,
                   RoundSampleDesign design)
      : table_(table),
        strategy_(strategy),
        sampling_(std::move(sampling)),
        work_(work),
        design_(std::move(design)) {}

  RegretMethod method() const override { return RegretMethod::kSampledRounds; }
  bool plays_every_round() const override { return false; }
  double bound_extra_error() const override { return sampling_->get_bias_bound(); }
  std::vector<RegretTerms<Interval>> ranges() const override {
    return sampling_->get_ranges(design_);
  }
  double cost() const override {
    return work_.draw + static_cast<double>(design_.stratum_count) * (40 + work_.pair) +
           sampling_->count_inner_plays(design_) * work_.play;
  }

  void play(std::uint64_t first, TrajectoryBatch& runs) const override {
    const std::size_t count = runs.size();
    const std::size_t stratum_count = design_.stratum_count;
    TablePlayer player(table_, strategy_, first, count);
    std::vector<double> uniforms(count * stratum_count);
    strategy_.make_stream("sampled rounds").fill(first, stratum_count, uniforms);
    const std::vector<bool> plays_curve = sampling_->select_curve_draws(design_, first, count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<const double> sigma = player.start_draw(i);
      const PointIndex first_play = player.find_play(1);
      for (std::size_t stratum = 0; stratum < stratum_count; ++stratum) {
        const std::size_t round =
            sampling_->sample_round(stratum_count, stratum, uniforms[i * stratum_count + stratum]);
        const auto [play, next_play] = player.find_play_pair(round);
        if (play == next_play) continue;
        RegretTerms<double> sample = measure_table_step(table_, strategy_, round, play, next_play);
        sample.regret = table_.get_total(round + 1, play) - table_.get_total(round + 1, next_play) +
                        bound_play_gap(strategy_, sigma, next_play, play);
        add_terms(sampling_->weigh_sample(stratum_count, round, sample),
                  runs.terms[sampling_->find_curve_point(round) * count + i]);
      }
      RegretTerms<double> sums;
      for (std::size_t point = 0; point < table_.curve.size(); ++point) {
        const std::size_t round = table_.curve[point].round + 1;
        std::optional<double> loss;
        if (plays_curve[i] || point + 1 == table_.curve.size()) {
          const PointIndex anchor = player.find_play(round);
          loss = table_.get_total(round, anchor) +
                 bound_play_gap(strategy_, sigma, first_play, anchor);
        }
        RegretTerms<double>& terms = runs.terms[point * count + i];
        add_terms(terms, sums);
        terms = sums;
        terms.regret += sampling_->estimate_telescoped_loss(design_, point, loss) -
                        table_.curve[point].best_loss;
      }
      record_table_penalties(table_, strategy_, sigma, first_play, i, runs);
    }
  }

 private:
  const LeaderTable& table_;
  const Strategy& strategy_;
  std::shared_ptr<const RoundSampling> sampling_;
  TableWork work_;
  RoundSampleDesign design_;
};

class TableRunSource final : public TrajectorySource {
 public:
  TableRunSource(const LeaderTable& table, const Strategy& strategy,
                 const std::vector<LossConstantSums>& sums)
      : table_(table), strategy_(strategy), sums_(sums), work_(table, strategy) {}

  RegretMethod method() const override { return RegretMethod::kPlain; }
  std::vector<RegretTerms<Interval>> ranges() const override {
    return get_worst_case_ranges(strategy_, sums_);
  }
  double cost() const override {
    return work_.draw + static_cast<double>(strategy_.rounds()) * work_.play;
  }

  void play(std::uint64_t first, TrajectoryBatch& runs) const override {
    TablePlayer player(table_, strategy_, first, runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      Cancellation::check();
      const std::span<const double> sigma = player.start_draw(i);
      const PointIndex first_play = player.find_play(1);
      PointIndex play = first_play;
      RegretTerms<double> sums;
      for (std::size_t point = 0, round = 1; point < table_.curve.size(); ++point) {
        for (; round <= table_.curve[point].round; ++round) {
          const PointIndex next_play = player.find_play(round + 1);
          sums.regret += table_.get_total(round + 1, play) - table_.get_total(round, play);
          add_terms(measure_table_step(table_, strategy_, round, play, next_play), sums);
          play = next_play;
        }
        RegretTerms<double>& terms = runs.terms[point * runs.size() + i] = sums;
        terms.regret -= table_.curve[point].best_loss;
      }
      record_table_penalties(table_, strategy_, sigma, first_play, i, runs);
    }
  }

 private:
  const LeaderTable& table_;
  const Strategy& strategy_;
  const std::vector<LossConstantSums>& sums_;
  TableWork work_;
};

}  // namespace

bool can_use_leader_table(const Problem& problem, const Strategy& strategy, double cache_bytes) {
  return can_use_round_blocks(problem, strategy) && strategy.fixed_eta() &&
         !strategy.has_fresh_noise() && !strategy.get_objective().last_loss &&
         !strategy.has_history_dependent_ties() && !strategy.get_joint_noise().has_atoms() &&
         !strategy.coordinates().empty() && LeaderTable::predict_bytes(strategy) <= cache_bytes;
}

SampledRoundFactory make_table_round_factory(const LeaderTable& table, const Strategy& strategy) {
  RoundSamplingInputs inputs{table.loss_hulls};
  for (const LeaderTable::CurvePoint& point : table.curve)
    inputs.curve.push_back({point.round, point.best_loss, point.loss_range});
  describe_enumerated_plays(strategy, table.snapshots[0].losses(), table.magnitude, 0, inputs);
  const auto sampling = std::make_shared<const RoundSampling>(strategy, std::move(inputs));
  if (!sampling->telescopes()) return nullptr;
  return [&table, &strategy, sampling,
          work = TableWork(table, strategy)](RoundSampleDesign design) {
    return std::make_unique<TableRoundSource>(table, strategy, sampling, work, std::move(design));
  };
}

std::unique_ptr<TrajectorySource> make_table_run_source(const LeaderTable& table,
                                                        const Strategy& strategy,
                                                        const std::vector<LossConstantSums>& sums) {
  return std::make_unique<TableRunSource>(table, strategy, sums);
}

}  // namespace ftpl
