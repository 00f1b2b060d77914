// Finds the pair of points with the maximum score (distance or slope) in an arbitrary domain.
//
// Branch and bound with packet traversal: each tile of a k-d tree descends the tree, dropping the
// points that cannot exceed the best score with any point in a node's box. Pairs that the
// floating-point filter cannot reject are compared exactly. Three rules limit the exact comparisons
// when many pairs tie:
// - if all values are small multiples of a power of two, unequal scores differ by more than the
//   rounding error;
// - in l1, a pair with a third point between them is no steeper than one of its two parts;
// - any other search skips near ties after a fixed number, and widens its interval to cover them.
#pragma once

#include <span>

#include "model/constants/best_pair.h"

namespace ftpl {

struct PairResult {
  PointPair pair;
  Interval value;
};

// `points` must be in tile order, and `start` must have a positive score. If the maximum score is
// below `floor`, the result may be that of any pair.
PairResult find_max_score_pair(const PairMetric& measure, std::span<const PointIndex> points,
                               PointPair start, double floor = 0);

}  // namespace ftpl
