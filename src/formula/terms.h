// Splits a formula into additive terms.
//
// The split descends through +, - and negation, and so through sums; through a product with or a
// quotient by a factor without coordinates; and through a choice whose condition has none. Each
// term keeps a copy of those factors and conditions: c * (a - b) has the terms c * a and -(c * b).
#pragma once

#include <cstddef>
#include <expected>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/not_applicable.h"
#include "formula/exact_real.h"
#include "formula/formula.h"
#include "formula/tree.h"

namespace ftpl {

// Terms that differ only in their leaves, which are variables, numbers, and elements whose index
// depends on a variable. Each is `body` with variable j, called slot j, replaced by a leaf. The
// leaves of one slot have one Node::Kind, and are all coordinates or all not. The scope of a term
// is its leaves that are coordinates.
struct TermGroup {
  Formula body;
  std::size_t slot_count = 0;
  bool is_linear = false;  // each term is one coordinate times a value without coordinates
  // These are nodes of the formula that was split.
  std::vector<formula::NodeIndex> roots{};   // of each term, without the copied factors
  std::vector<formula::NodeIndex> leaves{};  // slot_count for each term

  std::span<const formula::NodeIndex> get_leaves(std::size_t term) const {
    return std::span(leaves).subspan(term * slot_count, slot_count);
  }
};

// The terms sum to `formula`, and one is undefined wherever it is. An array's variables must be all
// coordinates or all not. Refuses an index that depends on a coordinate, and terms whose total size
// exceeds twice the limit of an expanded formula.
std::expected<std::vector<TermGroup>, NotApplicable> split_into_terms(
    const Formula& formula, const std::function<bool(std::size_t variable)>& is_coordinate);

// The subtree at `root` as a group of one term.
TermGroup make_subtree_term(const Formula& formula, formula::NodeIndex root);

// coefficient * x * y, where an absent coordinate stands for 1. Both are zero-based.
struct BilinearEntry {
  std::optional<std::size_t> x{};
  std::optional<std::size_t> y{};
  ExactReal coefficient{};
};

// `formula` has `x_count` variables x, then `y_count` variables y. The entries sum to it, and may
// repeat a pair of coordinates. A refusal quotes a term that is not affine in x and in y.
std::expected<std::vector<BilinearEntry>, NotApplicable> extract_bilinear_form(
    const Formula& formula, std::size_t x_count, std::size_t y_count);

}  // namespace ftpl
