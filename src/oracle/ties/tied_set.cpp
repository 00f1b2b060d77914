#include "oracle/ties/tied_set.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>
#include <optional>
#include <utility>

#include "model/losses/exact_totals.h"
#include "model/noise/joint_noise.h"
#include "model/noise/precision.h"
#include "oracle/enumerated/score_filter.h"
#include "oracle/ties/exact_tie_resolver.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

ExactTieResolver& get_thread_resolver() {
  thread_local ExactTieResolver resolver;
  return resolver;
}

ExactScores make_exact_scores(const ExactTotals& totals, const ExactNoise& noise) {
  return {totals.get_bound(), [&totals](PointIndex point) { return totals.get_total(point); },
          &noise};
}

std::span<const PointIndex> get_candidates(const Oracle& oracle, const CandidateLists& lists,
                                           std::size_t row) {
  return lists.of(row).empty() ? oracle.candidates() : lists.of(row);
}

// Per row of `sigmas`, the tolerance plus a guess at the effect of rounding the scores to float32.
// Narrower formats round so much that a guess would keep too many points.
std::vector<double> guess_search_slacks(const Oracle& oracle, const OracleSettings& settings,
                                        std::span<const double> sigmas) {
  constexpr std::size_t kProbeCount = 16;
  const std::size_t d = oracle.domain().dimension();
  std::vector<double> slacks(sigmas.size() / d);
  if (settings.precision != Precision::kDouble && settings.precision != Precision::kFloat32)
    return slacks;
  const std::span<const double> losses = oracle.losses().rounded();
  double loss_magnitude = 0;
  for (std::size_t probe = 0; probe < kProbeCount; ++probe)
    loss_magnitude =
        std::max(loss_magnitude, std::abs(losses[probe * losses.size() / kProbeCount]));
  for (std::size_t row = 0; row < slacks.size(); ++row) {
    const std::span<const double> sigma = sigmas.subspan(row * d, d);
    slacks[row] = ScoreEvaluator(oracle.domain(), oracle.losses(), settings, sigma)
                      .enclose_tolerance()
                      .upper *
                  (oracle.get_exact_totals() != nullptr ? 1 + 4 * kSigmaError : 1);
    if (settings.precision == Precision::kDouble) continue;
    double size = 4 * loss_magnitude + slacks[row];
    for (std::size_t k = 0; k < d; ++k)
      size += std::abs(sigma[k]) * get_magnitude(oracle.domain().box()[k]);
    slacks[row] += 0x1p-22 * size;
  }
  return slacks;
}

// Per row of `sigmas`, a superset of the tied set.
CandidateLists search_tied_candidates(const Oracle& oracle, const OracleSettings& settings,
                                      std::span<const double> sigmas) {
  if (settings.exact()) return oracle.search(sigmas, {});
  std::vector<double> slacks = guess_search_slacks(oracle, settings, sigmas);
  CandidateLists lists = oracle.search(sigmas, {.per_query = slacks});
  if (settings.precision == Precision::kDouble) return lists;
  // The minimum, which the lists contain, bounds how far a tied point's unrounded score exceeds it.
  const std::size_t d = oracle.domain().dimension();
  bool is_sufficient = true;
  for (std::size_t row = 0; row < slacks.size(); ++row) {
    const ScoreEvaluator scores(oracle.domain(), oracle.losses(), settings,
                                sigmas.subspan(row * d, d));
    ScoreFilter filter;
    for (const PointIndex point : get_candidates(oracle, lists, row))
      filter.add(scores.enclose_unrounded(point));
    const Interval minimum = filter.minimum();
    const Interval limit = Interval::point(round_to_precision(settings.precision, minimum.upper)) +
                           scores.enclose_tolerance();
    const double required_slack =
        (Interval::point(bound_rounding_preimage(settings.precision, limit.upper)) - minimum).upper;
    is_sufficient &= required_slack <= std::exchange(slacks[row], required_slack);
  }
  lists.work += static_cast<double>(slacks.size() * (50 + 2 * d));
  if (is_sufficient) return lists;
  CandidateLists wider_lists = oracle.search(sigmas, {.per_query = slacks});
  wider_lists.work += lists.work;
  return wider_lists;
}

void append_tied_sets(const Oracle& oracle, const OracleSettings& settings,
                      std::span<const double> sigmas, const ExactNoise& noise, TiedSets& sets) {
  const std::size_t d = oracle.domain().dimension();
  const CandidateLists lists = search_tied_candidates(oracle, settings, sigmas);
  sets.work += lists.work;
  std::optional<ExactScores> exact;
  if (const ExactTotals* totals = oracle.get_exact_totals())
    exact = make_exact_scores(*totals, noise);
  ExactTieResolver& resolver = get_thread_resolver();
  const SubsetFamily* sparse_points = find_sparse_points(oracle.domain());
  const std::size_t term_count = sparse_points != nullptr ? sparse_points->set_size() : d;
  // The exact comparisons need a common denominator of sigma, so unused coordinates are set to 0.
  std::vector<double> sparse_sigma(sparse_points != nullptr && exact && settings.beta == 0 ? d : 0);
  std::vector<PointIndex> points;
  for (std::size_t row = 0; row < lists.ends.size(); ++row) {
    const std::span<const PointIndex> candidates = get_candidates(oracle, lists, row);
    if (candidates.size() == 1) {
      sets.points.push_back(candidates[0]);
      sets.starts.push_back(sets.points.size());
      continue;
    }
    Cancellation::check();
    points.assign_range(candidates);
    boost::sort::spreadsort::integer_sort(points.begin(), points.end());
    std::span<const double> sigma = sigmas.subspan(row * d, d);
    if (!sparse_sigma.empty()) {
      std::ranges::fill(sparse_sigma, 0.0);
      for (const PointIndex point : points) {
        for (const std::size_t k : sparse_points->members(point)) sparse_sigma[k] = sigma[k];
      }
      sigma = sparse_sigma;
    }
    sets.append(resolver.resolve(ScoreEvaluator(oracle.domain(), oracle.losses(), settings, sigma,
                                                exact ? &*exact : nullptr),
                                 points));
    sets.work += static_cast<double>(100 + d + points.size() * (25 + 2 * term_count));
  }
}

// Subtracts a large constant from all losses. It changes no minimizer, but would dominate the error
// margins of the floating-point searches and force exact arithmetic.
std::shared_ptr<const ExactSums> subtract_common_offset(std::shared_ptr<const ExactSums> losses) {
  constexpr double kMaxOffsetRatio = 1024;
  const auto [minimum, maximum] = std::ranges::minmax(losses->rounded());
  if (std::abs(minimum) <= kMaxOffsetRatio * (maximum - minimum)) return losses;
  auto shifted = std::make_shared<ExactSums>(*losses);
  shifted->add(std::vector(losses->rounded().size(), -minimum));
  return shifted;
}

}  // namespace

std::vector<PointIndex> find_tied_among(const Domain& domain, const ExactSums& losses,
                                        const OracleSettings& settings,
                                        std::span<const double> sigma,
                                        std::span<const PointIndex> points,
                                        const ExactScores* exact) {
  if (points.size() == 1) return {points[0]};
  return {std::from_range, get_thread_resolver().resolve(
                               ScoreEvaluator(domain, losses, settings, sigma, exact), points)};
}

std::vector<PointIndex> select_tied(const Oracle& oracle, const OracleSettings& settings,
                                    std::span<const double> sigma, const ExactNoise& noise,
                                    std::span<const PointIndex> points) {
  const ExactTotals* totals = oracle.get_exact_totals();
  if (totals == nullptr)
    return find_tied_among(oracle.domain(), oracle.losses(), settings, sigma, points);
  const ExactScores exact = make_exact_scores(*totals, noise);
  return find_tied_among(oracle.domain(), oracle.losses(), settings, sigma, points, &exact);
}

NoiseRegion get_noise_region(const JointNoise& noise) {
  return noise.get_base().support().lower >= 0 ? NoiseRegion::kNonnegative
                                               : NoiseRegion::kEverywhere;
}

std::shared_ptr<const Oracle> make_oracle(const OracleSettings& settings,
                                          std::shared_ptr<const Domain> domain,
                                          std::shared_ptr<const ExactSums> losses,
                                          NoiseRegion region, NoiseScaleHint noise,
                                          std::shared_ptr<const ExactTotals> exact_totals) {
  if (settings.precision != Precision::kDouble) {
    std::vector<double> values(domain->size());
    for (PointIndex point = 0; point < values.size(); ++point) {
      values[point] = get_rounded_loss(*losses, point, settings.precision);
    }
    auto rounded = std::make_shared<ExactSums>(values.size());
    rounded->add(values);
    losses = std::move(rounded);
  } else {
    losses = subtract_common_offset(std::move(losses));
  }
  return std::make_shared<Oracle>(std::move(domain), std::move(losses), region, !settings.exact(),
                                  noise, std::move(exact_totals));
}

std::vector<PointIndex> find_tied_set(const Oracle& oracle, const OracleSettings& settings,
                                      std::span<const double> sigma, const ExactNoise& noise) {
  return find_tied_sets(oracle, settings, sigma, noise).points;
}

void TiedSets::append(std::span<const PointIndex> set) {
  points.append_range(set);
  starts.push_back(points.size());
}

TiedSets find_tied_sets(const Oracle& oracle, const OracleSettings& settings,
                        std::span<const double> sigmas, const ExactNoise& noise) {
  // Every point may tie in every row, so this bounds the memory and the time of one search.
  constexpr std::size_t kMaxSearchedPoints = 1U << 24U;
  const std::size_t chunk_size =
      settings.exact() ? sigmas.size()
                       : oracle.domain().dimension() *
                             std::max<std::size_t>(kMaxSearchedPoints / oracle.domain().size(), 1);
  TiedSets sets;
  for (std::size_t done = 0; done < sigmas.size(); done += chunk_size) {
    append_tied_sets(oracle, settings,
                     sigmas.subspan(done, std::min(chunk_size, sigmas.size() - done)), noise, sets);
  }
  return sets;
}

}  // namespace ftpl
