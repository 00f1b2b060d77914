#include "model/structure/formula/term_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Advances to the next combination of levels, with the last coordinate varying fastest. Returns
// false after the last one.
bool advance_scope_levels(std::span<const std::size_t> scope, std::span<const LevelRange> ranges,
                          std::span<Level> levels) {
  for (std::size_t i = scope.size(); i-- > 0;) {
    if (levels[i]++ < ranges[scope[i]].highest) return true;
    levels[i] = ranges[scope[i]].lowest;
  }
  return false;
}

}  // namespace

std::expected<TermLayout, NotApplicable> TermLayout::build(
    const TermInputs& inputs, const std::deque<TermEvaluator>& groups) {
  TermLayout layout(inputs);
  for (const TermEvaluator& group : groups) {
    for (std::size_t term = 0; term < group.get_term_count() && !group.get_group().is_linear;
         ++term) {
      Cancellation::check();
      if (auto result = layout.collect_scopes(group, term); !result)
        return std::unexpected(std::move(result.error()));
    }
  }
  layout.add_factors();
  return layout;
}

std::expected<void, NotApplicable> TermLayout::collect_scopes(const TermEvaluator& group,
                                                              std::size_t term) {
  const double earlier_argument_count = argument_count_;
  const std::size_t last_round = group.is_dynamic() ? inputs_->get_loss().rounds : 1;
  Scope scope;
  for (std::size_t round = 1; round <= last_round; ++round) {
    find_scope(group, term, round, scope);
    if (scope.empty() || is_slope(scope)) continue;
    double table_size = 1;
    for (const std::size_t k : scope) table_size *= get_level_count(k);
    const FactorOrigin origin{group.get_group().roots[term], group.is_dynamic() ? round : 0};
    const auto [found, is_new] = factor_indices_.try_emplace(scope, origins_.size());
    if (is_new) {
      origins_.push_back(origin);
      entry_count_ += table_size;
    }
    origins_[found->second].varies_by_round |= group.varies_by_round();
    argument_count_ = std::max(
        argument_count_,
        earlier_argument_count + table_size * static_cast<double>(group.get_group().slot_count));
    if (entry_count_ <= kMaxFactorEntries && argument_count_ <= kMaxTermArguments) continue;
    const std::string limit = entry_count_ > kMaxFactorEntries
                                  ? fmt::format("{} entries", kMaxFactorEntries)
                                  : fmt::format("{} values of variables", kMaxTermArguments);
    return std::unexpected(NotApplicable{fmt::format(
        "the term {} depends on {} coordinate{}, and its table takes those of the loss past the "
        "limit of {}",
        describe_origin(origin), scope.size(), scope.size() == 1 ? "" : "s", limit)});
  }
  return {};
}

// Renumbers the factors so that those that vary by round come first.
void TermLayout::add_factors() {
  const std::vector<FactorOrigin> collected = std::exchange(origins_, {});
  std::vector<decltype(factor_indices_)::iterator> scopes(collected.size());
  for (auto entry = factor_indices_.begin(); entry != factor_indices_.end(); ++entry)
    scopes[entry->second] = entry;
  for (const bool varies_by_round : {true, false}) {
    first_invariant_index_ = layout_.size();
    for (std::size_t i = 0; i < collected.size(); ++i) {
      if (collected[i].varies_by_round != varies_by_round) continue;
      std::vector<Level> level_counts;
      for (const std::size_t k : scopes[i]->first) level_counts.push_back(get_level_count(k));
      scopes[i]->second = layout_.add_factor(scopes[i]->first, std::move(level_counts));
      origins_.push_back(collected[i]);
    }
  }
}

void TermLayout::find_scope(const TermEvaluator& group, std::size_t term, std::size_t round,
                            Scope& scope) const {
  scope.clear();
  for (const std::size_t slot : group.get_coordinate_slots()) {
    const auto k = inputs_->find_variable(group.get_group().get_leaves(term)[slot], round);
    if (k && get_level_count(*k) > 1) scope.push_back(*k);
  }
  std::ranges::sort(scope);
  scope.erase(std::ranges::unique(scope).begin(), scope.end());
}

std::string TermLayout::describe_origin(const FactorOrigin& origin) const {
  const std::string text = inputs_->get_loss().formula.describe_node(origin.root);
  return origin.round == 0 ? text : fmt::format("{} of round {}", text, origin.round);
}

// f(lower + level * step) = f(lower) + level * f(step).
void TermLayout::append_linear_elements(const TermEvaluator& group, std::size_t term,
                                        std::size_t round, TermBatch& batch) const {
  const auto append = [&](std::size_t target, SlotLevel level) {
    group.append_element(term, target, {&level, 1}, batch);
  };
  const auto k = inputs_->find_variable(
      group.get_group().get_leaves(term)[group.get_coordinate_slots()[0]], round);
  if (!k) return append(layout_.get_constant_index(), {0, NAN});
  const LevelAxis& axis = inputs_->get_domain().get_axis(*k);
  const bool is_zero_based = axis.lower.get_sign() == 0 && axis.get_level_count() > 1;
  if (axis.get_level_count() > 1)
    append(*k, {SlotLevel::kStep, is_zero_based ? axis.values[1] : axis.step.to_double()});
  if (!is_zero_based) append(layout_.get_constant_index(), {0, axis.values[0]});
}

void TermLayout::append_elements(const TermEvaluator& group, std::size_t term, std::size_t round,
                                 std::span<const LevelRange> level_ranges, TermBatch& batch) const {
  if (group.get_group().is_linear) return append_linear_elements(group, term, round, batch);
  Scope scope;
  find_scope(group, term, round, scope);
  // Per coordinate slot: its axis, or null for an invalid index, and its position in `levels`.
  std::vector<std::pair<const LevelAxis*, std::size_t>> sources;
  for (const std::size_t slot : group.get_coordinate_slots()) {
    const auto k = inputs_->find_variable(group.get_group().get_leaves(term)[slot], round);
    sources.emplace_back(k ? &inputs_->get_domain().get_axis(*k) : nullptr,
                         std::ranges::find(scope, k) - scope.begin());
  }
  std::vector<Level> levels(scope.size() + 1);  // the last is the 0 of the slots outside the scope
  for (std::size_t i = 0; i < scope.size(); ++i) levels[i] = level_ranges[scope[i]].lowest;
  std::vector<SlotLevel> slot_levels(sources.size());
  const bool has_factor = !scope.empty() && !is_slope(scope);
  const CostFactor* factor = has_factor ? &layout_.factors()[factor_indices_.at(scope)] : nullptr;
  do {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto [axis, position] = sources[i];
      slot_levels[i] = {levels[position], axis != nullptr ? axis->values[levels[position]] : NAN};
    }
    if (factor != nullptr) {
      std::size_t index = 0;
      for (std::size_t i = 0; i < scope.size(); ++i)
        index = index * factor->level_counts[i] + levels[i];
      group.append_element(term, factor->offset + index, slot_levels, batch);
      continue;
    }
    // f(level) = f(0) + level * (f(1) - f(0)).
    if (levels[0] == 0)
      group.append_element(term, layout_.get_constant_index(), slot_levels, batch);
    if (scope.empty()) break;
    if (levels[0] == 0)
      batch.subtracted_elements.push_back(static_cast<std::uint32_t>(batch.size()));
    group.append_element(term, scope[0], slot_levels, batch);
  } while (advance_scope_levels(scope, level_ranges, levels));
}

SummandCounts TermLayout::count_summands(const TermEvaluator& group) const {
  const bool is_linear = group.get_group().is_linear;
  const std::size_t term_count = group.get_term_count();
  if (group.is_dynamic()) return {(is_linear ? 1 : 2) * term_count, term_count, !is_linear};
  SummandCounts counts;
  std::map<Scope, std::size_t> scope_counts;
  Scope scope;
  for (std::size_t term = 0; term < term_count; ++term) {
    find_scope(group, term, 1, scope);
    const bool subtracts = !is_linear && is_slope(scope);
    counts.may_subtract |= subtracts;
    if (scope.empty() || subtracts ||
        (is_linear && inputs_->get_domain().get_axis(scope[0]).lower.get_sign() != 0)) {
      ++counts.constant;
    }
    if (!scope.empty())
      counts.per_entry = std::max(counts.per_entry, scope_counts[scope] += subtracts ? 2 : 1);
  }
  return counts;
}

}  // namespace ftpl
