// Evaluates a DrawFunction on draws: in floating point, and exactly where its filter is undecided.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/scratch_buffer.h"
#include "claims/language/draw_function.h"
#include "formula/exact.h"
#include "numeric/simd/element.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// A direct-mapped cache from the arguments of an exact evaluation to its result.
class ExactValueCache {
 public:
  explicit ExactValueCache(std::size_t key_size) : key_size_(key_size) {}

  template <typename Compute>
  double get(std::span<const double> key, const Compute& compute) {
    const std::size_t slot_count = key_size_ <= 16 ? 512 : 1;
    if (entries_.empty()) entries_.assign(slot_count * (key_size_ + 1), NAN);
    std::uint64_t hash = 0;
    for (const double value : key)
      hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
    double* entry = &entries_[((hash >> 55U) & (slot_count - 1)) * (key_size_ + 1)];
    if (!std::equal(key.begin(), key.end(), entry)) {
      std::ranges::copy(key, entry);
      entry[key_size_] = compute();
    }
    return entry[key_size_];
  }

 private:
  std::size_t key_size_;
  std::vector<double> entries_;
};

}  // namespace

double DrawFunction::evaluate_exactly(std::size_t k, std::span<const double> arguments) const {
  std::vector<ExactReal> exact_arguments;
  exact_arguments.reserve(arguments.size());
  for (std::size_t v = 0; v < arguments.size(); ++v)
    exact_arguments.push_back(space_.to_exact(variables_[v], k, arguments[v]));
  const ExactReal value = ftpl::evaluate_exactly(formula_, exact_arguments);
  return value.is_rational() || value.enclose().width() <= 2 * error_ ? value.to_double() : NAN;
}

double DrawFunction::evaluate_columns(std::span<const std::span<double>> columns,
                                      const std::function<std::size_t(std::size_t)>& get_coordinate,
                                      std::span<double> values) const {
  if (has_coarse_branches_) {
    std::ranges::fill(values, NAN);
    return 0;
  }
  for (std::size_t v = 0; v < columns.size(); ++v) {
    if (variables_[v].quantity != DrawQuantity::kCoordinate)
      normalize_values(variable_bounds_[v], columns[v]);
  }
  const Formula& filter = filter_ ? *filter_ : formula_;
  filter.evaluate(std::vector<Argument>(columns.begin(), columns.end()), values);
  const auto node_count = static_cast<double>(filter.tree().size());
  double work = 0.5 * node_count * static_cast<double>(values.size());

  const std::size_t first_undecided = find_first_non_finite(values);
  if (first_undecided == values.size()) return work;
  ExactValueCache cache(columns.size() + 1);
  std::vector<double> key(columns.size() + 1);
  for (std::size_t element = first_undecided; element < values.size(); ++element) {
    if (std::isfinite(values[element])) continue;
    bool has_nan = false;
    for (std::size_t v = 0; v < columns.size(); ++v) {
      key[v] = columns[v][element];
      has_nan |= std::isnan(key[v]);
    }
    const std::size_t k = get_coordinate(element);
    key.back() = static_cast<double>(k);
    work += 20;
    values[element] = has_nan ? NAN : cache.get(key, [&] {
      Cancellation::check();
      work += 200 * node_count;
      return evaluate_exactly(k, std::span(key).first(columns.size()));
    });
  }
  return work;
}

double DrawFunction::evaluate_point(std::size_t k, std::vector<double> arguments) const {
  std::vector<std::span<double>> columns;
  columns.reserve(arguments.size());
  for (double& argument : arguments) columns.emplace_back(&argument, 1);
  double value = 0;
  evaluate_columns(columns, [k](std::size_t /*element*/) { return k; }, {&value, 1});
  return value;
}

void DrawFunction::transform(std::span<double> values) const {
  ScratchBuffer arguments(values.size(), ScratchBuffer::Uninitialized{});
  std::ranges::copy(values, arguments.values().begin());
  evaluate_columns(
      std::array{arguments.values()}, [](std::size_t /*element*/) { return std::size_t{0}; },
      values);
}

// Several coordinates share one call of the formula, whose overhead would dominate for few draws.
void DrawFunction::evaluate(DrawBatch& batch, std::span<double> values) const {
  constexpr std::size_t kBlockValues = 1 << 15;
  const std::size_t draw_count = batch.get_draw_count();
  const std::size_t block_size =
      std::max<std::size_t>(kBlockValues / (draw_count * (variables_.size() + 1)), 1);
  for (std::size_t k = 0; k < output_count_; k += block_size) {
    Cancellation::check();
    evaluate_block(
        batch, k,
        values.subspan(k * draw_count, std::min(block_size, output_count_ - k) * draw_count));
  }
}

void DrawFunction::evaluate_block(DrawBatch& batch, std::size_t first_k,
                                  std::span<double> values) const {
  const std::size_t draw_count = batch.get_draw_count();
  ScratchBuffer storage(variables_.size() * values.size(), ScratchBuffer::Uninitialized{});
  std::vector<std::span<double>> columns;
  for (const DrawVariable& variable : variables_) {
    const std::span column =
        storage.values().subspan(columns.size() * values.size(), values.size());
    columns.push_back(column);
    for (std::size_t start = 0; start < values.size(); start += draw_count) {
      if (start == 0 || depends_on_coordinate(variable)) {
        batch.read(variable, first_k + start / draw_count, column.subspan(start, draw_count));
      } else {
        std::copy_n(column.data(), draw_count, &column[start]);
      }
    }
  }
  batch.add_work(static_cast<double>(storage.values().size()));
  const bool is_shifted = std::ranges::any_of(variables_, is_shifted_variable);
  if (!is_shifted || shift_direction_ != 0) {
    batch.add_work(evaluate_columns(
        columns, [&](std::size_t element) { return first_k + element / draw_count; }, values));
  }
  if (is_shifted) apply_shift(batch, first_k, columns, values);
}

// A shift can only raise a leader's coordinate. A monotone function that is at the end of its range
// without the shift therefore needs no further query.
void DrawFunction::apply_shift(DrawBatch& batch, std::size_t first_k,
                               std::span<const std::span<double>> columns,
                               std::span<double> values) const {
  const std::size_t draw_count = batch.get_draw_count();
  std::vector<std::size_t> pending;
  for (std::size_t start = 0; start < values.size(); start += draw_count) {
    const std::optional<Interval>& range = get_range(first_k + start / draw_count);
    const bool has_final_value = shift_direction_ != 0 && range;
    const double final_value =
        has_final_value ? (shift_direction_ > 0 ? range->upper : range->lower) : 0;
    for (std::size_t element = start; element < start + draw_count; ++element) {
      if (!has_final_value || values[element] != final_value) pending.push_back(element);
    }
  }
  if (pending.empty()) return;
  batch.read_shifted(variables_, first_k, pending, columns);
  std::vector<std::span<double>> pending_columns;
  for (const std::span<double> column : columns) {
    for (std::size_t i = 0; i < pending.size(); ++i) column[i] = column[pending[i]];
    pending_columns.push_back(column.first(pending.size()));
  }
  std::vector<double> results(pending.size());
  batch.add_work(evaluate_columns(
      pending_columns, [&](std::size_t i) { return first_k + pending[i] / draw_count; }, results));
  for (std::size_t i = 0; i < pending.size(); ++i) values[pending[i]] = results[i];
}

}  // namespace ftpl
