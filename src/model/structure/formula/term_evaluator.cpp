#include "model/structure/formula/term_evaluator.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "base/error.h"
#include "formula/error_analysis.h"
#include "model/domain/exact_coordinates.h"
#include "numeric/simd/element.h"

namespace ftpl {
namespace {

// For the values that a coordinate slot takes. A linear term takes only the first level and the
// step.
RoundingBound bound_slot_axis(const LevelAxis& axis, bool is_linear) {
  if (is_linear) {
    return merge_bounds(bound_value(axis.lower, axis.values.front()),
                        bound_value(axis.step, axis.step.to_double()));
  }
  const ExactReal upper = axis.lower + axis.step * ExactReal(axis.get_level_count() - 1.0);
  return make_exact_axis(axis.lower, upper, axis.values.size(),
                         {axis.values.front(), axis.values.back()})
      .bound;
}

void include_bound(std::optional<RoundingBound>& total, const RoundingBound& part) {
  total = total ? merge_bounds(*total, part) : part;
}

}  // namespace

TermEvaluator::TermEvaluator(const TermInputs& inputs, TermGroup group)
    : inputs_(inputs),
      group_(std::move(group)),
      slots_(describe_slots()),
      body_(group_.body, describe_body_variables()) {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    const SlotKind kind = slots_[slot].kind;
    const bool is_element =
        inputs_.get_node(group_.leaves[slot]).kind == formula::Node::Kind::kElement;
    if (kind == SlotKind::kNumber) number_slots_.push_back(slot);
    if (kind == SlotKind::kCoordinate) coordinate_slots_.push_back(slot);
    is_dynamic_ |= is_element && kind == SlotKind::kCoordinate;
    varies_by_round_ |= is_element;
    if (kind != SlotKind::kRoundVariable) continue;
    for (const IndexRange run : slots_[slot].runs)
      varies_by_round_ |= run.count > 1 || run.first != inputs_.get_loss().get_horizon_variable();
  }
  if (is_dynamic_ || !varies_by_round_ || group_.is_linear) return;
  std::vector<TermDependence> dependences(slots_.size(), kOnRound);
  for (const std::size_t slot : number_slots_) dependences[slot] = kOnTermOnly;
  for (const std::size_t slot : coordinate_slots_) dependences[slot] = kOnLevels;
  stages_ = split_into_stages(group_.body, dependences);
  if (!stages_) return;
  numbers_.resize(slots_.size());
  for (const std::size_t slot : number_slots_) {
    for (std::size_t term = 0; term < get_term_count(); ++term)
      numbers_[slot].push_back(inputs_.get_node(group_.get_leaves(term)[slot]).number);
  }
}

std::vector<TermEvaluator::Slot> TermEvaluator::describe_slots() const {
  std::vector<Slot> slots(group_.slot_count);
  for (std::size_t slot = 0; slot < slots.size(); ++slot) slots[slot] = describe_slot(slot);
  return slots;
}

TermEvaluator::Slot TermEvaluator::describe_slot(std::size_t slot) const {
  const formula::Node& first = inputs_.get_node(group_.leaves[slot]);
  Slot description;
  std::optional<RoundingBound> number_bound;
  bool is_shared = true;
  for (std::size_t term = 0; term < get_term_count(); ++term) {
    const formula::Node& node = inputs_.get_node(group_.get_leaves(term)[slot]);
    is_shared &= node.variable == first.variable;
    if (node.kind == formula::Node::Kind::kNumber) {
      include_bound(number_bound, formula::bound_number(node));
    } else if (node.kind == formula::Node::Kind::kVariable) {
      append_to_runs(description.runs, node.variable);
    } else if (!std::ranges::contains(description.runs, node.variable, &IndexRange::first)) {
      description.runs.push_back({node.variable, node.array_size});
    }
  }
  if (number_bound) return {.bound = *number_bound};
  if (is_shared) description.runs.resize(1);
  if (first.variable < inputs_.get_loss().dimension) {
    description.kind = SlotKind::kCoordinate;
    description.bound = bound_axes(description.runs);
  } else {
    description.kind = first.kind == formula::Node::Kind::kVariable ? SlotKind::kRoundVariable
                                                                    : SlotKind::kRoundElement;
  }
  return description;
}

RoundingBound TermEvaluator::bound_axes(std::span<const IndexRange> coordinates) const {
  std::optional<RoundingBound> bound;
  const LevelAxis* last_axis = nullptr;
  for (const IndexRange run : coordinates) {
    for (std::size_t k = run.first; k < run.first + run.count; ++k) {
      const LevelAxis& axis = inputs_.get_domain().get_axis(k);
      if (std::exchange(last_axis, &axis) != &axis)
        include_bound(bound, bound_slot_axis(axis, group_.is_linear));
    }
  }
  return bound.value_or(RoundingBound{});
}

RoundingBound TermEvaluator::bound_slot(std::size_t slot, IndexRange rounds) const {
  const Slot& description = slots_[slot];
  if (description.kind == SlotKind::kNumber || description.kind == SlotKind::kCoordinate)
    return description.bound;
  std::optional<RoundingBound> bound;
  for (const IndexRange run : description.runs)
    include_bound(bound, inputs_.get_loss().bound_variables(run, rounds));
  return bound.value_or(RoundingBound{});
}

std::vector<RoundingBound> TermEvaluator::bound_slots(IndexRange rounds) const {
  std::vector<RoundingBound> bounds(slots_.size());
  for (std::size_t slot = 0; slot < bounds.size(); ++slot) bounds[slot] = bound_slot(slot, rounds);
  return bounds;
}

RoundingBound TermEvaluator::bound_value(std::span<const RoundingBound> slot_bounds) const {
  return formula::analyze_errors(group_.body.tree(), slot_bounds).back();
}

std::vector<ExactVariable> TermEvaluator::describe_body_variables() const {
  std::vector<ExactVariable> variables(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot)
    variables[slot].get_bound = [this, slot] {
      return bound_slot(slot, {1, inputs_.get_loss().rounds});
    };
  return variables;
}

void TermEvaluator::clear_batch(TermBatch& batch) const {
  batch.terms.clear();
  batch.targets.clear();
  batch.subtracted_elements.clear();
  batch.level_parts.clear();
  batch.term_ends.clear();
  batch.values.resize(std::max(batch.values.size(), slots_.size()));
  batch.levels.resize(batch.values.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    batch.values[slot].clear();
    batch.levels[slot].clear();
  }
  batch.is_identity = true;
  batch.has_consecutive_targets = true;
}

void TermEvaluator::append_element(std::size_t term, std::size_t target,
                                   std::span<const SlotLevel> levels, TermBatch& batch) const {
  batch.is_identity &= term == batch.size();
  batch.has_consecutive_targets &= batch.size() == 0 || target == batch.targets[0] + batch.size();
  batch.terms.push_back(static_cast<std::uint32_t>(term));
  batch.targets.push_back(static_cast<std::uint32_t>(target));
  for (std::size_t i = 0; i < levels.size(); ++i) {
    batch.values[coordinate_slots_[i]].push_back(levels[i].value);
    batch.levels[coordinate_slots_[i]].push_back(levels[i].level);
  }
  for (const std::size_t slot : number_slots_)
    batch.values[slot].push_back(inputs_.get_node(group_.get_leaves(term)[slot]).number);
}

// Writes one value per term, or a single value that all terms share.
void TermEvaluator::read_term_values(std::size_t slot, std::size_t round,
                                     std::vector<double>& values) const {
  const LossFormula& loss = inputs_.get_loss();
  const std::vector<IndexRange>& runs = slots_[slot].runs;
  if (slots_[slot].kind == SlotKind::kRoundElement) {
    values.assign(get_term_count(), NAN);
    for (std::size_t term = 0; term < values.size(); ++term) {
      if (const auto variable = inputs_.find_variable(group_.get_leaves(term)[slot], round))
        loss.read_variables(*variable, round, {&values[term], 1});
    }
    return;
  }
  values.resize(runs.size() == 1 ? runs[0].count : get_term_count());
  for (std::size_t first = 0; const IndexRange run : runs) {
    loss.read_variables(run.first, round, std::span(values).subspan(first, run.count));
    first += run.count;
  }
}

void TermEvaluator::read_arguments(const TermBatch& batch, std::size_t round,
                                   TermWorkspace& workspace) const {
  workspace.arguments.resize(slots_.size());
  workspace.columns.resize(std::max(workspace.columns.size(), slots_.size()));
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].kind == SlotKind::kNumber || slots_[slot].kind == SlotKind::kCoordinate) {
      workspace.arguments[slot] = batch.values[slot];
      continue;
    }
    std::vector<double>& column = workspace.columns[slot];
    const std::vector<double>& term_values = workspace.term_values;
    read_term_values(slot, round, workspace.term_values);
    if (term_values.size() == 1 || (batch.is_identity && batch.size() == term_values.size())) {
      column.swap(workspace.term_values);
    } else {
      column.resize(batch.size());
      for (std::size_t i = 0; i < column.size(); ++i) column[i] = term_values[batch.terms[i]];
    }
    workspace.arguments[slot] = column;
  }
}

void TermEvaluator::cache_level_parts(TermBatch& batch) const {
  if (!stages_ || batch.size() == 0) return;
  const std::vector<Argument> arguments(batch.values.begin(), batch.values.end());
  for (const Formula& part : stages_->level_parts) {
    part.evaluate(std::span(arguments).first(slots_.size()),
                  batch.level_parts.emplace_back(batch.size()));
  }
  for (std::size_t term = 0; term < get_term_count(); ++term) {
    batch.term_ends.push_back(static_cast<std::uint32_t>(
        std::ranges::upper_bound(batch.terms, term) - batch.terms.begin()));
  }
}

// workspace.columns holds the slots per term, and then the round parts per element.
void TermEvaluator::evaluate_in_stages(const TermStages& stages, const TermBatch& batch,
                                       std::size_t round, TermWorkspace& workspace) const {
  const std::size_t part_count = stages.round_parts.size();
  workspace.columns.resize(std::max(workspace.columns.size(), slots_.size() + part_count));
  workspace.arguments.assign(numbers_.begin(), numbers_.end());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].kind == SlotKind::kNumber || slots_[slot].kind == SlotKind::kCoordinate)
      continue;
    read_term_values(slot, round, workspace.columns[slot]);
    workspace.arguments[slot] = workspace.columns[slot];
  }
  const std::span columns = std::span(workspace.columns).subspan(slots_.size(), part_count);
  workspace.term_values.resize(get_term_count());
  for (std::size_t part = 0; part < part_count; ++part) {
    stages.round_parts[part].evaluate(workspace.arguments, workspace.term_values);
    columns[part].resize(batch.size());
    double* const column = columns[part].data();
    for (std::size_t term = 0, begin = 0; term < get_term_count(); begin = batch.term_ends[term++])
      std::fill(column + begin, column + batch.term_ends[term],
                double{workspace.term_values[term]});
  }
  workspace.arguments.assign(columns.begin(), columns.end());
  workspace.arguments.append_range(batch.level_parts);
  stages.combination.evaluate(workspace.arguments, workspace.values);
}

std::size_t TermEvaluator::evaluate(const TermBatch& batch, std::size_t round,
                                    TermWorkspace& workspace) const {
  workspace.values.resize(batch.size());
  std::size_t first_invalid = 0;
  if (stages_ && !batch.term_ends.empty()) {
    evaluate_in_stages(*stages_, batch, round, workspace);
    first_invalid = find_first_non_finite(workspace.values);
  }
  if (first_invalid < batch.size()) {
    read_arguments(batch, round, workspace);
    const auto evaluate_one = [&](std::size_t element) {
      return evaluate_element(batch, element, round).value;
    };
    first_invalid = body_.evaluate(workspace.arguments, workspace.values, std::cref(evaluate_one));
  }
  for (const std::uint32_t element : batch.subtracted_elements)
    workspace.values[element] = -workspace.values[element];
  return first_invalid;
}

formula::ExactEvaluation TermEvaluator::evaluate_element(const TermBatch& batch,
                                                         std::size_t element,
                                                         std::size_t round) const {
  const std::span leaves = group_.get_leaves(batch.terms[element]);
  std::vector<ExactReal> arguments(slots_.size());
  std::vector<std::size_t> invalid_slots;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].kind == SlotKind::kNumber) {
      arguments[slot] = formula::get_exact_number(inputs_.get_node(leaves[slot]));
    } else if (const auto variable = inputs_.find_variable(leaves[slot], round); !variable) {
      invalid_slots.push_back(slot);
    } else if (slots_[slot].kind == SlotKind::kCoordinate) {
      const LevelAxis& axis = inputs_.get_domain().get_axis(*variable);
      const Level level = batch.levels[slot][element];
      arguments[slot] = level == SlotLevel::kStep
                            ? axis.step
                            : axis.lower + axis.step * ExactReal(static_cast<double>(level));
    } else {
      double value = 0;
      inputs_.get_loss().read_variables(*variable, round, {&value, 1});
      arguments[slot] = to_exact(value, inputs_.get_loss().get_notation(*variable));
    }
  }
  return formula::evaluate_tree_exactly(group_.body.tree(), arguments, invalid_slots);
}

ExactReal TermEvaluator::evaluate_exactly(const TermBatch& batch, std::size_t element,
                                          std::size_t round) const {
  const ExactReal value = evaluate_element(batch, element, round).value;
  return std::ranges::binary_search(batch.subtracted_elements, element) ? -value : value;
}

void TermEvaluator::throw_value_error(const TermBatch& batch, std::size_t element,
                                      std::size_t round, double value) const {
  const LossFormula& loss = inputs_.get_loss();
  const std::span leaves = group_.get_leaves(batch.terms[element]);
  if (const auto invalid = evaluate_element(batch, element, round).invalid_index) {
    const std::size_t slot = group_.body.tree()[invalid->element].variable;
    throw_input_error("{}: in round {}, {}", loss.source_location, round,
                      inputs_.describe_invalid_index(leaves[slot], round));
  }
  std::map<std::size_t, double> coordinates;
  for (const std::size_t slot : coordinate_slots_) {
    const auto k = inputs_.find_variable(leaves[slot], round);
    if (k && !group_.is_linear) coordinates[*k] = batch.values[slot][element];
  }
  std::string point;
  for (const auto& [k, coordinate] : coordinates)
    point += fmt::format("{} w{} = {}", point.empty() ? " where" : ",", k + 1, coordinate);
  throw_input_error("{}: the term {}{} is {} in round {}{}; expected a finite number",
                    loss.source_location, group_.is_linear ? "in " : "",
                    loss.formula.describe_node(group_.roots[batch.terms[element]]),
                    std::isnan(value) ? "undefined (NaN)" : "infinite", round, point);
}

}  // namespace ftpl
