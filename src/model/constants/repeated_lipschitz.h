// Computes G for many losses on one domain. In high dimension every point is far from its nearest
// neighbour, so only points with a near-extreme loss can belong to the steepest pair.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/domain/domain.h"

namespace ftpl {

// Immutable and thread-safe. The domain must outlive it.
class RepeatedLipschitz {
 public:
  // `loss_count` is the expected number of queries. It affects speed only.
  RepeatedLipschitz(const Domain& domain, std::size_t loss_count);

  // The constant of lipschitz() in kL1.
  Interval of(std::span<const double> loss) const;

 private:
  const Domain& domain_;
  std::vector<double> nearest_neighbour_distances_;  // lower bounds; may be empty
};

}  // namespace ftpl
