#include "stability/conditional/move_ratio.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "combinatorial/axis_steps.h"
#include "model/constants/constants.h"
#include "oracle/structured/structured_oracle.h"
#include "stability/displacements.h"
#include "stability/round_context.h"

namespace ftpl {
namespace {

// Covers the rounding of a norm, of a ratio and of its product with an l1 estimate.
constexpr double kRatioRoundingFactor = 1 + 1e-9;

// G, or infinity where the search for it could cost more than it saves.
double bound_loss_slope(const RoundOracle& oracle) {
  if (const StructuredRound* round = oracle.as_structured()) {
    const std::vector<double> steps = round_axis_steps(*round->problem->domain);
    return round->problem->solver->bound_slope(round->loss->get_rounded(), steps).upper;
  }
  constexpr std::size_t kMaxPrunedDimension = 4;
  constexpr std::size_t kMaxScannedSize = 1000;
  const Round& round = oracle.get_enumerated().round;
  const Domain& domain = *round.domain;
  const bool is_cheap = !domain.axes().empty() || domain.dimension() <= kMaxPrunedDimension ||
                        domain.size() <= kMaxScannedSize;
  return is_cheap ? lipschitz(domain, round.loss, Norm::kL1).constant.upper : HUGE_VAL;
}

}  // namespace

MoveRatio::MoveRatio(Measure measure, MoveTransform transform, Interval moves, double max_slope)
    : measure_(measure), transform_(std::move(transform)), moves_(moves), max_slope_(max_slope) {
  if (!transform_) return;
  if (measure_ == Measure::kSwitch) {
    if (moves_.upper > 0) bins_.push_back({{1, 1}, transform_.enclose({1, 1})});
    return;
  }
  add_bins(moves_.lower);
  add_bins(moves_.upper);
}

// The bins shrink geometrically from `extreme_move` to 0.
void MoveRatio::add_bins(double extreme_move) {
  constexpr int kBinCount = 80;
  constexpr double kBinRatio = 0.8;
  double outer = extreme_move;
  for (int bin = 1; outer != 0; ++bin) {
    const double inner = bin < kBinCount ? kBinRatio * outer : 0;
    bins_.push_back({{std::abs(inner), std::abs(outer)},
                     transform_.enclose({std::min(inner, outer), std::max(inner, outer)})});
    outer = inner;
  }
}

Interval MoveRatio::enclose_values() const {
  Interval values = transform_ ? Interval{} : moves_;
  for (const MoveBin& bin : bins_) values = get_hull(values, bin.values);
  return values;
}

Interval MoveRatio::enclose_ratios(double max_move, double min_length) const {
  const auto divide = [](double value, double length) {
    return value == 0 ? 0 : kRatioRoundingFactor * value / length;
  };
  if (!transform_) {
    const auto bound_side = [&](double extreme_move) {
      return std::min(kRatioRoundingFactor * max_slope_,
                      divide(std::min(extreme_move, max_move), min_length));
    };
    return {-bound_side(-moves_.lower), bound_side(moves_.upper)};
  }
  Interval ratios;
  for (const MoveBin& bin : bins_) {
    if (bin.magnitudes.lower > max_move) continue;
    const double length = std::max(min_length, bin.magnitudes.lower / max_slope_);
    ratios = get_hull(ratios, {divide(bin.values.lower, length), divide(bin.values.upper, length)});
  }
  return ratios;
}

double MoveRatio::clamp_move(double move, double length) const {
  const double limit = measure_ == Measure::kLoss ? max_slope_ * length * (1 + 0x1p-40) : HUGE_VAL;
  return std::clamp(move, std::max(moves_.lower, -limit), std::min(moves_.upper, limit));
}

void MoveRatio::apply_transform(std::span<double> moves) const {
  if (transform_ && !moves.empty()) transform_.apply(moves);
}

std::shared_ptr<const MoveRatio> make_move_ratio(RoundContext& context) {
  const Measure measure = context.options.measure;
  if (measure == Measure::kL1 && !context.options.transform) return nullptr;
  Interval moves = get_displacement_ranges(context.get_solver(), measure)[0];
  double max_slope = measure == Measure::kSwitch ? HUGE_VAL : 1;
  if (measure == Measure::kLoss) {
    max_slope = bound_loss_slope(context.oracle);
    // The optimality conditions of the two leaders add up to l_t(w_t) >= l_t(w_(t+1)).
    if (context.rates.fixed()) moves.lower = 0;
  }
  return std::make_shared<const MoveRatio>(measure, context.options.transform, moves, max_slope);
}

}  // namespace ftpl
