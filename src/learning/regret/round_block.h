// A block of consecutive rounds of a perturbed leader, indexed so that branch and bound finds the
// minimizers of all its rounds for one noise vector.
//
// The scaled objective of point w in round t is eta_t (L_t(w) - c_t), and the play minimizes it
// minus Z . w. The centre c_t is the mean of L_t over the pilot minimizers, so that their
// objectives vary slowly. An 8-ary tree over the rounds stores each point's minimum and maximum
// objective in each subtree. A point remains a candidate in a subtree only if its lower bound there
// does not exceed another point's upper bound; a sole candidate is the minimizer throughout the
// subtree.
//
// Guarantee: a reported minimizer is the only point that the oracle may return, in exact real
// arithmetic.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "learning/cumulative_objective.h"
#include "learning/leader_scan.h"
#include "learning/loss_rows.h"
#include "learning/trajectory.h"

namespace ftpl {

// The plays, indexed from 0, are those of the block's rounds and of the following round. A slot is
// an index into `points`.
struct RoundBlock {
  static constexpr std::size_t kLevels = 3;
  static constexpr std::size_t kMaxPlays = kLanes * kLanes * kLanes;

  std::size_t first_round = 0;
  std::size_t plays = 0;
  std::vector<PointIndex> points;  // ascending; includes every possible minimizer
  std::size_t dimension = 0;
  AlignedDoubles coordinates;      // a padded row per coordinate; empty for unit vectors
  std::vector<double> point_rows;  // the same coordinates, in a row for each slot
  // The minimum and maximum objective of each slot over all plays, padded with infinity.
  AlignedDoubles min_objective;
  AlignedDoubles max_objective;
  // Padded rows indexed by group of 8 slots. Row 0 is the minimum of `min_objective`; rows 1 + 2 k
  // and 2 + 2 k are the minimum and maximum of coordinate k.
  AlignedDoubles groups;
  // levels[0][(node * slots + slot) * 8 + i] is the objective at play 8 * node + i. Higher levels
  // have 16 values per node and slot: the minima of the 8 children, then their maxima. The last
  // level is the root.
  std::vector<AlignedDoubles> levels;
  double size = 0;  // bounds the magnitude of every term of an objective

  // partial_sums[slot * plays + play] is the sum of the block's losses before `play`.
  std::vector<double> partial_sums;
  std::vector<double> centres;  // c_t, by play

  // For each round, the ranges over the candidates of its loss, of l_t(w_t) - l_t(w_(t+1)) and of
  // the movement.
  std::vector<RegretTerms<Interval>> round_ranges;

  double bytes() const;
};

// Under rounded noise, whose ties are resolved on the unrounded input, bounds the effect of that
// input's rounding on eta times an objective. Otherwise nullopt.
std::optional<double> bound_scaled_input_error(const Strategy& strategy, const Losses& losses);

// The maximum number of rounds in one block, for a domain of `points` points.
std::size_t get_max_block_rounds(std::size_t points);

// Builds the block from objective.round() to `last_round`, and advances `objective` past it, with a
// call of `on_round_end`, if set, after each round. Given `known_points` from an earlier build of
// the same block, skips pruning and leaves `round_ranges` empty.
RoundBlock build_round_block(const Strategy& strategy, CumulativeObjective& objective,
                             std::size_t last_round, std::span<const PointIndex> known_points,
                             const std::function<void()>& on_round_end = {});

// For each row Z of `z`, the point of `block` that minimizes eta * objective - Z . w in doubles.
std::vector<PointIndex> find_approximate_leaders(const RoundBlock& block,
                                                 std::span<const double> objective, double eta,
                                                 std::span<const double> z);

// `slot` is the minimizer from `play` until the next change. Each ambiguous play has its own entry.
struct LeaderChange {
  std::uint32_t play = 0;
  std::uint32_t slot = 0;
};

// The minimizers of one noise vector in one block, with scratch buffers for the search.
struct MinimizerSequence {
  // Bits 0 to 31 hold a slot. Bit 32 + c is set if the slot is a candidate in child c of the node.
  using PackedCandidate = std::uint64_t;

  std::array<LeaderChange, RoundBlock::kMaxPlays + 1> changes;
  std::size_t count = 0;
  AlignedDoubles bounds;  // lower bound on the score, by group
  std::vector<std::uint64_t> scanned;
  AlignedDoubles gains;  // Z . w, by slot
  std::vector<PackedCandidate> candidates;
  std::size_t root_candidate_count = 0;  // they start `candidates`; 0 if the margin is infinite

  std::span<LeaderChange> get_changes() { return {changes.data(), count}; }
};

// Fills `sequence` for the noise vector `z`. `margin` is twice the error bound of a score, plus the
// oracle's tolerance. Returns the work.
std::size_t find_minimizer_sequence(const RoundBlock& block, std::span<const double> z,
                                    double margin, MinimizerSequence& sequence);

}  // namespace ftpl
