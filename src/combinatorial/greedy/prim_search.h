// The memory and the vectorized steps of make_prim_search. Matrices have a row of `stride` entries
// for each node.
#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ftpl {

struct PrimState {
  std::size_t node_count = 0;
  std::size_t stride = 0;  // a multiple of every vector length
  hwy::AlignedFreeUniquePtr<double[]> memory{};
  double* weights = nullptr;  // finite for an edge, -inf on the diagonal, and +inf elsewhere
  // The greatest weight on the tree path from the row's node to an earlier one; otherwise -inf.
  double* path_maxima = nullptr;
  // The least weight from the subtree of the row's node to each node, or -inf for one inside it.
  double* subtree_minima = nullptr;
  // By node, while the tree grows.
  double* keys = nullptr;
  double* neighbours = nullptr;  // that attain the keys
  double* floors = nullptr;      // +inf in the tree, and -inf outside
  // By step. Step 0 is the root.
  std::vector<std::uint32_t> nodes{};
  std::vector<std::uint32_t> parents{};
  std::vector<double> parent_weights{};
  std::vector<double> cut_minima{};  // over the other edges that leave the subtree
};

// Sets `nodes`, `parents`, `parent_weights` and `path_maxima`.
void grow_prim_tree(PrimState& state);
// Sets `cut_minima`, and the weights of the tree's edges to +inf.
void find_cut_minima(PrimState& state);

}  // namespace ftpl
