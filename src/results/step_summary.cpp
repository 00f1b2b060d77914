#include "results/step_summary.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/serialization.h"
#include "numeric/rational.h"

namespace ftpl {
namespace {

double round_exact_number(const ExactNumber& number) {
  const auto* fraction = std::get_if<std::string>(&number);
  return fraction != nullptr ? to_double(Rational(*fraction)) : std::get<double>(number);
}

// Calls `visit` with every member of `summary`.
template <typename Summary, typename Visit>
auto visit_members(Summary& summary, Visit visit) {
  return visit(summary.position, summary.rate_label, summary.values, summary.bounds,
               summary.violates_bound, summary.coordinate, summary.failure_sigma,
               summary.has_margins, summary.shift, summary.delta);
}

}  // namespace

Json make_domain_position(const SweepPosition& position) {
  Json keys = Json::object();
  if (position.dimension != 0) keys["d"] = position.dimension;
  if (position.size != 0) keys["size"] = position.size;
  return keys;
}

Json make_sweep_position(const SweepPosition& position) {
  Json keys = make_domain_position(position);
  keys["round"] = position.round;
  keys["eta"] = position.rates.before;
  if (!position.rates.fixed()) keys["next_eta"] = position.rates.after;
  return keys;
}

void StepSummary::add_stability(const Stability& stability) {
  values.push_back(stability.total);
  const auto largest = std::ranges::max_element(stability.coordinates, {}, &Estimate::estimate);
  coordinate = static_cast<std::size_t>(largest - stability.coordinates.begin());
}

void StepSummary::add_claim(const Claim& claim, const ClaimOutcome& outcome) {
  if (outcome.verdict == Verdict::kSkipped) return;
  if (outcome.verdict == Verdict::kViolated && !outcome.draws) violates_bound = true;
  if (!outcome.coordinate && outcome.part.empty()) bounds.emplace(claim.name, outcome.right);
}

void StepSummary::add_monotonicity(const ClaimOutcome& outcome) {
  if (!has_margins) {
    has_margins = true;
    shift = outcome.shift.value_or(std::nan(""));
    delta = outcome.delta.value_or(std::nan(""));
  }
  if (!outcome.witness || !failure_sigma.empty()) return;
  coordinate = outcome.coordinate.value_or(0);
  for (const ExactNumber& value : outcome.witness->sigma)
    failure_sigma.push_back(round_exact_number(value));
}

std::string serialize_summary(const StepSummary& summary) {
  return visit_members(summary, [](const auto&... members) { return pack(members...); });
}

StepSummary deserialize_summary(const std::string& bytes) {
  StepSummary summary;
  visit_members(summary, [&](auto&... members) { unpack(bytes, members...); });
  return summary;
}

}  // namespace ftpl
