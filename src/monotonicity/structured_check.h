// Decides the monotonicity property of monotonicity.h on a structured round, for the input as
// typed.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "model/noise/joint_noise.h"
#include "monotonicity/monotonicity.h"
#include "monotonicity/structured_thresholds.h"
#include "monotonicity/support_ends.h"

namespace ftpl {

// As MonotonicityWitness.
struct StructuredFailure {
  std::vector<ExactReal> sigma{};
  Solution high{};
  Solution low{};
  std::size_t high_round = 0;
  std::size_t low_round = 0;
  bool is_decided = true;
};

enum class ViolationEvidence { kNone, kPossible, kProved };

inline ViolationEvidence get_evidence(const std::optional<StructuredFailure>& failure) {
  if (!failure) return ViolationEvidence::kNone;
  return failure->is_decided ? ViolationEvidence::kProved : ViolationEvidence::kPossible;
}

// The least number of levels that spans more than `delta`, or else the level count of the axis.
Level find_min_drop(const LevelAxis& axis, const ExactReal& delta);

// The reason that the check cannot run on `domain`, if any.
std::optional<NotApplicable> find_breakpoint_limit(const StructuredDomain& domain);

class StructuredMonotonicityCheck {
 public:
  // `round` must outlive the check.
  StructuredMonotonicityCheck(const StructuredRound& round, const JointNoise& noise, double eta,
                              const MonotonicityOptions& options);

  const StructuredRound& get_round() const { return round_; }
  const StructuredThresholds& get_thresholds() const { return thresholds_; }
  const JointNoise& get_joint_noise() const { return joint_noise_; }
  const ExactNoise& get_noise() const { return noise_; }
  double get_eta() const { return eta_; }
  Interval get_shift() const { return shift_bounds_; }

  // The floating-point filter at the drawn value `sigma` of coordinate k.
  ViolationEvidence classify_point(const StructuredThresholds::Row& row, std::size_t k,
                                   double sigma) const;
  // Calls visit(LevelDrop) for each drop of more than delta whose start may be in the support of
  // sigma, with that start raised to the support's lower end.
  template <typename Visit>
  void visit_supported_drops(const StructuredThresholds::Row& row, std::size_t k,
                             const Visit& visit) const {
    thresholds_.visit_drops(row, k, min_drops_[k], [&](LevelDrop drop) {
      drop.start = {std::max(drop.start.lower, lowest_[k].lower),
                    std::max(drop.start.upper, lowest_[k].upper)};
      if (drop.start.lower <= highest_[k].upper) visit(drop);
    });
  }
  // A value of sigma_k in the support at which `drop` is proved to violate the property.
  std::optional<double> find_violating_value(std::size_t k, const LevelDrop& drop) const;

  // The exact check. Each function increments `work`.
  std::optional<StructuredFailure> find_failure(std::vector<ExactReal> sigma, std::size_t k,
                                                double& work) const;
  // The same at the exact start of `drop`, which replaces sigma[k]. The result is not decided if
  // that start is irrational or unbounded.
  std::optional<StructuredFailure> find_failure_at_start(std::vector<ExactReal> sigma,
                                                         std::size_t k, const LevelDrop& drop,
                                                         double& work) const;

 private:
  const StructuredOracle& get_oracle(std::size_t round_offset) const {
    return round_offset == 0 ? *round_.before : *round_.after;
  }
  void compute_tie_resolutions();

  const StructuredRound& round_;
  JointNoise joint_noise_;
  double eta_;
  ExactReal shift_;
  Interval shift_bounds_;
  ExactReal delta_;
  StructuredThresholds thresholds_;
  ExactNoise noise_;
  std::vector<SupportEnds> support_ends_;
  std::vector<Interval> lowest_;  // per coordinate, enclosures of the ends of sigma's support
  std::vector<Interval> highest_;
  std::vector<Level> min_drops_;  // per coordinate, the least number of levels that exceeds delta
  // Per coordinate, a lower bound on the nonzero distances from a breakpoint to a value of sigma_k,
  // shifted or not. It is 0 if none is known.
  std::vector<double> tie_resolutions_;
};

}  // namespace ftpl
