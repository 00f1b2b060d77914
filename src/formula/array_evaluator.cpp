#include <algorithm>
#include <array>
#include <stdexcept>

#include "formula/evaluation.h"
#include "formula/lanewise.h"

namespace ftpl::formula {
namespace {

constexpr std::size_t kTileSize = 512;
constexpr std::size_t kMinSimdSize = 4;

struct alignas(64) Tile {
  std::array<double, kTileSize> values;
};

// Thread-local, so that evaluation does not allocate.
struct Workspace {
  std::vector<double> uniform_values;  // per node: its value, if uniform across elements
  std::vector<Argument> current;       // per node: the uniform value, or the current tile
  std::vector<NodeIndex> varying;      // the nodes that are not uniform
  std::vector<Tile> tiles;
};

template <class T>
void ensure_size(std::vector<T>& storage, std::size_t size) {
  if (storage.size() < size) storage.resize(size);
}

double get_broadcast_element(Argument values, std::size_t i) {
  return values[values.size() == 1 ? 0 : i];
}

// Evaluates the nodes that are uniform across elements, and returns the indices of the others.
std::span<const NodeIndex> evaluate_uniform_nodes(const Tree& tree,
                                                  std::span<const Argument> arguments,
                                                  std::size_t size, Workspace& workspace) {
  std::size_t varying = 0;
  for (NodeIndex i = 0; i < tree.size(); ++i) {
    const Node& node = tree[i];
    bool is_uniform = true;
    if (node.kind == Node::Kind::kNumber) {
      workspace.uniform_values[i] = node.number;
    } else if (node.kind == Node::Kind::kVariable) {
      const Argument argument = arguments[node.variable];
      is_uniform = argument.size() == 1;
      if (!is_uniform && argument.size() != size) {
        throw std::logic_error("a formula argument's size is neither 1 nor the result's size");
      }
      workspace.uniform_values[i] = argument[0];
    } else if (node.kind == Node::Kind::kElement) {
      is_uniform = false;
    } else {
      for (int k = 0; k < node.arity; ++k)
        is_uniform &= !workspace.current[node.operands[k]].empty();
      if (is_uniform)
        workspace.uniform_values[i] = evaluate_operation(node, workspace.uniform_values.data());
    }
    workspace.current[i] = {&workspace.uniform_values[i], is_uniform ? 1U : 0U};
    if (!is_uniform) workspace.varying[varying++] = i;
  }
  return {workspace.varying.data(), varying};
}

void evaluate_tile(const Node& node, const std::vector<Argument>& current, std::span<double> out) {
  const Argument a = current[node.operands[0]];
  const Argument b = current[node.operands[1]];
  if (node.kind == Node::Kind::kChoice) {
    choose_lanewise(a, b, current[node.operands[2]], out);
  } else if (node.function->evaluate_arrays != nullptr && out.size() >= kMinSimdSize) {
    node.function->evaluate_arrays(a, b, out);
  } else {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = node.function->value(get_broadcast_element(a, i), get_broadcast_element(b, i));
  }
}

// Evaluates an element node for the tile that starts at `begin`. `indices` may alias `out`.
void gather_tile(const Node& node, Argument indices, std::span<const Argument> arguments,
                 std::size_t begin, std::span<double> out) {
  for (std::size_t i = 0; i < out.size();) {
    const double index = get_broadcast_element(indices, i);
    const auto offset = find_element_offset(index, node.array_size);
    const std::size_t end = indices.size() == 1 ? out.size() : i + 1;
    for (; i < end; ++i)
      out[i] = offset ? get_broadcast_element(arguments[node.variable + *offset], begin + i) : NAN;
  }
}

}  // namespace

// Allocates tiles like registers: an operation reuses the tile of an operand where possible.
ArrayEvaluator::ArrayEvaluator(const Tree& tree) : tree_(tree), tile_indices_(tree.size()) {
  std::vector<std::uint32_t> free_tiles;
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const Node& node = tree[i];
    if (node.arity == 0) continue;
    for (int k = node.arity - 1; k >= 0; --k) {
      if (tree[node.operands[k]].arity > 0) free_tiles.push_back(tile_indices_[node.operands[k]]);
    }
    if (free_tiles.empty()) free_tiles.push_back(tile_count_++);
    tile_indices_[i] = free_tiles.back();
    free_tiles.pop_back();
  }
}

void ArrayEvaluator::evaluate(std::span<const Argument> arguments, std::span<double> result) const {
  if (result.empty()) return;
  thread_local Workspace storage;
  Workspace& workspace = storage;
  ensure_size(workspace.uniform_values, tree_.size());
  ensure_size(workspace.current, tree_.size());
  ensure_size(workspace.varying, tree_.size());
  ensure_size(workspace.tiles, tile_count_);
  const std::span<const NodeIndex> varying =
      evaluate_uniform_nodes(tree_, arguments, result.size(), workspace);
  const std::size_t root = tree_.size() - 1;
  if (varying.empty()) {
    std::ranges::fill(result, workspace.uniform_values[root]);
    return;
  }
  for (std::size_t begin = 0; begin < result.size(); begin += kTileSize) {
    const std::size_t size = std::min(kTileSize, result.size() - begin);
    for (const NodeIndex i : varying) {
      const Node& node = tree_[i];
      if (node.kind == Node::Kind::kVariable) {
        workspace.current[i] = arguments[node.variable].subspan(begin, size);
        continue;
      }
      const std::span out(
          i == root ? &result[begin] : workspace.tiles[tile_indices_[i]].values.data(), size);
      if (node.kind == Node::Kind::kElement) {
        gather_tile(node, workspace.current[node.operands[0]], arguments, begin, out);
      } else {
        evaluate_tile(node, workspace.current, out);
      }
      workspace.current[i] = out;
    }
    if (workspace.current[root].data() != &result[begin])
      std::ranges::copy(workspace.current[root], &result[begin]);
  }
}

}  // namespace ftpl::formula
