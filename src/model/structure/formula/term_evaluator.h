// Evaluates a group of terms as one formula over arrays. Each element of the arrays is a term at
// one combination of its coordinates' levels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formula/exact.h"
#include "formula/robust_formula.h"
#include "formula/terms.h"
#include "model/structure/formula/term_inputs.h"
#include "model/structure/formula/term_stages.h"

namespace ftpl {

// The level of a coordinate in one element.
struct SlotLevel {
  // Stands for the distance between levels, at which a linear term gives its slope.
  static constexpr Level kStep = std::numeric_limits<Level>::max();

  Level level = 0;
  double value = 0;  // NaN if the coordinate's index is invalid
};

// A list of elements, with their arguments that do not depend on the round variables.
struct TermBatch {
  std::vector<std::uint32_t> terms{};    // per element
  std::vector<std::uint32_t> targets{};  // per element: the cost entry to which its value is added
  std::vector<std::uint32_t> subtracted_elements{};  // increasing; their values are negated
  std::vector<std::vector<double>> values{};  // per slot: of a coordinate or a number, per element
  std::vector<std::vector<Level>> levels{};   // per slot: of a coordinate, per element
  bool is_identity = true;                    // terms[i] == i
  bool has_consecutive_targets = true;
  // From TermEvaluator::cache_level_parts, or else empty.
  std::vector<std::vector<double>> level_parts{};  // per TermStages::level_parts, per element
  std::vector<std::uint32_t> term_ends{};          // per term: the end of its elements

  std::size_t size() const { return terms.size(); }
};

struct TermWorkspace {
  std::vector<double> values{};       // per element
  std::vector<Argument> arguments{};  // per slot
  std::vector<std::vector<double>> columns{};
  std::vector<double> term_values{};
};

// Thread-safe. Rounds are one-based. If is_dynamic(), a batch holds for only one round.
class TermEvaluator {
 public:
  // Keeps a reference to `inputs`.
  TermEvaluator(const TermInputs& inputs, TermGroup group);

  const TermGroup& get_group() const { return group_; }
  std::size_t get_term_count() const { return group_.roots.size(); }
  std::span<const std::size_t> get_coordinate_slots() const { return coordinate_slots_; }
  // Whether the index of a coordinate depends on the round.
  bool is_dynamic() const { return is_dynamic_; }
  bool varies_by_round() const { return varies_by_round_; }
  bool has_undecided_branch() const { return body_.has_undecided_branch(); }

  void clear_batch(TermBatch& batch) const;
  // `levels` has an entry for each of get_coordinate_slots().
  void append_element(std::size_t term, std::size_t target, std::span<const SlotLevel> levels,
                      TermBatch& batch) const;

  // Speeds up the evaluation of a complete batch, in order of its terms, for many rounds.
  void cache_level_parts(TermBatch& batch) const;

  // Sets workspace.arguments.
  void read_arguments(const TermBatch& batch, std::size_t round, TermWorkspace& workspace) const;
  // Sets workspace.values. Returns the first element whose value is not finite, or batch.size().
  std::size_t evaluate(const TermBatch& batch, std::size_t round, TermWorkspace& workspace) const;
  ExactReal evaluate_exactly(const TermBatch& batch, std::size_t element, std::size_t round) const;
  // Throws InputError for an element whose `value` is not finite.
  [[noreturn]] void throw_value_error(const TermBatch& batch, std::size_t element,
                                      std::size_t round, double value) const;

  // A bound for each slot, over all terms and levels.
  std::vector<RoundingBound> bound_slots(IndexRange rounds) const;
  // Bounds the value of an element, before any negation. The error is infinite if the slots' ranges
  // contain a singularity.
  RoundingBound bound_value(std::span<const RoundingBound> slot_bounds) const;

 private:
  enum class SlotKind : std::uint8_t { kNumber, kCoordinate, kRoundVariable, kRoundElement };

  struct Slot {
    SlotKind kind = SlotKind::kNumber;
    // Its variables in the order of the terms, or one variable that all terms share. For elements,
    // the arrays.
    std::vector<IndexRange> runs{};
    RoundingBound bound{};  // of a number or a coordinate
  };

  std::vector<Slot> describe_slots() const;
  Slot describe_slot(std::size_t slot) const;
  RoundingBound bound_axes(std::span<const IndexRange> coordinates) const;
  RoundingBound bound_slot(std::size_t slot, IndexRange rounds) const;
  std::vector<ExactVariable> describe_body_variables() const;
  void read_term_values(std::size_t slot, std::size_t round, std::vector<double>& values) const;
  void evaluate_in_stages(const TermStages& stages, const TermBatch& batch, std::size_t round,
                          TermWorkspace& workspace) const;
  formula::ExactEvaluation evaluate_element(const TermBatch& batch, std::size_t element,
                                            std::size_t round) const;

  const TermInputs& inputs_;
  TermGroup group_;
  std::vector<Slot> slots_;
  RobustFormula body_;
  std::vector<std::size_t> coordinate_slots_;
  std::vector<std::size_t> number_slots_;
  std::optional<TermStages> stages_;
  std::vector<std::vector<double>>
      numbers_;  // per slot: of a number, per term, if `stages_` is set
  bool is_dynamic_ = false;
  bool varies_by_round_ = false;
};

}  // namespace ftpl
