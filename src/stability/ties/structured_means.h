// Encloses displacements on a structured domain, for the input as typed.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "oracle/measure.h"
#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// Each result holds the total under the measure, then each coordinate. The round must outlive it.
class StructuredMeans {
 public:
  StructuredMeans(const StructuredRound& round, Measure measure);

  std::vector<Interval> enclose_move(std::span<const Level> from, std::span<const Level> to) const;

  // The expectation for independent uniform choices from the two sets. Adds the work done to
  // `work`. Empty if that is intractable or needs more than `max_work`.
  std::optional<std::vector<Interval>> enclose_uniform_move(const SolutionSet& before,
                                                            const SolutionSet& after,
                                                            double max_work, double& work) const;

 private:
  // tails[k][j] is the probability that a member's level k exceeds j.
  using LevelTails = std::vector<std::vector<Interval>>;

  LevelTails tally_tails(const std::vector<Solution>& members) const;
  std::optional<LevelTails> count_tails(const SolutionSet& solutions, double max_work,
                                        double& work) const;
  Interval enclose_loss_gap(std::span<const Level> from, std::span<const Level> to) const;

  const StructuredRound& round_;
  const StructuredDomain& domain_;
  Measure measure_;
  std::vector<Interval> steps_;
};

}  // namespace ftpl
