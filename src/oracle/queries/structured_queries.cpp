#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>

#include "model/noise/precision.h"
#include "oracle/queries/query_noise.h"
#include "oracle/structured_ties/point_indices.h"
#include "oracle/structured_ties/structured_tie_history.h"

namespace ftpl {
namespace {

// The pair (d - k, level) of each nonzero level. These compare as the points do.
using SparsePoint = std::u32string;

SparsePoint compress_point(std::span<const Level> levels) {
  SparsePoint point;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    if (levels[k] != 0) point += {static_cast<char32_t>(levels.size() - k), char32_t{levels[k]}};
  }
  return point;
}

class StructuredQueries final : public OracleQueries {
 public:
  explicit StructuredQueries(const QueryRequest& request)
      : OracleQueries(request),
        structure_(request.problem.structure),
        domain_(*structure_->domain),
        rule_(TieRuleSpec(request.problem), domain_),
        oracle_(structure_, structure_->losses->get_cumulative_loss(request.round, nullptr)),
        history_(structure_, rule_, request.round, request.seed),
        has_indices_(has_point_indices(*structure_)) {}

  bool has_indices() const override { return has_indices_; }

  std::vector<double> get_point(std::int64_t choice) const override {
    const SparsePoint& point = *points_.at(choice);
    Solution levels(domain_.dimension());
    for (std::size_t i = 0; i < point.size(); i += 2)
      levels[levels.size() - point[i]] = point[i + 1];
    return domain_.get_point(levels);
  }

 private:
  std::size_t get_block_size() const override { return get_tie_chunk_size(*structure_); }

  void solve_block(std::size_t first, std::size_t count) override {
    const std::size_t round = get_request().round;
    const std::vector<double> values = read_rows(first, count);
    const StructuredTiedSets sets = solve_tied_sets(oracle_, round, values);
    const auto find_earlier = [&](const StructuredOracle& oracle, std::size_t earlier,
                                  std::span<const std::size_t> rows) {
      return solve_tied_sets(oracle, earlier, gather_rows(values, domain_.dimension(), rows));
    };
    double work = 0;
    const auto played = history_.play(sets, first, find_earlier, work);
    if (!played) rule_.refuse(played.error(), round);
    std::vector<SparsePoint> points(count);
    for (std::size_t i = 0; i < count; ++i) points[i] = compress_point((*played)[i]);
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < count; ++i) {
      const auto [entry, is_new] = choices_by_point_.try_emplace(std::move(points[i]));
      if (is_new) {
        entry->second =
            static_cast<std::int64_t>(domain_.find_index((*played)[i]).value_or(points_.size()));
        points_[entry->second] = &entry->first;
      }
      record_choice(first + i, entry->second, sets.ties[i] != nullptr);
    }
  }

  QueryMinimizers find_tied_minimizers(std::size_t row) const override {
    const std::shared_ptr<const SolutionSet> tied =
        solve_tied_sets(oracle_, get_request().round, read_rows(row, 1)).get_minimizers(0);
    return {tied->count_solutions(), list_point_indices(domain_, *tied)};
  }

  bool precedes(std::int64_t a, std::int64_t b) const override {
    if (domain_.has_descending_indices()) std::swap(a, b);
    return *points_.at(a) < *points_.at(b);
  }

  // `values` holds sigmas of the request's round.
  StructuredTiedSets solve_tied_sets(const StructuredOracle& oracle, std::size_t round,
                                     std::span<const double> values) const {
    const Problem& problem = get_request().problem;
    return find_tied_sets(
        oracle, problem.oracle,
        scale_noise(values, compute_relative_rate(get_request(), round), problem.noise.precision),
        make_query_noise(get_request(), round, values), CostSource::kAsTyped);
  }

  std::shared_ptr<const StructuredProblem> structure_;
  const StructuredDomain& domain_;
  StructuredTieRule rule_;
  StructuredOracle oracle_;
  StructuredTieHistory history_;
  bool has_indices_;
  std::mutex mutex_;  // guards the two maps while rows are solved
  std::unordered_map<SparsePoint, std::int64_t> choices_by_point_;
  std::unordered_map<std::int64_t, const SparsePoint*> points_;
};

}  // namespace

std::unique_ptr<OracleQueries> make_structured_queries(const QueryRequest& request) {
  return std::make_unique<StructuredQueries>(request);
}

}  // namespace ftpl
