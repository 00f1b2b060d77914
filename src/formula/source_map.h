// Maps each node of an expanded Tree to its source text and the values of the enclosing indices.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formula/tree.h"

namespace ftpl::formula {

struct SourceMap {
  // The value of a comprehension's index in one iteration.
  struct Binding {
    std::uint32_t outer = 0;  // the enclosing binding
    std::string_view name{};
    double value = 0;
  };
  struct Origin {
    std::uint32_t text = 0;
    std::uint32_t binding = 0;
  };

  // As in "w[k] * w[k+1] (at k = 3)". A long text is truncated.
  std::string describe_node(NodeIndex node) const;
  // As in " (at i = 1, j = 2)", or empty outside comprehensions.
  std::string describe_binding(std::uint32_t binding) const;

  std::vector<std::string_view> texts{};
  std::vector<Binding> bindings = std::vector<Binding>(1);  // the first stands for no binding
  std::vector<Origin> origins{};                            // per node
};

}  // namespace ftpl::formula
