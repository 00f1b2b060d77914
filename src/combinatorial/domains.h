// A factory for each structured domain. The caller ensures the stated ranges and a dimension from 1
// to kMaxDimension. A factory throws InputError, naming the edge or item, for any other defect. It
// takes time about linear in the dimension.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "combinatorial/graph.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

using StructuredDomainPointer = std::shared_ptr<const StructuredDomain>;

// The Cartesian product of the axes.
StructuredDomainPointer make_grid_domain(std::vector<std::shared_ptr<const LevelAxis>> axes);
// The 0/1 vectors with `ones` ones, 1 <= ones <= dimension.
StructuredDomainPointer make_subset_domain(std::size_t dimension, std::size_t ones);
// The nonnegative multiples of 1 / resolution that sum to 1, resolution >= 1.
StructuredDomainPointer make_composition_domain(std::size_t dimension, std::size_t resolution);
// The 0/1 vectors of total weight at most `capacity`. Weights and capacity are from 0 to 2^40.
StructuredDomainPointer make_knapsack_domain(std::vector<std::uint64_t> weights,
                                             std::uint64_t capacity);
// The edge sets of the paths between two distinct nodes of a directed acyclic graph.
StructuredDomainPointer make_path_domain(Graph graph, std::size_t source, std::size_t target);
// The edge sets of the spanning trees of an undirected graph.
StructuredDomainPointer make_spanning_tree_domain(Graph graph);
// The n x n permutation matrices in row-major order, n >= 1.
StructuredDomainPointer make_assignment_domain(std::size_t n);
// The permutations of (1, ..., n), n >= 1.
StructuredDomainPointer make_ranking_domain(std::size_t n);

}  // namespace ftpl
