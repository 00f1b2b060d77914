// Meet-in-the-middle grouping of a stratum's points. On grids and vertex sets, many points agree in
// their first d/2 coordinates, or in the remaining ones. Along a line in one of those coordinates
// only the best-scoring point of each group can lead, so the envelopes iterate over groups, which
// are far fewer than points. Each point belongs to one group of each half.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "stability/stratified/stratum.h"

namespace ftpl {

struct CoordinateHalfGroups {
  struct Member {
    std::array<double, 2> losses;
    std::uint32_t other_group;
  };
  struct Group {
    PointIndex point;   // any member
    std::uint32_t end;  // end of its range in `members`
  };

  std::size_t first_half_dimension = 0;
  std::size_t first_half_group_count = 0;  // these precede the second half's groups
  std::vector<Group> groups;
  std::vector<Member> members;
  // As Stratum::slots_by_coordinate, with group indices for slots. The list of coordinate k is
  // [starts[k], starts[k + 1]).
  std::vector<std::uint32_t> by_coordinate;
  std::vector<std::size_t> starts;
};

// Returns null unless grouping at least halves the work. stratum.slots_by_coordinate must be sorted
// and carry the kLastOfValue flags.
std::shared_ptr<const CoordinateHalfGroups> build_half_groups(const Stratum& stratum,
                                                              const ScaledLosses& losses);

}  // namespace ftpl
