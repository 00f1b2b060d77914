// A domain section that is read and validated, before its points are listed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "combinatorial/domains.h"
#include "model/domain/domain.h"

namespace ftpl {

// The functions are thread-safe, and keep no reference to the ConfigNode that they were read from.
struct DomainDefinition {
  std::size_t dimension = 0;
  // Returns the number of points, before any mask, if it is at most the argument or is cheap to
  // compute. It may be infinite.
  std::function<std::optional<double>(double max_count)> count_points{};
  // Throws InputError if the points exceed the limits or the memory.
  std::function<Domain()> enumerate{};
  // Null for a list of points and for a masked grid.
  std::function<StructuredDomainPointer()> make_structure{};
  std::uint64_t digest = 0;    // of the settings and the tables
  std::size_t copy_count = 2;  // of the points, which `enumerate` holds at once

  // Whether `enumerate` is within the limits and the memory. It ignores a mask.
  bool can_enumerate() const;
};

// Counts and lists the points of `structure` with its solver, in increasing lexicographic order.
// `min_point_count` is a lower bound, which avoids a slow count where it settles the question.
DomainDefinition define_structured_domain(const StructuredDomainPointer& structure,
                                          double min_point_count = 1);

}  // namespace ftpl
