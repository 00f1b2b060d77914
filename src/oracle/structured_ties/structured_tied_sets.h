// The minimizers on a structured domain at many noise vectors.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "oracle/structured/structured_oracle.h"

namespace ftpl {

// One point per row.
struct LevelRows {
  std::size_t dimension = 0;
  std::vector<Level> levels{};

  std::span<const Level> operator[](std::size_t row) const {
    return std::span(levels).subspan(row * dimension, dimension);
  }
  void assign(std::size_t row, std::span<const Level> point);
};

struct StructuredTiedSets {
  LevelRows leaders;  // the minimizer with the lowest point index
  std::vector<std::shared_ptr<const SolutionSet>> ties{};  // null where the minimizer is unique
  double work = 0;

  std::size_t size() const { return ties.size(); }
  void assign(std::size_t row, const StructuredDomain& domain,
              std::shared_ptr<const SolutionSet> minimizers);
  // Whether the row shares the minimizers of the one before, as it does for an equal noise vector.
  bool repeats_previous(std::size_t row) const;
  // The minimizers of a row, whether it ties or not.
  std::shared_ptr<const SolutionSet> get_minimizers(std::size_t row) const;
};

// Sets settings.undecided_tie where irrational scores cannot be compared.
StructuredTiedSets find_tied_sets(const StructuredOracle& oracle, const OracleSettings& settings,
                                  std::span<const double> sigmas, const ExactNoise& noise,
                                  CostSource source);

// The predicted work of one exact query or of one SolutionSet::keep_minimizers.
double predict_exact_query_work(const StructuredProblem& problem);
// The number of rows to solve at a time, so that their tied sets fit in memory.
std::size_t get_tie_chunk_size(const StructuredProblem& problem);

// Returns the tied sets of the caller's `rows` in an earlier round, whose oracle is given.
using EarlierTiedSetFinder = std::function<StructuredTiedSets(
    const StructuredOracle&, std::size_t round, std::span<const std::size_t> rows)>;

struct StructuredRoundTies {
  StructuredTiedSets before;
  StructuredTiedSets after;
  EarlierTiedSetFinder earlier{};

  std::size_t size() const { return before.size(); }
  bool tied(std::size_t row) const { return before.ties[row] || after.ties[row]; }
  double work() const { return before.work + after.work; }
};

// Finds the tied sets of a round at standard noise. Thread-safe. The constructor's arguments must
// outlive it.
class StructuredTieFinder {
 public:
  StructuredTieFinder(const Problem& problem, const StructuredRound& round, Rates rates);

  // Calls visit(first_row, ties) for consecutive chunks of the rows of `noise`.
  void visit_chunks(
      std::span<const double> noise,
      const std::function<void(std::size_t, const StructuredRoundTies&)>& visit) const;

 private:
  StructuredTiedSets find_earlier(const StructuredOracle& oracle, std::size_t round,
                                  std::span<const double> noise) const;
  StructuredRoundTies find_round_ties(std::span<const double> noise) const;

  const Problem& problem_;
  const StructuredRound& round_;
  Rates rates_;
  CostSource source_;
  ExactNoise noise_before_;
  ExactNoise noise_after_;
};

}  // namespace ftpl
