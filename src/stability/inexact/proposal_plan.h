// The plan that estimates the stability under one tie rule from the draws of a NoiseProposal.
#pragma once

#include <memory>

#include "stability/estimator.h"
#include "stability/inexact/noise_proposal.h"

namespace ftpl {

// Runs a pilot. `has_sparse_steps` says that a draw changes few of the coordinates, and affects
// speed only.
std::unique_ptr<EstimatorPlan> make_proposal_plan(RoundContext& context,
                                                  std::unique_ptr<const NoiseProposal> proposal,
                                                  bool has_sparse_steps);

}  // namespace ftpl
