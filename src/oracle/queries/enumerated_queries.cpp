#include <algorithm>
#include <atomic>

#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "model/noise/precision.h"
#include "oracle/queries/query_noise.h"
#include "oracle/ties/tie_history.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

NoiseRegion find_noise_region(const NumericTable& sigmas) {
  std::atomic<bool> has_negative = false;
  parallel_for_chunks(sigmas.rows() * sigmas.columns(), 1 << 14,
                      [&](std::size_t first, std::size_t count) {
                        if (has_negative) return;
                        std::vector<double> values(count);
                        sigmas.copy(first, values);
                        if (std::ranges::any_of(values, [](double value) { return value < 0; }))
                          has_negative = true;
                      });
  return has_negative ? NoiseRegion::kEverywhere : NoiseRegion::kNonnegative;
}

NoiseScaleHint estimate_typical_noise(const NumericTable& sigmas) {
  std::vector<double> sample(std::min<std::size_t>(sigmas.rows() * sigmas.columns(), 1024));
  if (sample.empty()) return {};
  sigmas.copy(0, sample);
  std::ranges::sort(sample);
  const std::size_t quarter = sample.size() / 4;
  return NoiseScaleHint::from_quartiles(
      {sample[quarter], sample[2 * quarter], sample[3 * quarter]});
}

std::shared_ptr<const ExactSums> sum_losses_before(const Problem& problem, std::size_t round) {
  auto sums = std::make_shared<ExactSums>(problem.domain->size());
  if (round > 1) sums->add(*problem.losses, 1, round - 1);
  return sums;
}

bool needs_exact_totals(const Problem& problem, const NumericTable& sigmas) {
  return problem.oracle.precision == Precision::kDouble &&
         (problem.losses->may_round() || sigmas.is_decimal_text() || !problem.oracle.exact() ||
          get_coordinate_error(*problem.domain) != 0 ||
          (problem.noise.eta && problem.noise.eta->uses(0)));
}

class EnumeratedQueries final : public OracleQueries {
 public:
  EnumeratedQueries(const QueryRequest& request, NoiseRegion region)
      : OracleQueries(request),
        problem_(request.problem),
        rule_(problem_.oracle, *problem_.domain),
        sums_(sum_losses_before(problem_, request.round)),
        oracle_(make_oracle(
            problem_.oracle, problem_.domain, sums_, region, estimate_typical_noise(request.sigmas),
            needs_exact_totals(problem_, request.sigmas)
                ? std::make_shared<ExactTotals>(problem_.losses, sums_, request.round - 1)
                : nullptr)),
        history_resolver_(problem_, rule_, request.round, region, request.seed,
                          oracle_->get_exact_totals() != nullptr) {}

  bool has_indices() const override { return true; }

  std::vector<double> get_point(std::int64_t choice) const override {
    return get_point_coordinates(*problem_.domain, choice);
  }

 private:
  std::size_t get_block_size() const override {
    return std::max<std::size_t>(history_resolver_.min_batch_size(),
                                 problem_.oracle.exact() ? 4096 : 100);
  }

  void solve_block(std::size_t first, std::size_t count) override {
    const std::vector<double> values = read_rows(first, count);
    const TiedSets sets = solve_tied_sets(values);
    const auto earlier = TieHistoryResolver::make_tied_set_finder(
        problem_, values,
        [this](std::size_t round) { return compute_relative_rate(get_request(), round); },
        [&](std::size_t round) { return make_query_noise(get_request(), round, values); });
    double work = 0;
    const std::vector<PointIndex> played =
        history_resolver_.plays(sets, *sums_, first, earlier, work);
    for (std::size_t i = 0; i < count; ++i) record_choice(first + i, played[i], sets[i].size() > 1);
  }

  QueryMinimizers find_tied_minimizers(std::size_t row) const override {
    const std::vector<PointIndex> points = solve_tied_sets(read_rows(row, 1)).points;
    return {{points.size()}, std::vector<std::uint64_t>(points.begin(), points.end())};
  }

  TiedSets solve_tied_sets(std::span<const double> values) const {
    const ExactNoise noise = make_query_noise(get_request(), get_request().round, values);
    const Precision precision = problem_.noise.precision;
    if (precision == Precision::kDouble)
      return find_tied_sets(*oracle_, problem_.oracle, values, noise);
    return find_tied_sets(*oracle_, problem_.oracle, scale_noise(values, 1, precision), noise);
  }

  const Problem& problem_;
  TieRule rule_;
  std::shared_ptr<const ExactSums> sums_;
  std::shared_ptr<const Oracle> oracle_;
  TieHistoryResolver history_resolver_;
};

}  // namespace

std::unique_ptr<OracleQueries> make_enumerated_queries(const QueryRequest& request) {
  return std::make_unique<EnumeratedQueries>(request, find_noise_region(request.sigmas));
}

}  // namespace ftpl
