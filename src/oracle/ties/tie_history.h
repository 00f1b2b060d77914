// Computes the previous decision for tie rules that depend on it, such as `sticky`.
//
// The oracles of a window (replay_window.h) are cached if they fit a fixed memory budget, and
// otherwise rebuilt one at a time. Pilot draws replay only a few uncached rounds, and are charged
// the work of the rest.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "oracle/ties/replay_window.h"
#include "oracle/ties/tie_rule.h"
#include "oracle/ties/tied_set.h"
#include "runtime/lazy.h"

namespace ftpl {

// Applies `rule` with the random number of (seed, round, draw), which is independent of all others.
PointIndex break_tie_in_draw(const TieRule& rule, std::span<const PointIndex> tied,
                             std::size_t round, std::optional<PointIndex> previous,
                             std::uint64_t seed, std::uint64_t draw);

// Thread-safe and cancellable. The constructor's arguments must outlive it.
class TieHistoryResolver {
 public:
  // Returns the tied sets of the caller's `rows` in an earlier round.
  using TiedSetFinder =
      std::function<TiedSets(const Oracle&, std::size_t round, std::span<const std::size_t> rows)>;

  // Returns the TiedSetFinder for rows of standard noise, which each round divides by its rate.
  static TiedSetFinder make_tied_set_finder(
      const Problem& problem, std::span<const double> noise,
      std::function<double(std::size_t round)> rate,
      std::function<ExactNoise(std::size_t round)> get_exact_noise);

  // With `is_exact`, earlier rounds resolve their ties on the typed input.
  TieHistoryResolver(const Problem& problem, const TieRule& rule, std::size_t round,
                     NoiseRegion region, std::uint64_t seed, bool is_exact);

  // Returns the rule's decision in this round for each row of `sets`, where row i is draw
  // first_draw + i. `sums` is this round's L. Adds the work done to `work`.
  std::vector<PointIndex> plays(const TiedSets& sets, const ExactSums& sums,
                                std::uint64_t first_draw, const TiedSetFinder& find,
                                double& work) const;

  // The minimum row count that amortizes the cost of one call.
  std::size_t min_batch_size() const;
  // The maximum work per call for rebuilding uncached oracles.
  double estimate_rebuild_work() const;

 private:
  using Visit = std::function<void(const Oracle&, std::size_t round)>;

  using OracleCache = Lazy<std::vector<std::shared_ptr<const Oracle>>>;

  bool can_cache_oracles_from(std::size_t start) const;
  // Passes the oracles of rounds [start, round_) to `consume`, in order.
  void build_oracles(std::size_t start, const ExactSums& sums,
                     const std::function<void(std::shared_ptr<const Oracle>)>& consume) const;
  void visit_rounds(std::size_t start, OracleCache& cache, const ExactSums& sums,
                    const Visit& visit) const;

  const Problem& problem_;
  const TieRule& rule_;
  std::size_t round_;
  NoiseRegion region_;
  std::uint64_t seed_;
  bool is_exact_;
  mutable std::array<OracleCache, kReplayWindowCount> oracle_caches_;
};

}  // namespace ftpl
