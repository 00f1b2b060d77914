// What `hunt` found in one dimension: an entry of the result's `hunt.dimensions` (docs/hunt.md).
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "results/step_summary.h"

namespace ftpl {

struct Finding {
  Verdict verdict = Verdict::kUndecided;
  std::string reason = {};
  std::optional<Estimate> ratio = {};
  bool rests_on_rounding = false;  // undecided for that reason

  // The problem that was checked. `toml` is empty if none was.
  std::string toml = {};
  std::vector<std::string> check_options = {};  // with which `ftpl check` replays it
  StepSummary step = {};
  double scale = 0;  // eta G D
  // The claim's left and right side on it. Empty if the claim was skipped.
  std::vector<Estimate> sides = {};

  // Output only: the entry's keys after `reason`, and the result's `problem`.
  Json details = Json::object();
  Json problem_entry = nullptr;
};

// Converts a verdict on one problem to a finding on the general claim. `holds` becomes `unrefuted`,
// because a single problem proves nothing about others.
Finding make_finding(const Claim& claim, const ClaimOutcome& outcome, bool is_exact);

// Higher for a verdict that is closer to a violation. A finding that rests on rounding ranks as
// unrefuted: the search drives a bound that is only approached to within rounding of equality.
int get_severity(const Finding& finding);
// Compares severities, then ratios.
bool is_worse_finding(const Finding& a, const Finding& b);

Json make_ratio_json(const Finding& finding);
Json make_finding_entry(std::size_t dimension, const Finding& finding);

std::string serialize_finding(const Finding& finding);
Finding deserialize_finding(const std::string& bytes);

}  // namespace ftpl
