#include "stability/conditional/coordinate_half_groups.h"

#include <algorithm>
#include <span>
#include <utility>

#include "stability/conditional/conditional_integrand.h"

namespace ftpl {
namespace {

constexpr std::uint32_t kSlotBits = ~ConditionalIntegrand::kLastOfValue;

std::span<const std::uint32_t> get_sorted_slots(const Stratum& stratum, std::size_t k) {
  return std::span(stratum.slots_by_coordinate)
      .subspan(k * stratum.points.size(), stratum.points.size());
}

// Assigns each slot the index of its distinct tuple of coordinates [first, last), by partition
// refinement on one coordinate at a time. Returns the number of groups.
std::uint32_t assign_group_indices(const Stratum& stratum, std::size_t first, std::size_t last,
                                   std::vector<std::uint32_t>& group_indices) {
  group_indices.assign(stratum.points.size(), 0);
  std::uint32_t count = 1;
  std::vector<std::uint32_t> renumbered;
  for (std::size_t k = first; k < last; ++k) {
    renumbered.assign(count, 0);
    count = 0;
    std::uint32_t before_value = 0;
    for (const std::uint32_t slot : get_sorted_slots(stratum, k)) {
      std::uint32_t& number = renumbered[group_indices[slot & kSlotBits]];
      const bool is_new = number <= before_value;
      count += static_cast<std::uint32_t>(is_new);
      number = is_new ? count : number;
      group_indices[slot & kSlotBits] = number - 1;
      if (slot > kSlotBits) before_value = count;
    }
  }
  return count;
}

void sort_groups_by_coordinate(const Stratum& stratum,
                               const std::array<std::vector<std::uint32_t>, 2>& group_indices,
                               CoordinateHalfGroups& halves) {
  std::vector<std::uint32_t>& list = halves.by_coordinate;
  for (std::size_t k = 0; k < stratum.box.size(); ++k) {
    halves.starts.push_back(list.size());
    const std::vector<std::uint32_t>& groups =
        group_indices[k < halves.first_half_dimension ? 0 : 1];
    for (const std::uint32_t slot : get_sorted_slots(stratum, k)) {
      const std::uint32_t group = groups[slot & kSlotBits];
      if (halves.groups[group].point == stratum.points[slot & kSlotBits]) list.push_back(group);
      if (slot > kSlotBits) list.back() |= ConditionalIntegrand::kLastOfValue;
    }
  }
  halves.starts.push_back(list.size());
}

}  // namespace

std::shared_ptr<const CoordinateHalfGroups> build_half_groups(const Stratum& stratum,
                                                              const ScaledLosses& losses) {
  constexpr std::size_t kMinPointCount = 64;
  constexpr std::size_t kMinDimension = 6;
  const std::size_t size = stratum.points.size();
  const std::size_t d = stratum.box.size();
  if (size < kMinPointCount || d < kMinDimension || stratum.has_many_distinct_values)
    return nullptr;

  auto halves = std::make_shared<CoordinateHalfGroups>();
  std::array<std::vector<std::uint32_t>, 2> group_indices;
  const std::uint32_t first_half_group_count =
      assign_group_indices(stratum, 0, d / 2, group_indices[0]);
  const std::uint32_t count =
      first_half_group_count + assign_group_indices(stratum, d / 2, d, group_indices[1]);
  if (count > size) return nullptr;
  halves->first_half_dimension = d / 2;
  halves->first_half_group_count = first_half_group_count;
  for (std::uint32_t& group : group_indices[1]) group += first_half_group_count;

  // Counting sort: each group's `end` starts at its first index and advances to its end.
  halves->groups.resize(count);
  halves->members.resize(2 * size);
  for (const std::vector<std::uint32_t>& groups : group_indices) {
    for (const std::uint32_t group : groups) ++halves->groups[group].end;
  }
  std::uint32_t start = 0;
  for (CoordinateHalfGroups::Group& group : halves->groups)
    start += std::exchange(group.end, start);
  for (std::size_t half = 0; half < 2; ++half) {
    for (std::size_t slot = 0; slot < size; ++slot) {
      CoordinateHalfGroups::Group& group = halves->groups[group_indices[half][slot]];
      group.point = stratum.points[slot];
      halves->members[group.end++] = {{losses.at(0, group.point), losses.at(1, group.point)},
                                      group_indices[1 - half][slot]};
    }
  }
  sort_groups_by_coordinate(stratum, group_indices, *halves);
  return halves;
}

}  // namespace ftpl
