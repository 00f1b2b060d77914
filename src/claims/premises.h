// The assumptions of the proofs. A claim with a failed premise is skipped.
#pragma once

#include <string_view>

#include "claims/claim_context.h"

namespace ftpl {

struct LearnerContext;

// It has a test for each kind of claim that may list it.
struct Premise {
  std::string_view text;  // completes "needs ..."
  bool (*holds_in_round)(const ClaimContext&) = nullptr;
  bool (*holds_for_learner)(const LearnerContext&) = nullptr;
};

namespace premise {

extern const Premise kOneDimension;
extern const Premise kSeveralDimensions;
extern const Premise kExponentialNoise;
extern const Premise kDensityAtMostEta;
extern const Premise kUnroundedNoise;
extern const Premise kUnroundedScores;
extern const Premise kExactOracle;
extern const Premise kFixedEta;
extern const Premise kL1Measure;
extern const Premise kPositiveG;
extern const Premise kPositiveB;
extern const Premise kPositiveDelta;
// The published shift must be positive. A user's --shift replaces it.
extern const Premise kShiftFromG;
extern const Premise kShiftFromB;

// For claims about a learner, as is kExactOracle.
extern const Premise kAlgorithm1;
extern const Premise kUnroundedExponentialNoise;
extern const Premise kConstantEta;
extern const Premise kFreshNoiseIfAdaptive;
extern const Premise kSharedNoise;
extern const Premise kFixedPenalty;
extern const Premise kObliviousLosses;
extern const Premise kPlaysInW;
extern const Premise kGradientDescent;

}  // namespace premise
}  // namespace ftpl
