#include "model/structure/formula/term_bounds.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Narrows a slot's bound to the exact numbers whose doubles are in `values`.
RoundingBound narrow_slot_bound(RoundingBound bound, Interval values) {
  // The double of a rational is the nearest one.
  if (bound.is_rational && bound.error != 0) {
    const double magnitude = get_magnitude(values);
    bound.error = magnitude == 0 ? 0 : std::min(bound.error, 0x1p-52 * magnitude + DBL_TRUE_MIN);
  }
  bound.range = widen(values, bound.error);
  // The exact ends keep a step function from seeming to jump at a value such as 1.
  if (bound.error != 0 && can_resolve(bound.denominator, bound.error)) {
    bound.range = values;
    for (const double end : {values.lower, values.upper})
      bound.range =
          get_hull(bound.range, round_to_multiple(ExactReal(end), bound.denominator).enclose());
  }
  return bound;
}

class ElementPartition {
 public:
  ElementPartition(const TermEvaluator& group, std::span<const Argument> arguments,
                   std::span<const RoundingBound> slot_bounds)
      : group_(group), arguments_(arguments), slot_bounds_(slot_bounds) {}

  // The first slot from `next_slot` on, cyclically, whose values differ is split.
  RoundingBound bound_elements(std::span<std::uint32_t> elements, std::size_t next_slot) const {
    Cancellation::check();
    std::vector<RoundingBound> box(slot_bounds_.begin(), slot_bounds_.end());
    std::optional<std::size_t> split_slot;
    for (std::size_t i = 0; i < box.size(); ++i) {
      const std::size_t slot = (next_slot + i) % box.size();
      if (arguments_[slot].empty()) continue;
      Interval values{HUGE_VAL, -HUGE_VAL};
      for (const std::uint32_t element : elements) {
        const double value = get_value(slot, element);
        values = {std::min(values.lower, value), std::max(values.upper, value)};
      }
      box[slot] = narrow_slot_bound(box[slot], values);
      if (!split_slot && values.lower < values.upper) split_slot = slot;
    }
    const RoundingBound bound = group_.bound_value(box);
    if (std::isfinite(bound.error) || !split_slot) return bound;
    const std::size_t lower_count = split_elements(elements, *split_slot);
    const RoundingBound lower = bound_elements(elements.first(lower_count), *split_slot + 1);
    if (std::isinf(lower.error)) return bound;
    return merge_bounds(lower, bound_elements(elements.subspan(lower_count), *split_slot + 1));
  }

 private:
  // A slot with an invalid index is in a branch that is not taken, so any value can stand for it.
  double get_value(std::size_t slot, std::size_t element) const {
    const double value = arguments_[slot][arguments_[slot].size() == 1 ? 0 : element];
    return std::isnan(value) ? 0 : value;
  }

  // Keeps equal values on one side. Returns the size of the lower side; neither side is empty.
  std::size_t split_elements(std::span<std::uint32_t> elements, std::size_t slot) const {
    const auto middle = elements.begin() + std::ssize(elements) / 2;
    std::nth_element(
        elements.begin(), middle, elements.end(),
        [&](std::uint32_t a, std::uint32_t b) { return get_value(slot, a) < get_value(slot, b); });
    const double median = get_value(slot, *middle);
    const auto partition_below = [&](double threshold) {
      const auto is_below = [&](std::uint32_t element) {
        return get_value(slot, element) < threshold;
      };
      return static_cast<std::size_t>(std::partition(elements.begin(), elements.end(), is_below) -
                                      elements.begin());
    };
    const std::size_t lower_count = partition_below(median);
    return lower_count > 0 ? lower_count : partition_below(std::nextafter(median, HUGE_VAL));
  }

  const TermEvaluator& group_;
  std::span<const Argument> arguments_;
  std::span<const RoundingBound> slot_bounds_;
};

}  // namespace

RoundingBound bound_by_partition(const TermEvaluator& group, std::span<const Argument> arguments,
                                 std::size_t element_count,
                                 std::span<const RoundingBound> slot_bounds) {
  std::vector<std::uint32_t> elements(element_count);
  std::iota(elements.begin(), elements.end(), 0U);
  return ElementPartition(group, arguments, slot_bounds).bound_elements(elements, 0);
}

void RoundedSumBound::add_summands(const RoundingBound& summand, std::size_t max_count) {
  const RoundingBound part = bound_sums(summand, static_cast<double>(max_count));
  unrounded_ = {unrounded_.range + part.range, (unrounded_.error + part.error) * (1 + 0x1p-51),
                get_common_denominator(unrounded_.denominator, part.denominator),
                unrounded_.is_rational && part.is_rational};
  summand_count_ += static_cast<double>(max_count);
}

// Each partial sum is in the range up to rounding, and each addition but the first may round.
RoundingBound RoundedSumBound::get_bound() const {
  if (summand_count_ <= 1 || is_representable(unrounded_)) return unrounded_;
  const double rounding = (summand_count_ - 1) * 0x1.01p-53 * get_magnitude(unrounded_.range);
  RoundingBound bound = unrounded_;
  bound.error = (bound.error + rounding) * (1 + 0x1p-51);
  bound.range = widen(bound.range, rounding);
  return bound;
}

}  // namespace ftpl
