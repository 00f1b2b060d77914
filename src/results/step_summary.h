// The typed record of one step of a sweep, from which the sections `scaling` and `leaders` are
// computed. Ranks and checkpoints store it beside the step's JSON entries, which are only written.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "claims/claim.h"
#include "results/result.h"

namespace ftpl {

struct SweepPosition {
  std::size_t dimension = 0;  // 0 unless it is swept
  std::size_t size = 0;       // 0 unless it is swept
  std::size_t round = 0;      // the horizon, in `regret`
  std::size_t rate_index = 0;
  Rates rates = {};
};

// Returns an object with the keys `d` and `size` of `position`, each only if it is swept.
Json make_domain_position(const SweepPosition& position);
// Adds `round`, `eta` and, if the rate changes, `next_eta`. These are the leading keys of an entry.
Json make_sweep_position(const SweepPosition& position);

struct StepSummary {
  SweepPosition position = {};
  std::string rate_label = {};        // identifies the rate in `scaling`; may be empty
  std::vector<Estimate> values = {};  // the stability or the regret; in `ties`, one per rule
  std::map<std::string, Estimate> bounds = {};  // the right side of each claim on the total
  bool violates_bound = false;

  // The coordinate in which monotonicity failed, or else the one that moves most.
  std::size_t coordinate = 0;
  std::vector<double> failure_sigma = {};  // empty unless monotonicity failed
  bool has_margins = false;                // whether monotonicity was tested
  double shift = 0;
  double delta = 0;

  void add_stability(const Stability& stability);
  void add_claim(const Claim& claim, const ClaimOutcome& outcome);
  // Keeps the margins of the first call, and the first witness.
  void add_monotonicity(const ClaimOutcome& outcome);
};

std::string serialize_summary(const StepSummary& summary);
StepSummary deserialize_summary(const std::string& bytes);

}  // namespace ftpl
