// Finds the plays of a learner on a structured problem, in any rounds and in any order.
//
// Guarantee: each play equals that of exact arithmetic. The solver works in doubles with a margin,
// and StructuredOracle resolves each query whose minimizer that margin does not prove unique.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "learning/strategy.h"
#include "learning/structured/loss_history.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

struct PlayQuery {
  std::size_t round = 0;  // from 1 to T + 1
  std::uint64_t draw = 0;
  std::span<const double> sigma{};
  std::span<const Level> previous{};  // the play of the previous round, for the tie rule; or empty
};

// Holds scratch buffers, so each thread needs its own.
class StructuredLearner {
 public:
  // The arguments must outlive this object. The objective must have no regularizer.
  StructuredLearner(const LossHistory& history, const Strategy& strategy);

  // Writes a row of d `levels` for each query.
  void find_plays(std::span<const PlayQuery> queries, std::span<Level> levels);
  // As find_plays, in exact arithmetic only.
  Solution find_play_exactly(const PlayQuery& query);

  // L_round, within LossHistory::get_sum_error(). Valid until the next call of any member.
  std::span<const double> get_cumulative_loss(std::size_t round);
  // The objective without the noise, likewise.
  std::span<const double> get_objective(std::size_t round);
  // Bounds, for every point, the error of its objective without the noise.
  double get_objective_error() const { return objective_error_; }
  std::size_t get_exact_query_count() const { return exact_query_count_; }

 private:
  void filter_in_one_round(std::span<const PlayQuery> queries, std::span<Level> levels,
                           std::span<std::uint8_t> is_unique);
  void filter_linear_queries(std::span<const PlayQuery> queries, std::span<Level> levels);
  std::shared_ptr<const CostVector> make_exact_objective(std::size_t round);

  const LossHistory& history_;
  const Strategy& strategy_;
  std::size_t d_;
  double objective_error_;

  std::size_t round_ = 0;  // of `total_`
  std::vector<double> total_;
  std::vector<double> objective_;  // unused if the objective is L_t
  RoundLoss loss_;
  std::vector<double> sigmas_;
  std::vector<std::uint8_t> is_unique_;
  std::vector<double> inverse_steps_;
  std::vector<double> zero_costs_;

  std::size_t exact_round_ = 0;  // of the next three members
  std::shared_ptr<const CostVector> exact_total_;
  std::unique_ptr<StructuredOracle> exact_oracle_;
  ExactNoise exact_noise_;
  std::size_t exact_query_count_ = 0;
};

// The predicted work of one query of find_plays. If ties are frequent it runs a few pilot queries.
double predict_play_work(const LossHistory& history, const Strategy& strategy);

}  // namespace ftpl
