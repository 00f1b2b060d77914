#include "learning/default_eta.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <set>
#include <vector>

#include "base/limits.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Relative differences below this are treated as rounding errors, which vary with the scale.
constexpr double kScaleTolerance = 1e-9;

// `value` as a positive multiple of 1 / denominator, if it is within `error` of one.
std::optional<std::string> format_fraction(long double value, double denominator, double error) {
  const long double numerator = std::round(value * denominator);
  if (!(numerator >= 1 && numerator < 0x1p53)) return std::nullopt;
  if (std::abs(value - numerator / denominator) > error + 1e-12 * value) return std::nullopt;
  const auto integer_numerator = static_cast<std::uint64_t>(numerator);
  const auto integer_denominator = static_cast<std::uint64_t>(denominator);
  const std::uint64_t divisor = std::gcd(integer_numerator, integer_denominator);
  return divisor == integer_denominator
             ? fmt::format("{}", integer_numerator / divisor)
             : fmt::format("({} / {})", integer_numerator / divisor, integer_denominator / divisor);
}

// max - min of get_value(point) over `points`.
long double compute_subset_range(std::span<const PointIndex> points, const auto& get_value) {
  const auto [low, high] = std::ranges::minmax(points, {}, get_value);
  return static_cast<long double>(get_value(high)) - get_value(low);
}

long double extrapolate_listed_range(const Domain& domain, std::span<const PointIndex> points,
                                     long double range) {
  long double diameter = 0;
  for (std::size_t k = 0; k < domain.dimension(); ++k) {
    const auto get_coordinate = [&](PointIndex point) { return domain.at(point, k); };
    diameter = std::max(diameter, compute_subset_range(points, get_coordinate));
  }
  return extrapolate_range(compute_box_diameter(domain.box()), diameter, range);
}

// The first index whose total is within `tolerance` of the smallest total above `threshold`, or
// totals.size() if no total exceeds `threshold`.
PointIndex find_min_total(std::span<const double> totals, double tolerance,
                          double threshold = -HUGE_VAL) {
  double min_total = HUGE_VAL;
  for (const double total : totals) {
    if (total > threshold) min_total = std::min(min_total, total);
  }
  const auto is_minimal = [&](double total) {
    return total > threshold && total <= min_total + tolerance;
  };
  return static_cast<PointIndex>(std::ranges::find_if(totals, is_minimal) - totals.begin());
}

// Calls visit(row) for every `stride`-th round.
void visit_rounds(const Adversary& adversary, std::size_t stride, const auto& visit) {
  Phase phase("choosing eta");
  AlignedDoubles scratch;
  for (std::size_t round = 1; round <= adversary.rounds(); round += stride) {
    phase.set_progress(round - 1, adversary.rounds());
    Cancellation::check();
    visit(adversary.rows().row(adversary.key(round, 0), scratch));
  }
}

// The root mean square range, in every `stride`-th round, over the best point, the second best,
// and the points that beat the best in some round. 0 if that excludes no point.
long double compute_undominated_range(const Domain& domain, const Adversary& adversary,
                                      std::size_t stride) {
  std::vector<double> totals(domain.size());
  visit_rounds(adversary, stride, [&](const LossRow& row) {
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += row.values[i];
  });
  if (!std::ranges::all_of(totals, [](double total) { return std::isfinite(total); })) return 0;
  const double tolerance = kScaleTolerance * std::abs(std::ranges::min(totals));
  const PointIndex best = find_min_total(totals, tolerance);
  const PointIndex second = find_min_total(totals, tolerance, totals[best] + tolerance);
  std::vector<char> beats_best(domain.size());
  visit_rounds(adversary, stride, [&](const LossRow& row) {
    const double threshold = row.values[best] - kScaleTolerance * std::abs(row.values[best]);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (row.values[i] < threshold) beats_best[i] = 1;
    }
  });
  std::vector<PointIndex> points;
  for (PointIndex point = 0; point < domain.size(); ++point) {
    if (beats_best[point] != 0 || point == best) points.push_back(point);
  }
  if (points.size() == 1 && second < domain.size()) points.push_back(second);
  if (points.size() == domain.size()) return 0;
  long double square_sum = 0;
  long double round_count = 0;
  visit_rounds(adversary, stride, [&](const LossRow& row) {
    const long double range =
        compute_subset_range(points, [&](PointIndex point) { return row.values[point]; });
    square_sum += range * range;
    ++round_count;
  });
  return extrapolate_listed_range(domain, points, std::sqrt(square_sum / round_count));
}

struct PilotPlayer {
  std::vector<double> totals;
  double tolerance = 0;          // of a comparison of totals
  std::set<PointIndex> support;  // the plays of the second half
};

// Fictitious play in which round t has weight t^3, so that the arbitrary first plays have a
// negligible effect even if their payoffs are large.
std::array<PilotPlayer, 2> run_pilot_play(const std::array<LossRows, 2>& rows,
                                          std::size_t round_count) {
  std::array<PilotPlayer, 2> players;
  for (std::size_t side = 0; side < 2; ++side) players[side].totals.resize(rows[side].points());
  Phase phase("choosing eta");
  AlignedDoubles scratch;
  std::array<PointIndex, 2> plays{};
  for (std::size_t round = 1; round <= round_count; ++round) {
    phase.set_progress(round - 1, round_count);
    Cancellation::check();
    // The weights sum to at most 1, so the totals do not overflow.
    const auto count = static_cast<double>(round_count);
    const double weight = std::pow(static_cast<double>(round) / count, 3) / count;
    const std::array previous = plays;
    for (std::size_t side = 0; side < 2; ++side) {
      PilotPlayer& player = players[side];
      const LossRow row = rows[side].row(previous[1 - side], scratch);
      for (std::size_t i = 0; i < player.totals.size(); ++i) {
        player.totals[i] += weight * row.values[i];
      }
      player.tolerance += 1e-11 * weight * row.magnitude;
      plays[side] = find_min_total(player.totals, player.tolerance);
      if (2 * round > round_count) player.support.insert(plays[side]);
    }
  }
  return players;
}

}  // namespace

long double compute_box_diameter(std::span<const Interval> box) {
  long double diameter = 0;
  for (const Interval side : box)
    diameter = std::max(diameter, static_cast<long double>(side.upper) - side.lower);
  return diameter;
}

long double extrapolate_range(long double domain_diameter, long double subset_diameter,
                              long double range) {
  if (subset_diameter == 0) return 0;
  return range * std::ceil(domain_diameter / subset_diameter * (1 - kScaleTolerance));
}

// The threshold is irrational, so that no ratio of rational losses equals it.
bool is_much_smaller_range(long double range, long double full_range) {
  return range > 0 && std::numbers::e * range < full_range;
}

std::size_t get_range_sample_stride(std::size_t round_count) { return (round_count / 64) | 1U; }

std::string format_default_eta(const DomainScale& domain, std::size_t round_count, int factor,
                               long double loss_range, const RoundingBound& loss_bound) {
  const long double diameter = domain.diameter;
  const long double root = std::sqrt(static_cast<long double>(round_count));
  // With one point or constant losses, every eta has regret 0.
  const long double ratio = diameter > 0 && loss_range > 0 ? factor * diameter / loss_range : 1;
  const long double clamp_estimate = std::clamp<long double>(ratio, 2 * kMinRate * root, kMaxRate);
  // Twelve digits drop the rounding error of a range such as 0.3 - 0.1.
  std::string rounded = fmt::format("{:.12g} / sqrt(T)", static_cast<double>(clamp_estimate));
  if (clamp_estimate != ratio || diameter == 0 || loss_bound.denominator == 0) return rounded;

  const RoundingBound& bound = domain.coordinates;
  const std::string numerator =
      format_fraction(factor * diameter, bound.denominator, 2 * factor * bound.error)
          .value_or(fmt::format("{:.12g}", factor * diameter));
  const double error = 2 * loss_bound.error;
  if (const auto range = format_fraction(loss_range, loss_bound.denominator, error)) {
    return fmt::format("{} / ({} * sqrt(T))", numerator, *range);
  }
  // (R sqrt(T) denominator)^2 is an integer, so eta is irrational unless this is a fraction.
  const auto norm =
      format_fraction(loss_range * root, loss_bound.denominator, error * static_cast<double>(root));
  return norm ? fmt::format("{} / {}", numerator, *norm) : rounded;
}

long double compute_regret_range(const Domain& domain, const Adversary& adversary,
                                 long double full_range) {
  if (adversary.response_count() > 1 || domain.size() < 3) return full_range;
  // Testing a sample of the rounds first avoids three full passes over the losses for most
  // problems.
  const std::size_t stride = get_range_sample_stride(adversary.rounds());
  long double range = compute_undominated_range(domain, adversary, stride);
  if (stride > 1 && is_much_smaller_range(range, full_range))
    range = compute_undominated_range(domain, adversary, 1);
  return is_much_smaller_range(range, full_range) ? range : full_range;
}

std::array<long double, 2> compute_game_ranges(const std::array<const Domain*, 2>& domains,
                                               const std::array<LossRows, 2>& rows,
                                               std::size_t round_count,
                                               std::array<long double, 2> full_ranges) {
  constexpr std::size_t kMaxPilotRounds = 1000;
  const std::array pilot = run_pilot_play(rows, std::min(round_count, kMaxPilotRounds));
  long double mixed_range = 0;        // maximum over players with a mixed strategy
  long double pure_range = HUGE_VAL;  // minimum over players with a pure strategy
  AlignedDoubles scratch;
  Phase phase("choosing eta");
  for (std::size_t side = 0; side < 2; ++side) {
    const PilotPlayer& player = pilot[side];
    std::vector<PointIndex> points(player.support.begin(), player.support.end());
    const bool is_pure = points.size() == 1;
    if (is_pure) {
      const double threshold = player.totals[points[0]] + player.tolerance;
      points.push_back(find_min_total(player.totals, player.tolerance, threshold));
      if (points.back() == player.totals.size()) continue;
    }
    long double range = 0;
    std::size_t row_count = 0;
    for (const PointIndex key : pilot[1 - side].support) {
      phase.set_progress(row_count++, pilot[1 - side].support.size());
      Cancellation::check();
      const double* values = rows[side].row(key, scratch).values;
      range = std::max(
          range, compute_subset_range(points, [&](PointIndex point) { return values[point]; }));
    }
    range = extrapolate_listed_range(*domains[side], points, range);
    if (!is_pure) mixed_range = std::max(mixed_range, range);
    if (is_pure && range > 0) pure_range = std::min(pure_range, range);
  }
  for (long double& range : full_ranges) {
    range = std::min(range, mixed_range > 0 ? mixed_range : pure_range);
  }
  return full_ranges;
}

}  // namespace ftpl
