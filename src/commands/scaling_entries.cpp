#include "commands/scaling_entries.h"

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "claims/scaling.h"
#include "results/entries.h"

namespace ftpl {
namespace {

using Curve = std::map<double, Estimate>;

// The steps that differ only in one variable.
struct CurveSet {
  const StepSummary* first_step = nullptr;
  Curve values;
  std::map<std::string, Curve> bounds;
};

std::map<std::array<std::size_t, 4>, CurveSet> collect_curves(std::span<const StepSummary> steps,
                                                              ScalingVariable variable) {
  std::map<std::array<std::size_t, 4>, CurveSet> curve_sets;
  for (const StepSummary& step : steps) {
    if (step.values.empty()) continue;
    SweepPosition fixed = step.position;
    double x = fixed.rates.before;
    if (variable == ScalingVariable::kEta) {
      fixed.rate_index = 0;
    } else {
      std::size_t& varied = variable == ScalingVariable::kDimension ? fixed.dimension : fixed.round;
      x = static_cast<double>(std::exchange(varied, 0));
    }
    CurveSet& curves = curve_sets[{fixed.dimension, fixed.size, fixed.round, fixed.rate_index}];
    if (curves.first_step == nullptr) curves.first_step = &step;
    curves.values.emplace(x, step.values.front());
    for (const auto& [name, value] : step.bounds) curves.bounds[name].emplace(x, value);
  }
  return curve_sets;
}

PowerLawRange select_fitted_range(const Curve& curve, ScalingVariable variable) {
  if (variable == ScalingVariable::kEta) return select_power_law_range(curve);
  if (variable == ScalingVariable::kDimension) return select_power_law_tail(curve);
  PowerLawRange range;
  for (const auto& [x, value] : curve) range.x.push_back(x);
  return range;
}

// Empty if `curve` lacks one of `xs`.
std::optional<Estimate> fit_curve(const Curve& curve, const std::vector<double>& xs) {
  std::vector<Estimate> values;
  for (const double x : xs) {
    if (!curve.contains(x)) return std::nullopt;
    values.push_back(curve.at(x));
  }
  return fit_exponent(xs, values);
}

Json fit_bounds(const CurveSet& curves, const std::vector<double>& xs, ScalingVariable variable,
                std::span<const Claim> claims) {
  Json exponents = Json::array();
  for (const Claim& claim : claims) {
    const auto curve = curves.bounds.find(claim.name);
    if (curve == curves.bounds.end()) continue;
    // A claim may apply only from some dimension on.
    std::vector<double> claim_xs = xs;
    if (variable == ScalingVariable::kDimension)
      std::erase_if(claim_xs, [&](double x) { return x < curve->second.begin()->first; });
    if (const auto exponent = fit_curve(curve->second, claim_xs))
      exponents.push_back(make_bound_exponent_entry(claim, exponent->estimate));
  }
  return exponents;
}

void add_fitted_range(Json& entry, const Curve& curve, const PowerLawRange& range,
                      ScalingVariable variable) {
  entry["fitted"] = Json::array();
  entry["excluded"] = Json::array();
  for (const auto& [x, value] : curve) {
    entry[std::ranges::binary_search(range.x, x) ? "fitted" : "excluded"].push_back(
        variable == ScalingVariable::kEta ? Json(x) : Json(static_cast<std::size_t>(x)));
  }
  entry["power_law"] = range.is_power_law;
}

}  // namespace

void add_scaling(Json& result, std::span<const StepSummary> steps, std::string_view quantity,
                 ScalingVariable variable, std::span<const Claim> claims) {
  constexpr std::array kVariableNames = {"eta", "d", "T"};
  if (!result.contains("scaling")) result["scaling"] = Json::array();
  for (const auto& [key, curves] : collect_curves(steps, variable)) {
    const PowerLawRange range = select_fitted_range(curves.values, variable);
    const auto exponent = fit_curve(curves.values, range.x);
    if (!exponent) continue;
    const auto& [dimension, size, round, rate_index] = key;
    Json entry = make_domain_position({dimension, size});
    if (round != 0) entry["round"] = round;
    if (variable != ScalingVariable::kEta && !curves.first_step->rate_label.empty())
      entry["eta_formula"] = curves.first_step->rate_label;
    entry["quantity"] = quantity;
    entry["variable"] = kVariableNames.at(static_cast<std::size_t>(variable));
    entry["exponent"] = *exponent;
    if (variable != ScalingVariable::kHorizon)
      add_fitted_range(entry, curves.values, range, variable);
    entry["bounds"] = fit_bounds(curves, range.x, variable, claims);
    result["scaling"].push_back(std::move(entry));
  }
}

Json make_bound_exponent_entry(const Claim& claim, double exponent) {
  Json entry = {{"name", claim.name}, {"exponent", exponent}};
  if (claim.origin == Origin::kUnpublished) entry["source"] = claim.source;
  add_replacements(entry, claim);
  return entry;
}

}  // namespace ftpl
