// Bucket elimination on difference-bound matrices. The matrix D of a function v has
// v(a) - v(b) <= D(a, b) for all bonuses in the box. Matrices of summands add. For a minimum
// m(r) = min over x of T(r, x) + v(x), with a constant table T,
//
//   m(r) - m(s) <= max over y of (min over x of T(r, x) + D(x, y)) - T(s, y),
//
// because some y attains m(s). This is at least as tight as dead-end elimination, which takes x =
// y.
#include "combinatorial/elimination/difference_bounds.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "combinatorial/min_plus/breakpoint_ranges.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Row-major and square.
using DifferenceMatrix = std::vector<double>;

// A step's entries as a table T(group, output, input), where v is indexed by (group, input) and m
// by (group, output).
struct GroupedTable {
  const double* entries;
  std::size_t group_count;
  std::size_t output_count;
  std::size_t input_count;
  std::size_t output_stride;
  std::size_t input_stride;

  double get(std::size_t group, std::size_t output, std::size_t input) const {
    return entries[group * output_count * input_count + output * output_stride +
                   input * input_stride];
  }
};

DifferenceMatrix bound_minimum(const GroupedTable& table, const DifferenceMatrix& inputs) {
  const std::size_t input_size = table.group_count * table.input_count;
  const std::size_t output_size = table.group_count * table.output_count;
  DifferenceMatrix outputs;
  outputs.reserve(output_size * output_size);
  std::vector<double> minima;  // bounds m(r) - v(y)
  for (std::size_t r = 0; r < output_size; ++r) {
    Cancellation::check();
    const std::size_t group = r / table.output_count;
    minima.assign(input_size, HUGE_VAL);
    for (std::size_t x = 0; x < table.input_count; ++x) {
      const double entry = table.get(group, r % table.output_count, x);
      const double* row = &inputs[(group * table.input_count + x) * input_size];
      for (std::size_t y = 0; y < input_size; ++y) minima[y] = std::min(minima[y], entry + row[y]);
    }
    for (std::size_t other = 0; other < table.group_count; ++other) {
      for (std::size_t s = 0; s < table.output_count; ++s) {
        double bound = -HUGE_VAL;
        for (std::size_t y = 0; y < table.input_count; ++y) {
          bound = std::max(bound, minima[other * table.input_count + y] - table.get(other, s, y));
        }
        outputs.push_back(bound);
      }
    }
  }
  return outputs;
}

// The matrix of the minimum of a function over each of `class_count` classes of its arguments.
DifferenceMatrix bound_projection(const DifferenceMatrix& matrix,
                                  std::span<const std::uint32_t> classes, std::size_t class_count) {
  const std::size_t size = classes.size();
  std::vector<double> minima(class_count * size, HUGE_VAL);
  for (std::size_t a = 0; a < size; ++a) {
    double* row = &minima[classes[a] * size];
    for (std::size_t b = 0; b < size; ++b) row[b] = std::min(row[b], matrix[a * size + b]);
  }
  DifferenceMatrix projection(class_count * class_count, -HUGE_VAL);
  for (std::size_t c = 0; c < class_count; ++c) {
    double* row = &projection[c * class_count];
    for (std::size_t b = 0; b < size; ++b) {
      row[classes[b]] = std::max(row[classes[b]], minima[c * size + b]);
    }
  }
  return projection;
}

// Adds `sign` times the matrix of a function of the class of the argument.
void add_class_matrix(const DifferenceMatrix& term, std::span<const std::uint32_t> classes,
                      std::size_t class_count, double sign, DifferenceMatrix& matrix) {
  for (double* entry = matrix.data(); const std::size_t a : classes) {
    for (const std::size_t b : classes) *entry++ += sign * term[a * class_count + b];
  }
}

// A breakpoint is both the min-max and the max-min of the slopes between a lower and a higher
// level. On bounds of the slopes the two differ, and each end of the range takes the tighter.
void widen_coordinate_ranges(const DifferenceMatrix& marginals, double error,
                             std::span<Interval> ranges) {
  const std::size_t level_count = ranges.size() + 1;
  std::vector<Interval> bounds(ranges.size(), {HUGE_VAL, -HUGE_VAL});
  for (std::size_t high = 1; high < level_count; ++high) {
    double steepest = -HUGE_VAL;
    for (std::size_t low = 0; low < high; ++low) {
      steepest = std::max(steepest,
                          -marginals[low * level_count + high] / static_cast<double>(high - low));
      bounds[low].lower = std::min(bounds[low].lower, steepest);
    }
  }
  for (std::size_t low = 0; low + 1 < level_count; ++low) {
    double flattest = HUGE_VAL;
    for (std::size_t high = level_count - 1; high > low; --high) {
      flattest =
          std::min(flattest, marginals[high * level_count + low] / static_cast<double>(high - low));
      bounds[high - 1].upper = std::max(bounds[high - 1].upper, flattest);
    }
  }
  for (std::size_t j = 0; j < ranges.size(); ++j) {
    widen_range(ranges[j], bounds[j].lower, bounds[j].upper, error);
  }
}

class DifferencePropagation {
 public:
  DifferencePropagation(const EliminationPlan& plan, std::span<const double> costs,
                        std::span<const Interval> bonus_ranges)
      : plan_(plan), bonus_ranges_(bonus_ranges), tables_(plan.table_size) {
    plan.fill_tables(costs, tables_);
    for (const BucketStep& step : plan.steps) {
      DifferenceMatrix inputs = bound_inputs(step);
      add_bonus(step, inputs);
      messages_.push_back(bound_minimum({get_entries(step), step.shared_count, step.fresh_count,
                                         step.level_count, step.level_count, 1},
                                        inputs));
    }
  }

  // The matrix of the min-marginals of step s, without its own bonus. Call it once for each step,
  // parents first: it replaces each child's message with the cost of completing its subtree.
  DifferenceMatrix bound_marginals(std::size_t s) {
    const BucketStep& step = plan_.steps[s];
    if (step.get_message_size() == 1) messages_[s] = {0};
    DifferenceMatrix beliefs =
        bound_minimum({get_entries(step), step.shared_count, step.level_count, step.fresh_count, 1,
                       step.level_count},
                      messages_[s]);
    const DifferenceMatrix inputs = bound_inputs(step);
    for (std::size_t e = 0; e < beliefs.size(); ++e) beliefs[e] += inputs[e];
    DifferenceMatrix marginals = bound_projection(beliefs, list_levels(step), step.level_count);
    add_bonus(step, beliefs);
    for (const std::uint32_t child : plan_.get_children(step)) {
      const std::span classes(plan_.get_parent_map(plan_.steps[child]), step.get_input_count());
      const std::size_t message_size = plan_.steps[child].get_message_size();
      DifferenceMatrix others = beliefs;
      add_class_matrix(messages_[child], classes, message_size, -1, others);
      messages_[child] = bound_projection(others, classes, message_size);
    }
    return marginals;
  }

 private:
  const double* get_entries(const BucketStep& step) const {
    return &tables_[step.table_offset + step.level_count];
  }

  // The level of each input.
  static std::vector<std::uint32_t> list_levels(const BucketStep& step) {
    std::vector<std::uint32_t> levels(step.get_input_count());
    for (std::uint32_t e = 0; e < levels.size(); ++e) levels[e] = e % step.level_count;
    return levels;
  }

  // Without the bonus.
  DifferenceMatrix bound_inputs(const BucketStep& step) const {
    const double* own_costs = &tables_[step.table_offset];
    const std::vector<std::uint32_t> levels = list_levels(step);
    DifferenceMatrix inputs;
    inputs.reserve(levels.size() * levels.size());
    for (const std::uint32_t x : levels) {
      for (const std::uint32_t y : levels) inputs.push_back(own_costs[x] - own_costs[y]);
    }
    for (const std::uint32_t child : plan_.get_children(step)) {
      add_class_matrix(messages_[child], {plan_.get_parent_map(plan_.steps[child]), levels.size()},
                       plan_.steps[child].get_message_size(), 1, inputs);
    }
    return inputs;
  }

  void add_bonus(const BucketStep& step, DifferenceMatrix& matrix) const {
    const Interval range = bonus_ranges_[step.coordinate];
    const std::vector<std::uint32_t> levels = list_levels(step);
    for (double* entry = matrix.data(); const double x : levels) {
      for (const double y : levels) *entry++ += (y - x) * (x > y ? range.lower : range.upper);
    }
  }

  const EliminationPlan& plan_;
  std::span<const Interval> bonus_ranges_;
  std::vector<double> tables_;
  std::vector<DifferenceMatrix> messages_;
};

}  // namespace

bool can_bound_breakpoints(const EliminationPlan& plan) {
  constexpr double kMaxMatrixEntries = 1e8;
  constexpr double kMaxOperations = 2e9;
  double matrix_entries = 0;
  double largest_matrix = 0;
  double operations = 0;
  for (const BucketStep& step : plan.steps) {
    const auto messages = static_cast<double>(step.get_message_size());
    const auto inputs = static_cast<double>(step.get_input_count());
    matrix_entries += messages * messages;
    largest_matrix = std::max(largest_matrix, inputs * inputs);
    operations += 2 * (messages + inputs) * static_cast<double>(step.get_entry_count()) +
                  5 * inputs * inputs * (1 + step.child_count);
  }
  return matrix_entries + 5 * largest_matrix <= kMaxMatrixEntries && operations <= kMaxOperations;
}

// The matrices have the magnitudes of the solver's values, and take at most twice its roundings.
void widen_breakpoint_ranges(const EliminationPlan& plan, std::span<const double> costs,
                             std::span<const Interval> bonus_ranges, double error,
                             std::span<Interval> ranges) {
  const auto get_ranges = [&](std::size_t k) {
    return ranges.subspan(plan.breakpoint_offsets[k], plan.level_counts[k] - 1);
  };
  for (const std::size_t k : plan.linear_coordinates) {
    for (Interval& range : get_ranges(k)) widen_range(range, costs[k], costs[k], error);
  }
  DifferencePropagation propagation(plan, costs, bonus_ranges);
  for (std::size_t s = plan.steps.size(); s-- > 0;) {
    widen_coordinate_ranges(propagation.bound_marginals(s), 4 * error,
                            get_ranges(plan.steps[s].coordinate));
  }
}

}  // namespace ftpl
