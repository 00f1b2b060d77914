// A nonempty set of points of a structured domain, held implicitly: the whole domain, or the
// minimizers of a cost over another such set. All arithmetic is exact.
#pragma once

#include <expected>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/not_applicable.h"
#include "combinatorial/cost_layout.h"
#include "numeric/rational.h"

namespace ftpl {

struct SolutionCount {
  Integer count;
  bool is_lower_bound = false;  // counting is intractable; `count` is then at least 2
};

enum class LexicographicEnd { kLeast, kGreatest };

// Returns a uniform random integer in [0, bound).
using RandomIntegerSource = std::function<Integer(const Integer& bound)>;

// Immutable and thread-safe. The solver that made it must outlive it.
class SolutionSet {
 public:
  using Result = std::expected<std::unique_ptr<const SolutionSet>, NotApplicable>;

  virtual ~SolutionSet() = default;

  // The members of least cost. It succeeds for the solver's layout and for one without factors. A
  // layout whose factors each have one coordinate is refused only where that is intractable.
  virtual Result keep_minimizers(const CostLayout& layout,
                                 std::span<const Integer> costs) const = 0;

  virtual Solution get_extreme(LexicographicEnd end) const = 0;
  // The least and the greatest level of each coordinate over the members.
  virtual std::vector<LevelRange> get_level_ranges() const = 0;
  virtual SolutionCount count_solutions() const = 0;
  // The members in increasing lexicographic order, or nothing if there are more than `max_count`.
  // The time is polynomial in `max_count` and the size of the structure.
  virtual std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const = 0;
  // A uniformly distributed member.
  virtual std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const = 0;
};

}  // namespace ftpl
