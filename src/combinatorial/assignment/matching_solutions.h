// The perfect matchings of a bipartite graph. The minimizers of a cost per edge are again such a
// set.
#pragma once

#include <cstdint>
#include <vector>

#include "combinatorial/assignment/bipartite_graph.h"
#include "combinatorial/branching_solutions.h"

namespace ftpl {

enum class MatchingEncoding : std::uint8_t {
  kMatrix,   // the permutation matrix, in row-major order
  kRanking,  // the column of each row
};

Solution encode_matching(const Matching& matching, MatchingEncoding encoding);

MatchedGraph make_complete_bipartite_graph(std::size_t size);

class MatchingSolutions final : public BranchingSolutions {
 public:
  MatchingSolutions(MatchedGraph matched, MatchingEncoding encoding);

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override;
  Solution get_extreme(LexicographicEnd end) const override;
  std::vector<LevelRange> get_level_ranges() const override;
  SolutionCount count_solutions() const override;
  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override;

 private:
  Branches split() const override;

  MatchedGraph matched_;  // every edge is in a perfect matching
  std::vector<std::vector<std::uint32_t>> blocks_;
  MatchingEncoding encoding_;
};

// The Fisher-Yates shuffle.
void shuffle_uniformly(std::span<std::uint32_t> values, const RandomIntegerSource& draw_below);
Integer compute_factorial(std::size_t n);

}  // namespace ftpl
