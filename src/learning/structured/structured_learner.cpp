#include "learning/structured/structured_learner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "montecarlo/runner.h"
#include "oracle/structured_ties/structured_tied_sets.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class CostVectorSum final : public CostVector {
 public:
  CostVectorSum(std::shared_ptr<const CostVector> first, std::shared_ptr<const CostVector> second,
                double cost_error)
      : first_(std::move(first)), second_(std::move(second)), cost_error_(cost_error) {
    rounded_.assign_range(first_->get_rounded());
    const std::span<const double> addends = second_->get_rounded();
    for (std::size_t i = 0; i < rounded_.size(); ++i) rounded_[i] += addends[i];
  }

  std::span<const double> get_rounded() const override { return rounded_; }
  double get_cost_error() const override {
    return cost_error_ + first_->get_cost_error() + second_->get_cost_error();
  }
  double get_denominator() const override {
    return get_common_denominator(first_->get_denominator(), second_->get_denominator());
  }
  std::span<const ExactReal> get_exact() const override {
    return exact_.get([&] {
      std::vector<ExactReal> sums(std::from_range, first_->get_exact());
      const std::span<const ExactReal> addends = second_->get_exact();
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + addends[i];
      return sums;
    });
  }

 private:
  std::shared_ptr<const CostVector> first_;
  std::shared_ptr<const CostVector> second_;
  double cost_error_;  // of the additions
  std::vector<double> rounded_;
  mutable Lazy<std::vector<ExactReal>> exact_;
};

}  // namespace

StructuredLearner::StructuredLearner(const LossHistory& history, const Strategy& strategy)
    : history_(history),
      strategy_(strategy),
      d_(strategy.dimension()),
      objective_error_(2 * history.get_sum_error()),
      total_(history.get_layout().size()),
      loss_(history) {
  if (strategy.has_exact_ties()) {
    objective_error_ +=
        bound_sums(history.get_loss_rounding(), static_cast<double>(strategy.rounds() + 1)).error;
  }
}

std::span<const double> StructuredLearner::get_cumulative_loss(std::size_t round) {
  if (history_.get_snapshot_round(round) == round) return history_.get_snapshot(round);
  if (round_ > round || round_ < history_.get_snapshot_round(round)) {
    std::ranges::copy(history_.get_snapshot(round), total_.begin());
    round_ = history_.get_snapshot_round(round);
  }
  for (; round_ < round; ++round_) {
    loss_.load(round_);
    loss_.add_to(total_);
  }
  return total_;
}

std::span<const double> StructuredLearner::get_objective(std::size_t round) {
  const LearnerObjective& terms = strategy_.get_objective();
  if (terms.cumulative_loss && !terms.last_loss) return get_cumulative_loss(round);
  if (terms.cumulative_loss) {
    objective_.assign_range(get_cumulative_loss(round));
  } else {
    objective_.assign(total_.size(), 0);
  }
  loss_.load(terms.last_loss ? round - 1 : 0);
  loss_.add_to(objective_);
  return objective_;
}

void StructuredLearner::filter_in_one_round(std::span<const PlayQuery> queries,
                                            std::span<Level> levels,
                                            std::span<std::uint8_t> is_unique) {
  sigmas_.clear();
  for (const PlayQuery& query : queries) sigmas_.append_range(query.sigma);
  const std::span<const double> costs = get_objective(queries.front().round);
  filter_leaders(*history_.get_problem(), {&costs, 1}, objective_error_, sigmas_, levels,
                 is_unique);
}

// A linear objective is folded into the noise, so that one SIMD batch serves different rounds.
void StructuredLearner::filter_linear_queries(std::span<const PlayQuery> queries,
                                              std::span<Level> levels) {
  if (zero_costs_.empty()) {
    zero_costs_.resize(total_.size());
    for (const double step : history_.get_steps())
      inverse_steps_.push_back(step == 0 ? 0 : 1 / step);
  }
  sigmas_.resize(std::max(sigmas_.size(), queries.size() * d_));
  double* row = sigmas_.data();
  for (const PlayQuery& query : queries) {
    const std::span<const double> slopes = get_objective(query.round);
    const double* sigma = query.sigma.data();
    const double* inverse_steps = inverse_steps_.data();
#pragma omp simd
    for (std::size_t k = 0; k < d_; ++k) row[k] = sigma[k] - slopes[k] * inverse_steps[k];
    row += d_;
  }
  // The filter allows for a relative error of the difference, which may be less than the slope.
  const double folding_error = 4 * kSigmaError * history_.get_total_magnitude();
  const std::span<const double> costs = zero_costs_;
  filter_leaders(*history_.get_problem(), {&costs, 1}, objective_error_ + folding_error,
                 std::span(sigmas_).first(queries.size() * d_), levels, is_unique_);
}

void StructuredLearner::find_plays(std::span<const PlayQuery> queries, std::span<Level> levels) {
  Cancellation::check();
  is_unique_.resize(queries.size());
  const auto count_same_round = [&](std::size_t first) {
    std::size_t end = first + 1;
    while (end < queries.size() && queries[end].round == queries[first].round) ++end;
    return end - first;
  };
  if (history_.get_layout().factors().empty() && count_same_round(0) < queries.size()) {
    filter_linear_queries(queries, levels.first(queries.size() * d_));
  } else {
    for (std::size_t first = 0, count = 0; first < queries.size(); first += count) {
      count = count_same_round(first);
      filter_in_one_round(queries.subspan(first, count), levels.subspan(first * d_, count * d_),
                          std::span(is_unique_).subspan(first, count));
    }
  }
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (is_unique_[i] == 0) std::ranges::copy(find_play_exactly(queries[i]), &levels[i * d_]);
  }
}

std::shared_ptr<const CostVector> StructuredLearner::make_exact_objective(std::size_t round) {
  const LearnerObjective& terms = strategy_.get_objective();
  exact_total_ = history_.make_cumulative_loss(terms.cumulative_loss ? round : 1,
                                               exact_total_.get(), exact_round_);
  if (!terms.last_loss || round == 1) return exact_total_;
  return std::make_shared<CostVectorSum>(
      exact_total_, history_.get_problem()->losses->get_loss(round - 1), history_.get_sum_error());
}

Solution StructuredLearner::find_play_exactly(const PlayQuery& query) {
  Cancellation::check();
  ++exact_query_count_;
  if (query.round != exact_round_) {
    exact_oracle_ = std::make_unique<StructuredOracle>(history_.get_problem(),
                                                       make_exact_objective(query.round));
    if (exact_round_ == 0 || !strategy_.fixed_eta())
      exact_noise_ = strategy_.get_exact_noise(query.round);
    exact_round_ = query.round;
  }
  const CostSource source =
      strategy_.has_exact_ties() ? CostSource::kAsTyped : CostSource::kRounded;
  return strategy_.pick(exact_oracle_->find_minimizers(query.sigma, exact_noise_, source),
                        query.round, query.draw, query.previous);
}

double predict_play_work(const LossHistory& history, const Strategy& strategy) {
  constexpr std::size_t kPilotCount = 8;
  const double solver_work = history.get_problem()->solver->predict_query_work();
  const double filter_work = 20 + solver_work + 2 * static_cast<double>(strategy.dimension());
  if (!strategy.has_frequent_ties()) return filter_work;
  StructuredLearner learner(history, strategy);
  Solution play(strategy.dimension());
  for (std::size_t i = 0; i < kPilotCount; ++i) {
    const std::size_t round = 1 + strategy.rounds() * (2 * i + 1) / (2 * kPilotCount);
    const std::vector<double> sigma = strategy.sigmas(kFirstPilotDraw + i, 1, round);
    const PlayQuery query{round, kFirstPilotDraw + i, sigma};
    learner.find_plays({&query, 1}, play);
  }
  const double exact_work = predict_exact_query_work(*history.get_problem());
  return filter_work +
         exact_work * static_cast<double>(learner.get_exact_query_count()) / kPilotCount;
}

}  // namespace ftpl
