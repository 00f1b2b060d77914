// Evolutionary search: generations of independent local searches, each started from a structured
// family or from an elite result of earlier generations.
//
// Guarantee: the result of a local search is a function of the specification, the plan, the state
// before its generation and its index. Results and state are plain data, so they do not depend on
// the number of threads or on the assignment of searches to ranks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "montecarlo/runner.h"
#include "search/score.h"
#include "search/search_parameters.h"

namespace ftpl {

struct SearchPlan {
  // `budget` = 1 is a few seconds on one core.
  SearchPlan(double budget, std::uint64_t seed);

  std::uint64_t seed;
  std::size_t generations;
  std::size_t searches;  // per generation
  double search_work;
  std::size_t ranking_draws;
};

struct SearchResult {
  SearchParameters parameters;
  double score = kInvalidScore;  // on held-out draws that no local search uses
  std::uint64_t evaluation_count = 0;
};

struct SearchState {
  std::size_t generation = 0;      // number of completed generations
  std::vector<SearchResult> best;  // by descending score; one per point count
  std::uint64_t evaluation_count = 0;
};

SearchResult run_search(const SearchSpecification& specification, const SearchPlan& plan,
                        const SearchState& state, std::size_t index);
// Merges the `results` of one whole generation, in index order, into `state`.
void merge_generation(SearchState& state, std::vector<SearchResult> results);
// Runs and merges one generation, on all threads of all ranks.
void run_generation(const SearchSpecification& specification, const SearchPlan& plan,
                    SearchState& state, const ExecutionContext& execution = {});

// The encoding for other ranks and for checkpoints of this release.
std::string serialize_search_state(const SearchState& state);
SearchState deserialize_search_state(const std::string& bytes);

Scorer make_ranking_scorer(const SearchSpecification& specification, const SearchPlan& plan);

// The reason that the claim cannot be searched under `specification`, or nullopt.
std::optional<std::string> check_hunt_applicable(const SearchSpecification& specification);

}  // namespace ftpl
