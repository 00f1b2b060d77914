// Importance sampling of the boundaries between leaders on a list of points (method `boundaries`),
// for any density, covariance, precision, oracle, tie rule and measure.
//
// The values of each coordinate, given the others, are cut into slabs of equal width. Line k is the
// part of the k-th axis through the drawn noise that lies in its slab. One search finds the points
// that can lead on any of the d lines, and open_segments.h the segments outside which one of them
// is the whole tied set of both rounds. Let q_k be the probability of line k's segments given its
// slab. A draw selects a segment in proportion to its probability, redraws Z_k in it, and has the
// weight (q_1 + ... + q_d) / d.
//
// For any function h that is 0 outside the segments, q_k times the mean of h on them is the mean of
// h given the slab and the other coordinates. That holds for any cover of the points where h is not
// 0, even one that depends on the drawn Z_k. So float32 rounding only widens the segments and adds
// no bias, and since the weight is at most 1, the ranges are those of a plain draw. A coordinate
// outside all slabs is not redrawn, and its q_k is 0 or 1.
#pragma once

#include <memory>

#include "stability/inexact/noise_proposal.h"
#include "stability/round_context.h"

namespace ftpl {

// From this dimension on, splitting a stratum removes few points of a cloud.
inline constexpr std::size_t kHighCloudDimension = 9;

// Whether the oracle lists points that are no grid or top-k set, in at least `min_dimension`.
bool is_point_cloud(const RoundContext& context, std::size_t min_dimension);
// False where it does not apply, or where another estimator is known to be faster.
bool is_boundary_sampling_promising(const RoundContext& context);

// The noise must be continuous, and the oracle enumerated. The context's oracle must outlive the
// result.
std::unique_ptr<const NoiseProposal> make_boundary_proposal(const RoundContext& context);

}  // namespace ftpl
