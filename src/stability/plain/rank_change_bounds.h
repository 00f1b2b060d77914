// Bounds the change of each rank in a linear ranking, except with negligible probability. That
// narrows the range of plain Monte Carlo, which otherwise sets its draw count.
//
// Given sigma_k, item j passes item k only if sigma_j lies in a closed interval whose length is the
// difference of their losses. These events are independent, and the density bounds the probability
// of each. The rank changes by at most the greater of the counts in the two directions, and
// Chernoff's bound applies to each count.
#pragma once

#include <optional>
#include <vector>

namespace ftpl {

class RoundContext;

struct RankChangeBounds {
  std::vector<double> max_changes;  // per item
  double failure_probability = 0;   // that any item exceeds its bound
};

// Holds under every tie rule and noise precision. Empty unless the round is a linear ranking with a
// fixed rate, an exact oracle and independent continuous noise, and some bound is below n - 1.
std::optional<RankChangeBounds> bound_rank_changes(const RoundContext& context);

}  // namespace ftpl
