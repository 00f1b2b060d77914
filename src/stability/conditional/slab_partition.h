// Partitions the bulk of one noise coordinate's distribution into slabs at the multiples of a power
// of two.
#pragma once

#include <optional>

#include "ftpl/noise_distribution.h"

namespace ftpl {

struct SlabPartition {
  // Partitions within `side`. Empty if there would be too many slabs, or if a slab's mass is too
  // small to divide by.
  static std::optional<SlabPartition> make_partition(const ContinuousDistribution& distribution,
                                                     double width, Interval side);

  double width = 0;
  double count = 0;
  Interval bulk;               // may truncate the first and last slab
  double density = 0;          // bounds the density of Z conditional on its slab
  double mass_error = 0;       // maximum relative error of a slab's mass
  double outside_mass = 0;     // bounds the mass outside `bulk`
  double outside_density = 0;  // bounds the density of Z outside `bulk`
};

}  // namespace ftpl
