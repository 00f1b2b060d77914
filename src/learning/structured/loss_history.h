// Random access to the losses and the cumulative losses of a structured problem, in doubles. The
// constant entry of each loss is omitted, because plays and regret do not depend on it.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "model/structure/structured_problem.h"
#include "runtime/lazy.h"

namespace ftpl {

// Immutable and thread-safe.
class LossHistory {
 public:
  // Reads every round. Snapshots of L_t and cached entries each take at most `cache_bytes`.
  LossHistory(std::shared_ptr<const StructuredProblem> problem, double cache_bytes);

  const std::shared_ptr<const StructuredProblem>& get_problem() const { return problem_; }
  const CostLayout& get_layout() const { return problem_->losses->get_layout(); }
  std::size_t get_round_count() const { return scalars_.size(); }
  // The distance between consecutive levels of each coordinate.
  std::span<const double> get_steps() const { return steps_; }

  // The least positive step, or infinity.
  double get_min_step() const { return min_step_; }

  // The nonzero entries of l_round. They are valid until `scratch` is reused.
  std::span<const CostEntry> get_entries(std::size_t round, std::vector<CostEntry>& scratch) const;
  double get_constant(std::size_t round) const { return scalars_[round - 1].constant; }
  double get_mean_entry_count() const { return mean_entry_count_; }
  // The predicted work of reading one round's entries.
  double predict_entry_work() const;

  // The last round up to `round` that has a snapshot.
  std::size_t get_snapshot_round(std::size_t round) const { return round - (round - 1) % period_; }
  std::size_t get_snapshot_period() const { return period_; }
  // L_t for t = get_snapshot_round(round).
  std::span<const double> get_snapshot(std::size_t round) const;
  // L_round with its exact entries. `earlier` is null or a result for any round `earlier_round`.
  std::shared_ptr<const CostVector> make_cumulative_loss(std::size_t round,
                                                         const CostVector* earlier,
                                                         std::size_t earlier_round) const;

  // Bounds, for every point, the sum of the absolute values of the terms of its loss in `round`.
  double get_magnitude(std::size_t round) const { return scalars_[round - 1].magnitude; }
  double get_total_magnitude() const { return total_magnitude_; }
  // Bounds the relative error of evaluating a cost vector at a point, against its magnitude.
  double get_evaluation_error() const;
  // Bounds, for every point, the error of a snapshot plus the entries of the rounds since.
  double get_sum_error() const;
  // Holds for the loss of every point in every round.
  const RoundingBound& get_loss_rounding() const;
  // Holds for every entry.
  const RoundingBound& get_entry_rounding() const;

 private:
  struct RoundScalars {
    double constant = 0;
    double magnitude = 0;
  };

  void read_rounds(double cache_bytes);
  void build_snapshots(double cache_bytes);

  std::shared_ptr<const StructuredProblem> problem_;
  std::vector<double> steps_;
  double min_step_ = HUGE_VAL;
  std::vector<double> max_levels_;
  std::vector<RoundScalars> scalars_;
  double total_magnitude_ = 0;
  double mean_entry_count_ = 0;
  std::vector<CostEntry> entries_;
  std::vector<std::size_t> entry_offsets_;  // T + 1 offsets in `entries_`; empty if not cached
  std::size_t period_ = 1;
  std::vector<double> snapshots_;  // row i is L_t for t = 1 + i * period_
  std::size_t exact_period_ = 1;
  mutable Lazy<std::vector<std::shared_ptr<const CostVector>>> exact_snapshots_;
  mutable Lazy<RoundingBound> entry_rounding_;
  mutable Lazy<RoundingBound> loss_rounding_;
};

// The loss of one round, which can be evaluated at points. It is 0 before the first load().
class RoundLoss {
 public:
  // `history` must outlive this object.
  explicit RoundLoss(const LossHistory& history);
  RoundLoss(const RoundLoss&) = delete;
  RoundLoss& operator=(const RoundLoss&) = delete;

  // Round 0 has the loss 0.
  void load(std::size_t round);
  std::span<const CostEntry> get_entries() const { return entries_; }
  // Takes time proportional to the entries and the factors.
  double evaluate(std::span<const Level> levels) const;
  // Adds the entries to the cost vector `costs`.
  void add_to(std::span<double> costs) const;

 private:
  const LossHistory& history_;
  std::size_t round_ = 0;
  std::vector<CostEntry> scratch_;
  std::span<const CostEntry> entries_;
  std::vector<double> costs_;  // the same loss as a cost vector; empty if there is no factor
};

double compute_l1_distance(std::span<const double> steps, std::span<const Level> from,
                           std::span<const Level> to);

}  // namespace ftpl
