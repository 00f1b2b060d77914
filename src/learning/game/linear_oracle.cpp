#include "learning/game/linear_oracle.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/domain/exact_coordinates.h"
#include "numeric/simd/array_loops.h"
#include "oracle/structured/domain_bounds.h"
#include "oracle/structured/structured_oracle.h"
#include "oracle/ties/exact_scores.h"

namespace ftpl {
namespace {

class ListedLinearOracle final : public LinearOracle {
 public:
  explicit ListedLinearOracle(const Domain& domain) : LinearOracle(domain.box()), domain_(domain) {}

  std::size_t get_play_size() const override { return 1; }
  void read_point(std::span<const Level> play, std::span<double> point) const override {
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = domain_.at(play[0], k);
  }
  std::optional<std::uint64_t> find_index(std::span<const Level> play) const override {
    return play[0];
  }
  double predict_query_work() const override {
    return 40 + static_cast<double>(domain_.size() * (dimension() + 8)) / 4;
  }

  void maximize(std::span<const double> weights, double error, std::span<Level> plays,
                std::span<std::uint8_t> is_unique) const override {
    for (std::size_t row = 0; row < plays.size(); ++row) {
      const std::vector<PointIndex> candidates =
          list_candidates(weights.subspan(row * dimension(), dimension()), error, plays[row]);
      is_unique[row] = candidates.size() == 1 ? 1 : 0;
    }
  }
  double bound_suboptimality(double max_weight) const override {
    return 2 * get_evaluation_error() * bound_magnitude(std::vector(dimension(), max_weight));
  }

  Solution maximize_exactly(std::span<const ExactReal> weights, const Strategy& strategy,
                            std::size_t round, std::uint64_t draw,
                            std::span<const Level> previous) const override {
    std::vector<double> rounded;
    std::vector<double> errors;
    for (const ExactReal& weight : weights) {
      rounded.push_back(weight.to_double());
      errors.push_back(weight.enclose().width());
    }
    PointIndex leader = 0;
    const ExactMinimizers tied = select_minimizers(
        list_candidates(rounded, 2 * bound_magnitude(errors), leader),
        [&](PointIndex point) { return compute_exact_score(domain_, {}, point, weights); }, {});
    if (!tied.is_decided) strategy.ties().report_undecided();
    return {strategy.pick(tied.points, round, draw,
                          previous.empty() ? std::nullopt : std::optional(previous[0]))};
  }

  void add_to_tally(std::span<const Level> play, std::vector<double>& tally) const override {
    tally.resize(domain_.size());
    ++tally[play[0]];
  }
  std::vector<ExactReal> compute_exact_sum(std::span<const double> tally,
                                           std::size_t /*play_count*/) const override {
    std::vector<ExactReal> sum(dimension());
    for (PointIndex point = 0; point < tally.size(); ++point) {
      for (std::size_t k = 0; tally[point] != 0 && k < sum.size(); ++k)
        sum[k] = sum[k] + ExactReal(tally[point]) * get_exact_coordinate(domain_, point, k);
    }
    return sum;
  }

 private:
  // The points that may be maximizers, in increasing order. `leader` is set to the one in doubles.
  std::vector<PointIndex> list_candidates(std::span<const double> weights, double error,
                                          PointIndex& leader) const {
    std::vector<double> scores(domain_.size());
    combine_rows(weights, domain_.coordinate(0).data(), scores.size(), scores);
    leader = static_cast<PointIndex>(std::ranges::max_element(scores) - scores.begin());
    const double threshold =
        scores[leader] - 2 * (error + get_evaluation_error() * bound_magnitude(weights));
    std::vector<PointIndex> candidates;
    for (PointIndex point = 0; point < scores.size(); ++point) {
      if (!(scores[point] < threshold)) candidates.push_back(point);
    }
    return candidates;
  }

  const Domain& domain_;
};

// The problem's losses are 0, so the weights take the role of sigma.
class StructuredLinearOracle final : public LinearOracle {
 public:
  explicit StructuredLinearOracle(const std::shared_ptr<const StructuredProblem>& problem)
      : LinearOracle(compute_box(*problem)),
        domain_(*problem->domain),
        solver_(*problem->solver),
        oracle_(problem, problem->losses->get_cumulative_loss(1, nullptr)) {}

  std::size_t get_play_size() const override { return dimension(); }
  void read_point(std::span<const Level> play, std::span<double> point) const override {
    for (std::size_t k = 0; k < point.size(); ++k) point[k] = domain_.get_axis(k).values[play[k]];
  }
  std::optional<std::uint64_t> find_index(std::span<const Level> play) const override {
    return domain_.find_index(play);
  }
  double predict_query_work() const override { return solver_.predict_query_work(); }

  void maximize(std::span<const double> weights, double error, std::span<Level> plays,
                std::span<std::uint8_t> is_unique) const override {
    const std::span<const double> costs = oracle_.get_costs().get_rounded();
    filter_leaders(oracle_.get_problem(), {&costs, 1}, error, weights, plays, is_unique);
  }
  double bound_suboptimality(double max_weight) const override {
    // No step exceeds the width of its axis.
    double max_step = 0;
    for (std::size_t k = 0; k < dimension(); ++k) {
      const std::vector<double>& values = domain_.get_axis(k).values;
      max_step = std::max(max_step, values.back() - values.front());
    }
    return solver_.bound_error(oracle_.get_costs().get_rounded(), 2 * max_weight * max_step) +
           4 * get_evaluation_error() * bound_magnitude(std::vector(dimension(), max_weight));
  }

  Solution maximize_exactly(std::span<const ExactReal> weights, const Strategy& strategy,
                            std::size_t round, std::uint64_t draw,
                            std::span<const Level> previous) const override {
    return strategy.pick(oracle_.find_minimizers(weights, CostSource::kAsTyped), round, draw,
                         previous);
  }

  void add_to_tally(std::span<const Level> play, std::vector<double>& tally) const override {
    tally.resize(play.size());
    for (std::size_t k = 0; k < play.size(); ++k) tally[k] += play[k];
  }
  std::vector<ExactReal> compute_exact_sum(std::span<const double> tally,
                                           std::size_t play_count) const override {
    std::vector<ExactReal> sum(dimension());
    const ExactReal count(static_cast<double>(play_count));
    for (std::size_t k = 0; k < tally.size(); ++k) {
      const LevelAxis& axis = domain_.get_axis(k);
      sum[k] = count * axis.lower + ExactReal(tally[k]) * axis.step;
    }
    return sum;
  }

 private:
  const StructuredDomain& domain_;
  const CombinatorialSolver& solver_;
  StructuredOracle oracle_;
};

}  // namespace

std::vector<double> LinearOracle::find_extreme_point(std::span<const double> weights) const {
  Solution play(get_play_size());
  std::uint8_t is_unique = 0;
  maximize(weights, 0, play, {&is_unique, 1});
  std::vector<double> point(dimension());
  read_point(play, point);
  return point;
}

Interval LinearOracle::enclose_maximum(std::span<const double> weights) const {
  const std::vector<double> point = find_extreme_point(weights);
  const double value = std::inner_product(point.begin(), point.end(), weights.begin(), 0.0);
  const double error = get_evaluation_error() * bound_magnitude(weights);
  return Interval::point(value) +
         Interval{-error, error + bound_suboptimality(get_magnitude(find_value_range(weights)))};
}

double LinearOracle::bound_magnitude(std::span<const double> weights) const {
  double sum = 0;
  for (std::size_t k = 0; k < box_.size(); ++k)
    sum += std::abs(weights[k]) * std::max(-box_[k].lower, box_[k].upper);
  return sum * (1 + 1e-9);
}

std::unique_ptr<const LinearOracle> make_linear_oracle(const Problem& player) {
  if (player.is_structured()) return std::make_unique<StructuredLinearOracle>(player.structure);
  return std::make_unique<ListedLinearOracle>(*player.domain);
}

}  // namespace ftpl
