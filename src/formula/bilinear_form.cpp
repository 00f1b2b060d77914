#include <fmt/format.h>

#include <cmath>
#include <string>

#include "formula/exact.h"
#include "formula/terms.h"

namespace ftpl {
namespace {

// Maps a node to the variable that it is, if that is in [first, first + count).
struct CoordinateRange {
  std::size_t first = 0;
  std::size_t count = 0;

  std::optional<std::size_t> find_coordinate(const formula::Node& node) const {
    const bool is_inside = node.kind == formula::Node::Kind::kVariable && node.variable >= first &&
                           node.variable < first + count;
    return is_inside ? std::optional(node.variable - first) : std::nullopt;
  }
};

// `inner` is a group of terms of the body of `outer`. The entry is the value of one of them where
// each coordinate is 1. Empty if it has several x or several y.
std::optional<BilinearEntry> make_bilinear_entry(const Formula& formula, const TermGroup& outer,
                                                 std::size_t outer_term, const TermGroup& inner,
                                                 std::size_t inner_term, CoordinateRange xs,
                                                 CoordinateRange ys) {
  BilinearEntry entry;
  std::vector<ExactReal> arguments;
  for (const formula::NodeIndex leaf : inner.get_leaves(inner_term)) {
    const formula::Node* node = &outer.body.tree()[leaf];
    if (node->kind == formula::Node::Kind::kVariable)
      node = &formula.tree()[outer.get_leaves(outer_term)[node->variable]];
    const bool is_number = node->kind == formula::Node::Kind::kNumber;
    arguments.push_back(is_number ? formula::get_exact_number(*node) : ExactReal(1.0));
    if (is_number) continue;
    const auto x = xs.find_coordinate(*node);
    if (x ? !outer.is_linear : !inner.is_linear || !ys.find_coordinate(*node)) return std::nullopt;
    (x ? entry.x : entry.y) = x ? x : ys.find_coordinate(*node);
  }
  entry.coefficient = evaluate_exactly(inner.body, arguments);
  return entry;
}

}  // namespace

// Splits the formula by x, and then each of its terms by y.
std::expected<std::vector<BilinearEntry>, NotApplicable> extract_bilinear_form(
    const Formula& formula, std::size_t x_count, std::size_t y_count) {
  const CoordinateRange xs{0, x_count};
  const CoordinateRange ys{x_count, y_count};
  const auto groups =
      split_into_terms(formula, [&](std::size_t variable) { return variable < x_count; });
  if (!groups) return std::unexpected(groups.error());
  std::vector<BilinearEntry> entries;
  for (const TermGroup& outer : *groups) {
    const auto parts = split_into_terms(outer.body, [&](std::size_t slot) {
      return ys.find_coordinate(formula.tree()[outer.leaves[slot]]).has_value();
    });
    if (!parts) return std::unexpected(parts.error());
    for (std::size_t term = 0; term < outer.roots.size(); ++term) {
      for (const TermGroup& inner : *parts) {
        for (std::size_t part = 0; part < inner.roots.size(); ++part) {
          auto entry = make_bilinear_entry(formula, outer, term, inner, part, xs, ys);
          if (entry && std::isfinite(entry->coefficient.enclose().width())) {
            entries.push_back(*std::move(entry));
            continue;
          }
          const std::string text = formula.describe_node(outer.roots[term]);
          return std::unexpected(NotApplicable{
              entry             ? fmt::format("the coefficient of {} is undefined", text)
              : outer.is_linear ? fmt::format("the coefficient of {} is not affine in y", text)
                                : fmt::format("the term {} is not affine in x and in y", text)});
        }
      }
    }
  }
  return entries;
}

}  // namespace ftpl
