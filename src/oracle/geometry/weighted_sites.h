#pragma once

#include "geometry/power_diagram.h"
#include "oracle/enumerated/oracle.h"

namespace ftpl {

// The candidates of an oracle with d = 2, weighted by L. Within the oracle's region, their power
// diagram gives the leader at each standard noise z = rate * sigma. The oracle must outlive it.
inline WeightedSites get_weighted_sites(const Oracle& oracle) {
  const Domain& domain = oracle.domain();
  return {oracle.candidates(),
          {domain.coordinate(0), domain.coordinate(1)},
          {domain.box()[0], domain.box()[1]},
          oracle.losses().rounded(),
          [&losses = oracle.losses()](SiteIndex point) { return losses.terms(point); }};
}

}  // namespace ftpl
