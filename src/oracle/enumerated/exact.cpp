#include "oracle/enumerated/exact.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "numeric/error_free.h"
#include "oracle/ties/tied_set.h"

namespace ftpl {
namespace {

ExactReal compute_oracle_score(const Oracle& oracle, PointIndex point,
                               std::span<const ExactReal> sigma) {
  ExactReal score = get_oracle_total(oracle, point);
  if (oracle.get_exact_totals() != nullptr) {
    return compute_exact_score(oracle.domain(), score, point, sigma);
  }
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    const double coordinate = oracle.domain().at(point, k);
    if (coordinate != 0) score = score - sigma[k] * ExactReal(coordinate);
  }
  return score;
}

// Removes the points that lose by more than the error of double-double arithmetic. Under a linear
// loss, every point of a face can be within double rounding of the minimum.
void filter_by_double_double(const Oracle& oracle, std::span<const ExactReal> sigma,
                             std::span<const double> rounded_sigma,
                             std::vector<PointIndex>& points) {
  constexpr std::size_t kMinPointCount = 8;
  const ExactTotals* totals = oracle.get_exact_totals();
  if (points.size() < kMinPointCount || !is_rational(oracle) ||
      (totals != nullptr && totals->get_bound().error != 0) ||
      !std::ranges::all_of(sigma, &ExactReal::is_rational)) {
    return;
  }
  const Domain& domain = oracle.domain();
  const auto get_remainder = [](const ExactReal& exact, double rounded) {
    return to_double(exact.to_rational() - Rational(rounded));
  };
  std::vector<std::pair<double, double>> scores(points.size());
  std::vector<double> sizes(points.size());
  double term_count = 0;
  const auto add_term = [&](std::size_t i, double high, double low) {
    const auto [sum, error] = two_sum(scores[i].first, high);
    scores[i] = {sum, scores[i].second + (error + low)};
    sizes[i] += std::abs(high);
  };
  for (std::size_t i = 0; i < points.size(); ++i) {
    const std::vector<double> terms = oracle.losses().terms(points[i]);
    for (const double term : terms) add_term(i, term, 0);
    term_count = std::max(term_count, static_cast<double>(terms.size() + sigma.size()));
  }
  const bool has_rounded_coordinates = totals != nullptr && get_coordinate_error(domain) != 0;
  // A coordinate's error is relative to the box, and subnormal remainders have an absolute one.
  double size = 0;
  double underflow = 1;
  for (std::size_t k = 0; k < sigma.size(); ++k) {
    const double weight = -rounded_sigma[k];
    const double weight_remainder = -get_remainder(sigma[k], rounded_sigma[k]);
    std::map<double, double> remainders;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double value = domain.at(points[i], k);
      double remainder = 0;
      if (has_rounded_coordinates) {
        const auto [entry, is_new] = remainders.try_emplace(value);
        if (is_new) entry->second = get_remainder(to_exact_coordinate(domain, k, value), value);
        remainder = entry->second;
      }
      const auto [product, error] = two_product(weight, value);
      add_term(i, product, error + weight_remainder * value + weight * remainder);
      size = std::max(size, 0x1p50 * std::abs(weight * remainder));
    }
    underflow += std::abs(weight) + get_magnitude(domain.box()[k]);
  }
  size = static_cast<double>(sigma.size()) * size + std::ranges::max(sizes);
  if (!(size < 1e300)) return;
  const double margin = (term_count + 8) * (term_count + 8) * 0x1p-96 * size + 1e-280 * underflow;
  for (auto& [high, low] : scores) {
    const auto normalized = two_sum(high, low);
    high = normalized.rounded;
    low = normalized.error;
  }
  const auto [best_high, best_low] = std::ranges::min(scores);
  std::size_t kept_count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!((scores[i].first - best_high) + (scores[i].second - best_low) > margin))
      points[kept_count++] = points[i];
  }
  points.resize(kept_count);
}

}  // namespace

ExactReal get_oracle_total(const Oracle& oracle, PointIndex point) {
  const ExactTotals* totals = oracle.get_exact_totals();
  return totals != nullptr ? totals->get_total(point) : sum_exactly(oracle.losses().terms(point));
}

ExactReal get_oracle_coordinate(const Oracle& oracle, PointIndex point, std::size_t k) {
  return oracle.get_exact_totals() != nullptr ? get_exact_coordinate(oracle.domain(), point, k)
                                              : ExactReal(oracle.domain().at(point, k));
}

bool is_rational(const Oracle& oracle) {
  const ExactTotals* totals = oracle.get_exact_totals();
  return totals == nullptr || (totals->get_bound().is_rational &&
                               get_coordinate_bounds(oracle.domain()).back().is_rational);
}

Rational compute_exact_objective(const Oracle& oracle, PointIndex point,
                                 std::span<const Rational> sigma) {
  return compute_oracle_score(oracle, point, std::vector<ExactReal>(sigma.begin(), sigma.end()))
      .to_rational();
}

ExactMinimizers find_exact_minimizers(const Oracle& oracle, std::span<const ExactReal> sigma,
                                      const ExactReal& slack) {
  std::vector<double> rounded_sigma(sigma.size());
  std::ranges::transform(sigma, rounded_sigma.begin(), [](const ExactReal& value) {
    return value.is_rational() ? to_double(value.to_rational()) : value.to_double();
  });
  const auto get_score = [&](PointIndex point) {
    return compute_oracle_score(oracle, point, sigma);
  };
  if (!std::ranges::all_of(rounded_sigma, [](double value) { return std::isfinite(value); })) {
    return select_minimizers(oracle.candidates(), get_score, slack);
  }
  std::vector<PointIndex> points = oracle.contenders(rounded_sigma, slack.enclose().upper);
  if (slack.get_sign() == 0) filter_by_double_double(oracle, sigma, rounded_sigma, points);
  return select_minimizers(points, get_score, slack);
}

std::vector<PointIndex> find_rational_minimizers(const Oracle& oracle,
                                                 std::span<const Rational> sigma,
                                                 const Rational& slack) {
  return find_exact_minimizers(oracle, std::vector<ExactReal>(sigma.begin(), sigma.end()), slack)
      .points;
}

std::vector<PointIndex> resolve_candidates_exactly(const Oracle& oracle,
                                                   std::span<const PointIndex> points,
                                                   std::span<const double> sigma) {
  static const OracleSettings exact;
  return select_tied(oracle, exact, sigma, {}, points);
}

}  // namespace ftpl
