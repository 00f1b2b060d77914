#include "model/structure/formula/term_losses.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"
#include "combinatorial/solution_set.h"
#include "formula/lanewise.h"
#include "model/structure/formula/term_bounds.h"
#include "numeric/simd/element.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

constexpr std::uint32_t kNotFixed = std::numeric_limits<std::uint32_t>::max();

void add_to_targets(const TermBatch& batch, std::span<const double> values,
                    std::span<double> costs) {
  if (batch.has_consecutive_targets) {
    const std::span sums = costs.subspan(batch.targets[0], values.size());
    return formula::apply_lanewise(formula::LanewiseOperation::kAdd, sums, values, sums);
  }
  for (std::size_t i = 0; i < values.size(); ++i) costs[batch.targets[i]] += values[i];
}

// `entries` begins with fixed entries, at their positions. Any other index is appended.
template <typename Entry, typename Value>
void add_to_entry(std::vector<Entry>& entries, std::uint32_t position, std::size_t index,
                  const Value& value) {
  if (position == kNotFixed) {
    entries.push_back({index, value});
  } else {
    entries[position].value = entries[position].value + value;
  }
}

// Sums the entries from position `first` on that have the same index, in their order.
template <typename Entry>
void merge_appended_entries(std::vector<Entry>& entries, std::size_t first) {
  if (entries.size() <= first + 1) return;
  std::stable_sort(entries.begin() + static_cast<std::ptrdiff_t>(first), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.index < b.index; });
  std::size_t last = first;
  for (std::size_t i = first + 1; i < entries.size(); ++i) {
    if (entries[i].index == entries[last].index) {
      entries[last].value = entries[last].value + entries[i].value;
    } else {
      entries[++last] = entries[i];
    }
  }
  entries.resize(last + 1);
}

}  // namespace

TermLosses::TermLosses(std::shared_ptr<const StructuredDomain> domain,
                       std::shared_ptr<const CombinatorialSolver> solver,
                       std::unique_ptr<const FormulaTerms> terms, TermLayout layout)
    : SummedLosses(std::move(domain), layout.get_cost_layout()),
      solver_(std::move(solver)),
      terms_(std::move(terms)),
      term_layout_(std::move(layout)) {}

const TermLosses::Plan& TermLosses::get_plan() const {
  return plan_.get([&] { return build_plan(); });
}

TermLosses::Plan TermLosses::build_plan() const {
  Plan plan{.batches = std::vector<TermBatch>(terms_->groups.size()),
            .positions = std::vector(get_layout().size(), kNotFixed)};
  std::vector<double> costs(get_layout().size());
  for (std::size_t index = 0; index < terms_->groups.size(); ++index) {
    const TermEvaluator& group = terms_->groups[index];
    if (plan.level_ranges.empty() && !group.get_group().is_linear &&
        !group.get_coordinate_slots().empty())
      plan.level_ranges = solver_->get_solutions().get_level_ranges();
    plan.has_dynamic_group |= group.is_dynamic();
    if (group.is_dynamic()) continue;
    group.clear_batch(plan.batches[index]);
    for (std::size_t term = 0; term < group.get_term_count() && group.varies_by_round(); ++term)
      term_layout_.append_elements(group, term, 1, plan.level_ranges, plan.batches[index]);
    group.cache_level_parts(plan.batches[index]);
    visit_batches(plan, index, 1, [&](const TermBatch& batch) {
      for (const std::uint32_t target : batch.targets) plan.positions[target] = 0;
      if (!group.varies_by_round()) add_to_targets(batch, evaluate_batch(index, batch, 1), costs);
    });
  }
  for (std::size_t index = 0; index < costs.size(); ++index) {
    if (plan.positions[index] == kNotFixed) continue;
    plan.positions[index] = static_cast<std::uint32_t>(plan.fixed_entries.size());
    plan.fixed_entries.push_back({index, costs[index]});
  }
  // A dense entry costs several times less than a listed one, and a list includes invariant
  // entries.
  constexpr std::size_t kListedEntryCost = 8;
  if (!plan.has_dynamic_group &&
      kListedEntryCost * plan.fixed_entries.size() >= get_first_invariant_index())
    plan.dense_costs.assign_range(std::span(costs).first(get_first_invariant_index()));
  return plan;
}

void TermLosses::visit_batches(const Plan& plan, std::size_t group, std::size_t round,
                               const BatchVisitor& visit) const {
  constexpr std::size_t kMinBatchSize = 1U << 14U;
  const TermEvaluator& evaluator = terms_->groups[group];
  if (evaluator.varies_by_round() && !evaluator.is_dynamic()) return visit(plan.batches[group]);
  thread_local TermBatch batch;
  for (std::size_t term = 0; term < evaluator.get_term_count();) {
    evaluator.clear_batch(batch);
    for (; term < evaluator.get_term_count() && batch.size() < kMinBatchSize; ++term)
      term_layout_.append_elements(evaluator, term, round, plan.level_ranges, batch);
    visit(batch);
    if (term < evaluator.get_term_count()) Cancellation::check();
  }
}

std::span<const double> TermLosses::evaluate_batch(std::size_t group, const TermBatch& batch,
                                                   std::size_t round) const {
  thread_local TermWorkspace workspace;
  const std::size_t first_invalid = terms_->groups[group].evaluate(batch, round, workspace);
  if (first_invalid < batch.size())
    terms_->groups[group].throw_value_error(batch, first_invalid, round,
                                            workspace.values[first_invalid]);
  return workspace.values;
}

void TermLosses::throw_overflow_error(std::size_t round) const {
  throw_input_error("{}: a sum of terms is infinite in round {}; expected a finite number",
                    terms_->inputs.get_loss().source_location, round);
}

void TermLosses::read_dense_entries(std::size_t round, std::span<double> costs) const {
  const Plan& plan = get_plan();
  std::ranges::copy(plan.dense_costs, costs.begin());
  for (std::size_t group = 0; group < plan.batches.size(); ++group) {
    const TermBatch& batch = plan.batches[group];
    if (batch.size() > 0) add_to_targets(batch, evaluate_batch(group, batch, round), costs);
  }
  if (find_first_non_finite(costs) < costs.size()) throw_overflow_error(round);
}

void TermLosses::list_entries(std::size_t round, std::vector<CostEntry>& entries) const {
  const Plan& plan = get_plan();
  entries = plan.fixed_entries;
  for (std::size_t group = 0; group < terms_->groups.size(); ++group) {
    if (!terms_->groups[group].varies_by_round()) continue;
    const auto add_batch = [&](const TermBatch& batch) {
      const std::span values = evaluate_batch(group, batch, round);
      for (std::size_t i = 0; i < values.size(); ++i)
        add_to_entry(entries, plan.positions[batch.targets[i]], batch.targets[i], values[i]);
    };
    visit_batches(plan, group, round, std::cref(add_batch));
  }
  merge_appended_entries(entries, plan.fixed_entries.size());
  for (const CostEntry& entry : entries) {
    if (!std::isfinite(entry.value)) throw_overflow_error(round);
  }
}

void TermLosses::add_exact_terms(bool varies_by_round, std::size_t round, std::size_t end_index,
                                 std::vector<ExactCostEntry>& entries) const {
  const Plan& plan = get_plan();
  for (std::size_t group = 0; group < terms_->groups.size(); ++group) {
    const TermEvaluator& evaluator = terms_->groups[group];
    if (evaluator.varies_by_round() != varies_by_round) continue;
    visit_batches(plan, group, round, [&](const TermBatch& batch) {
      evaluate_batch(group, batch, round);  // throws for a value that is not finite
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const std::size_t target = batch.targets[i];
        if (target >= end_index) continue;
        Cancellation::check();
        add_to_entry(entries, plan.positions[target], target,
                     evaluator.evaluate_exactly(batch, i, round));
      }
    });
  }
}

void TermLosses::list_exact_entries(std::size_t round, std::size_t end_index,
                                    std::vector<ExactCostEntry>& entries) const {
  const std::vector<ExactCostEntry>& fixed = exact_fixed_entries_.get([&] {
    std::vector<ExactCostEntry> sums;
    for (const CostEntry& entry : get_plan().fixed_entries) sums.push_back({entry.index});
    add_exact_terms(false, 1, get_layout().size(), sums);
    return sums;
  });
  entries.assign(fixed.begin(),
                 std::ranges::lower_bound(fixed, end_index, {}, &ExactCostEntry::index));
  const std::size_t fixed_count = entries.size();
  add_exact_terms(true, round, end_index, entries);
  merge_appended_entries(entries, fixed_count);
}

// Tries the box of all slots, then boxes of levels, and last the arguments of each round.
RoundingBound TermLosses::bound_group(std::size_t group, IndexRange round_range) const {
  const TermEvaluator& evaluator = terms_->groups[group];
  const std::vector<RoundingBound> slot_bounds = evaluator.bound_slots(round_range);
  const RoundingBound box_bound = evaluator.bound_value(slot_bounds);
  if (std::isfinite(box_bound.error)) return box_bound;
  TermWorkspace workspace;
  for (const bool reads_rounds : {false, true}) {
    RoundingBound bound;
    const std::size_t round_count = reads_rounds || evaluator.is_dynamic() ? round_range.count : 1;
    for (std::size_t i = 0; i < round_count && std::isfinite(bound.error); ++i) {
      visit_batches(get_plan(), group, round_range.first + i, [&](const TermBatch& batch) {
        if (reads_rounds) {
          evaluator.read_arguments(batch, round_range.first + i, workspace);
        } else {
          workspace.arguments.assign_range(std::span(batch.values).first(slot_bounds.size()));
        }
        bound = merge_bounds(
            bound, bound_by_partition(evaluator, workspace.arguments, batch.size(), slot_bounds));
      });
    }
    if (std::isfinite(bound.error)) return bound;
  }
  return box_bound;
}

CostRounding TermLosses::bound_cost_rounding(IndexRange round_range) const {
  const std::vector<GroupBounds>& groups = group_bounds_.get([&] {
    std::vector<GroupBounds> bounds(terms_->groups.size());
    for (std::size_t group = 0; group < bounds.size(); ++group) {
      bounds[group].counts = term_layout_.count_summands(terms_->groups[group]);
      if (!terms_->groups[group].varies_by_round())
        bounds[group].invariant_bound = bound_group(group, {1, 1});
    }
    return bounds;
  });
  RoundedSumBound entry;
  RoundedSumBound constant;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto& [counts, invariant_bound] = groups[group];
    RoundingBound bound =
        terms_->groups[group].varies_by_round() ? bound_group(group, round_range) : invariant_bound;
    if (counts.may_subtract) bound.range = get_hull(bound.range, -bound.range);
    entry.add_summands(bound, counts.per_entry);
    constant.add_summands(bound, counts.constant);
  }
  return {entry.get_bound(), constant.get_bound()};
}

RoundingBound TermLosses::bound_rounding(IndexRange round_range) const {
  const CostRounding bound = bound_cost_rounding(round_range);
  return merge_bounds(bound.terms, bound.constant);
}

bool TermLosses::has_zero_slope(std::size_t k) const {
  return !get_plan().has_dynamic_group && get_plan().positions[k] == kNotFixed;
}

bool TermLosses::has_undecided_value() const {
  return std::ranges::any_of(terms_->groups, &TermEvaluator::has_undecided_branch);
}

}  // namespace ftpl
