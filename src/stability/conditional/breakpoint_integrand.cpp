#include "stability/conditional/breakpoint_integrand.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/scratch_buffer.h"
#include "oracle/structured/domain_bounds.h"
#include "oracle/structured_ties/structured_tied_sets.h"
#include "stability/conditional/breakpoint_kernel.h"

namespace ftpl {
namespace {

// A breakpoint's error changes two probabilities, an indicator and the clamp of the total, each by
// at most the probability of an interval of that radius.
constexpr double kBreakpointErrorFactor = 10;
constexpr double kRelativeTailError = 0x1p-39;

// The factor that covers the rounding of a sum of `term_count` products.
double get_summation_factor(std::size_t term_count) {
  return 1 + static_cast<double>(term_count + 8) * 0x1p-51;
}

// Bounds the sum of `values`, which are nonnegative, over the columns that one point reaches.
double bound_reached_sum(const StructuredProblem& problem,
                         std::span<const BreakpointColumn> columns,
                         std::span<const double> values) {
  std::vector<double> costs(problem.losses->get_layout().size());
  double sum = 0;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    double& slope = costs[columns[c].coordinate];
    slope = std::max(slope, values[c] / columns[c].rise);
    sum += values[c];
  }
  return std::min(sum, enclose_cost_range(problem, costs).upper);
}

// For each column, the term of `sum` above which the move is longer than knee_length.
std::vector<double> find_knee_terms(const StructuredProblem& problem, const BreakpointTails& tails,
                                    const LevelWeights& level_weights, BreakpointSum sum) {
  std::vector<double> knees(tails.get_columns().size(), HUGE_VAL);
  if (level_weights.knee_length == HUGE_VAL) return knees;
  const double slope =
      problem.solver->bound_slope(tails.get_cost_change(), tails.get_steps()).upper;
  for (std::size_t c = 0; c < knees.size(); ++c) {
    const ColumnBounds& bounds = tails.get_bounds()[c];
    // A term is at most `rate` times the distance of its breakpoints in Z, plus `error`.
    const double rate =
        sum == BreakpointSum::kAllColumns ? bounds.max_density : tails.get_max_hazard();
    const double error =
        kBreakpointErrorFactor * rate * bounds.breakpoint_error + 4 * kRelativeTailError;
    const double knee = level_weights.knee_length * (rate * slope * tails.get_noise_scale(c) +
                                                     error / level_weights.min_length);
    if (knee > 0) knees[c] = knee;
  }
  return knees;
}

class BreakpointIntegrand {
 public:
  BreakpointIntegrand(const StructuredProblem& problem,
                      std::shared_ptr<const BreakpointTails> tails,
                      const LevelWeights& level_weights, BreakpointSum sum)
      : tails_(std::move(tails)),
        columns_(tails_->get_columns()),
        dimension_(problem.domain->dimension()),
        sum_(sum),
        is_signed_(level_weights.is_signed),
        resampler_(level_weights.resampler),
        has_square_root_decay_(level_weights.has_square_root_decay),
        ratios_(level_weights.ratios),
        knees_(find_knee_terms(problem, *tails_, level_weights, sum)),
        ranges_(dimension_ + 1) {
    const double rounding = get_summation_factor(columns_.size());
    std::vector<double> max_terms;
    std::vector<double> max_damped_terms;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const ColumnBounds& bounds = tails_->get_bounds()[c];
      const double max_value = rounding * (sum == BreakpointSum::kAllColumns
                                               ? std::max(bounds.max_decrease, bounds.max_increase)
                                               : bounds.max_relative_difference);
      const std::size_t k = columns_[c].coordinate;
      lengths_.push_back(tails_->get_steps()[k] * columns_[c].rise);
      weights_.push_back(level_weights.weights[k] * columns_[c].rise);
      ranges_[k + 1].upper += lengths_[c] * max_value;
      max_terms.push_back(std::abs(weights_[c]) * max_value);
      max_damped_terms.push_back(rounding * std::abs(weights_[c]) * damp_term(c, max_value));
    }
    const auto bound_total = [&](std::span<const double> terms) {
      const double total = std::accumulate(terms.begin(), terms.end(), 0.0);
      return sum == BreakpointSum::kAllColumns
                 ? total
                 : std::min(total, 2 * bound_reached_sum(problem, columns_, terms));
    };
    const double max_total = bound_total(max_terms);
    ranges_[0] = {is_signed_ ? -max_total : 0, max_total};
    if (is_signed_) {
      term_ = {0, 1};
    } else if (sum == BreakpointSum::kAllColumns && problem.solver->has_pairwise_exchanges()) {
      try_one_sided_sum(&ColumnBounds::max_decrease, 1);
      try_one_sided_sum(&ColumnBounds::max_increase, -1);
    }
    total_range_ = ranges_[0];
    if (resampler_) {
      total_range_.upper =
          std::min(ranges_[0].upper, (1 + std::abs(term_.slope)) * bound_total(max_damped_terms));
    }
  }

  std::size_t get_row_size() const { return std::max(dimension_, columns_.size()); }
  std::vector<Interval> get_ranges() const {
    std::vector<Interval> ranges = ranges_;
    ranges[0] = total_range_ * ratios_;
    return ranges;
  }

  // For each quantity, contains the mean of the input as typed minus that of the draws.
  std::vector<Interval> bound_biases(const StructuredProblem& problem,
                                     const LevelWeights& level_weights) const {
    std::vector<double> errors(dimension_ + 1);
    std::vector<double> magnitudes;
    double max_breakpoint_error = 0;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const ColumnBounds& bounds = tails_->get_bounds()[c];
      const double probability_error =
          kBreakpointErrorFactor * bounds.breakpoint_error * bounds.max_density;
      magnitudes.push_back(std::abs(weights_[c]));
      errors[columns_[c].coordinate + 1] += lengths_[c] * (probability_error + kRelativeTailError);
      errors[0] += magnitudes[c] * probability_error;
      max_breakpoint_error = std::max(max_breakpoint_error, bounds.breakpoint_error);
    }
    // The probabilities of the columns add up to the mean number that a leader reaches, so the
    // hazard rate gives a bound that does not grow with the number of columns.
    const double max_reached = 2 * bound_reached_sum(problem, columns_, magnitudes);
    if (std::isfinite(tails_->get_max_hazard())) {
      errors[0] =
          std::min(errors[0], kBreakpointErrorFactor * max_reached *
                                  std::expm1(max_breakpoint_error * tails_->get_max_hazard()));
    }
    errors[0] += kRelativeTailError * max_reached + (resampler_ ? 0 : level_weights.error) +
                 (get_summation_factor(columns_.size()) - 1) * ranges_[0].upper;
    // Clamping changes a move only in its own event, and by at most the range of a move. The
    // probabilities of a column's own tails are a (d + 1)-th of that event's bound.
    double clamp_error = 0;
    for (std::size_t k = 0; k < dimension_; ++k) {
      const double clamped_levels =
          tails_->get_clamp_probability() * (problem.domain->get_axis(k).get_level_count() - 1);
      clamp_error += clamped_levels * std::abs(level_weights.weights[k]);
      errors[k + 1] += clamped_levels * tails_->get_steps()[k];
    }
    errors[0] +=
        std::min(clamp_error, tails_->get_clamp_probability() * (is_signed_ ? 2 : 1) * max_reached +
                                  clamp_error / static_cast<double>(dimension_ + 1));
    if (resampler_) {
      // Each error of a term can also put the new Z_k on the wrong side of a breakpoint.
      errors[0] = 2 * level_weights.ratios.width() *
                      (errors[0] + level_weights.relative_error * ranges_[0].upper) +
                  level_weights.error;
    }
    std::vector<Interval> biases(errors.size());
    for (std::size_t q = 0; q < errors.size(); ++q) biases[q] = {-errors[q], errors[q]};
    return biases;
  }

  double evaluate(std::uint64_t first, std::span<const double> noise, std::span<double> rows,
                  std::size_t chunk_size) const {
    const std::size_t count = noise.size() / dimension_;
    std::vector<LineDraw> draws;
    if (resampler_) draws = resampler_->make_draws(first, count);
    std::vector<double> dampings(draws.size(), 1);
    double work = 0;
    for (std::size_t row = 0; row < count; row += chunk_size) {
      const std::size_t size = std::min(chunk_size, count - row);
      const auto chunk_noise = noise.subspan(row * dimension_, size * dimension_);
      const auto chunk_rows = rows.subspan(row * (dimension_ + 1), size * (dimension_ + 1));
      Selections selections;
      if (resampler_)
        selections = {std::span(draws).subspan(row, size), std::span(dampings).subspan(row, size)};
      work += sum_ == BreakpointSum::kAllColumns
                  ? sum_all_columns(chunk_noise, chunk_rows, selections)
                  : sum_reached_columns(chunk_noise, chunk_rows, selections);
    }
    if (resampler_) work += resampler_->solve(first, noise, draws);
    for (std::size_t i = 0; i < draws.size(); ++i) {
      rows[i * (dimension_ + 1)] *=
          std::clamp(draws[i].ratio / dampings[i], ratios_.lower, ratios_.upper);
    }
    return work;
  }

 private:
  // Per draw. Both are empty without a resampler.
  struct Selections {
    std::span<LineDraw> draws;
    std::span<double> dampings;  // the selected term after damping, over the term before it
  };

  // `term` is nonnegative.
  double damp_term(std::size_t column, double term) const {
    const double knee = knees_[column];
    if (!has_square_root_decay_) return std::min(term, knee);
    return term <= knee ? term : std::sqrt(term * knee);
  }

  // One side has the greater variance, so it must at least halve the range.
  void try_one_sided_sum(double ColumnBounds::* max_change, double slope) {
    double max_total = 0;
    for (std::size_t c = 0; c < columns_.size(); ++c)
      max_total += 2 * weights_[c] * tails_->get_bounds()[c].*max_change;
    max_total *= get_summation_factor(columns_.size());
    if (2 * max_total >= ranges_[0].upper) return;
    ranges_[0].upper = max_total;
    term_.slope = slope;
  }

  // `before` and `after` are the tail probabilities of the column's breakpoints.
  void select_term(Selections selections, std::size_t i, std::size_t column, double before,
                   double after) const {
    const double term =
        std::abs(before - after) /
        (sum_ == BreakpointSum::kAllColumns ? 1 : std::max({before, after, 0x1p-500}));
    selections.dampings[i] = damp_term(column, term) / term;
    LineDraw& draw = selections.draws[i];
    draw.coordinate = columns_[column].coordinate;
    draw.tail = std::lerp(before, after, draw.position_uniform);
  }

  // These two also set `selections`.
  double sum_all_columns(std::span<const double> noise, std::span<double> rows,
                         Selections selections) const {
    const std::span<LineDraw> draws = selections.draws;
    const std::size_t count = noise.size() / dimension_;
    const std::size_t width = columns_.size();
    ScratchBuffer scratch((2 * count + 1) * width, ScratchBuffer::Uninitialized{});
    const std::span<double> tails = scratch.values().first(2 * count * width);
    const std::span<double> moves = scratch.values().last(width);
    const double work = tails_->evaluate_all(noise, tails);
    const bool is_identity = tails_->has_one_column_per_coordinate();
    for (std::size_t i = 0; i < count; ++i) {
      const std::span<double> row = rows.subspan(i * (dimension_ + 1), dimension_ + 1);
      row[0] = sum_differences(tails.data() + i * width, tails.data() + (count + i) * width,
                               lengths_.data(), weights_.data(), term_, width,
                               is_identity ? &row[1] : moves.data());
      if (!is_identity) {
        std::ranges::fill(row.subspan(1), 0);
        for (std::size_t c = 0; c < width; ++c) row[columns_[c].coordinate + 1] += moves[c];
      }
      if (draws.empty()) continue;
      const double* before = tails.data() + i * width;
      const double* after = tails.data() + (count + i) * width;
      double total = 0;
      for (std::size_t c = 0; c < width; ++c) {
        const double difference = before[c] - after[c];
        moves[c] = weights_[c] * (1 + term_.slope * std::copysign(1.0, difference)) *
                   damp_term(c, std::abs(difference));
        total += moves[c];
      }
      row[0] = std::min(total, total_range_.upper);
      if (const auto c = select_weighted_index(moves, draws[i].term_uniform * total))
        select_term(selections, i, *c, before[*c], after[*c]);
    }
    return work + static_cast<double>(draws.size() * width);
  }

  double sum_reached_columns(std::span<const double> noise, std::span<double> rows,
                             Selections selections) const {
    const std::span<LineDraw> draws = selections.draws;
    ReachedColumns reached;
    const double work = tails_->evaluate_reached(noise, reached);
    std::ranges::fill(rows, 0);
    double* row = rows.data();
    std::size_t entry = 0;
    std::vector<double> terms(reached.columns.size());
    for (std::size_t i = 0; i < reached.row_ends.size(); ++i) {
      const std::size_t start = entry;
      double total = 0;
      for (; entry < reached.row_ends[i]; ++entry) {
        const std::size_t c = reached.columns[entry];
        const double before = reached.tails[2 * entry];
        const double after = reached.tails[2 * entry + 1];
        const double change = (before - after) / std::max({before, after, 0x1p-500});
        row[columns_[c].coordinate + 1] += lengths_[c] * std::abs(change);
        terms[entry] = weights_[c] * (is_signed_ ? change : damp_term(c, std::abs(change)));
        total += terms[entry];
      }
      // Near a tie, rounding can list the columns of more than two points.
      row[0] = std::clamp(total, total_range_.lower, total_range_.upper);
      row += dimension_ + 1;
      if (draws.empty()) continue;
      if (const auto term = select_weighted_index(std::span(terms).subspan(start, entry - start),
                                                  draws[i].term_uniform * total)) {
        const std::size_t selected = start + *term;
        select_term(selections, i, reached.columns[selected], reached.tails[2 * selected],
                    reached.tails[2 * selected + 1]);
      }
    }
    return work;
  }

  std::shared_ptr<const BreakpointTails> tails_;
  std::span<const BreakpointColumn> columns_;
  std::size_t dimension_;
  BreakpointSum sum_;
  bool is_signed_;
  std::shared_ptr<const LineResampler> resampler_;
  DifferenceTerm term_;  // of the sum over all columns
  bool has_square_root_decay_;
  Interval ratios_;
  std::vector<double> knees_;     // per column
  std::vector<Interval> ranges_;  // before damping and resampling
  Interval total_range_;          // after damping
  std::vector<double> lengths_;   // per column, of its step
  std::vector<double> weights_;   // per column, in the total
};

}  // namespace

NoiseIntegrand make_breakpoint_integrand(const StructuredProblem& problem,
                                         std::shared_ptr<const BreakpointTails> tails,
                                         const LevelWeights& level_weights, BreakpointSum sum) {
  constexpr std::size_t kChunkValues = 4096;  // so that a chunk's arrays stay in the L2 cache
  // The other solvers work on 8 draws at a time.
  const std::size_t lanes = problem.solver->get_subset_size() > 0 ? 1 : 8;
  const auto integrand =
      std::make_shared<const BreakpointIntegrand>(problem, std::move(tails), level_weights, sum);
  const std::size_t chunk_size = lanes * (1 + kChunkValues / lanes / integrand->get_row_size());
  // Each call of the resampler prepares the solver's tables.
  const std::size_t chunk_count =
      level_weights.resampler ? std::max<std::size_t>(get_tie_chunk_size(problem) / chunk_size, 1)
                              : 1;
  return {.ranges = integrand->get_ranges(),
          .offsets = integrand->bound_biases(problem, level_weights),
          .measure =
              [integrand, chunk_size](std::uint64_t first, std::span<const double> noise,
                                      std::span<double> rows) {
                return integrand->evaluate(first, noise, rows, chunk_size);
              },
          .row_chunk_size = chunk_count * chunk_size,
          .covers_input_rounding = true,
          .generator = Generator::kThreefry};
}

}  // namespace ftpl
