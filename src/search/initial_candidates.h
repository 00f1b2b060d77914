// Initial candidates and discrete mutations of the search. Neither depends on the claim.
#pragma once

#include "search/search_parameters.h"
#include "search/sequential_rng.h"

namespace ftpl {

// Cycles through the families of point sets by `family_index`. Index 0 is two opposite corners.
SearchParameters make_initial_parameters(const SearchSpecification& specification,
                                         std::size_t family_index, SequentialRng& rng);

// Applies one random mutation: adds, removes or moves a point, reflects a coordinate, rounds all
// points to corners, or flips a loss fraction.
void mutate_parameters(const SearchSpecification& specification, SearchParameters& parameters,
                       SequentialRng& rng);

// The predicted work of projecting one point onto a fixed domain.
double predict_projection_work(const SearchSpecification& specification);

// Degenerate candidates that the search does not reach: round 1 or 2, with a loss that is 0,
// constant, increasing or decreasing.
std::vector<Candidate> make_edge_cases(const SearchSpecification& specification);

}  // namespace ftpl
