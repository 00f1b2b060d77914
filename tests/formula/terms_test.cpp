#include "formula/terms.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace ftpl {
namespace {

// Lists each term's scope, with L for a linear term. The coordinates are w1..w4.
std::string describe_scopes(const std::string& text) {
  FormulaSymbols symbols = make_coordinate_symbols('w', 4);
  symbols.add_variable("t");
  const Formula formula(text, symbols);
  const auto groups = split_into_terms(formula, [](std::size_t variable) { return variable < 4; });
  if (!groups) return groups.error().reason;
  const std::vector<double> arguments{2, 3, 5, 7, 4};
  std::multiset<std::string> scopes;
  double total = 0;
  for (const TermGroup& group : *groups) {
    for (std::size_t term = 0; term < group.roots.size(); ++term) {
      std::set<std::size_t> scope;
      std::vector<double> slots;
      for (const formula::NodeIndex leaf : group.get_leaves(term)) {
        const formula::Node& node = formula.tree()[leaf];
        const bool is_number = node.kind == formula::Node::Kind::kNumber;
        slots.push_back(is_number ? node.number : arguments[node.variable]);
        if (!is_number && node.variable < 4) scope.insert(node.variable + 1);
      }
      total += group.body.evaluate(slots);
      scopes.insert(fmt::format("({}){}", fmt::join(scope, ""), group.is_linear ? "L" : ""));
    }
  }
  CHECK(total == formula.evaluate(arguments));
  return fmt::format("{} groups: {}", groups->size(), fmt::join(scopes, " "));
}

// Lists the nonzero coefficients, by one-based coordinates with 0 for none.
std::string describe_bilinear_form(const std::string& text) {
  FormulaSymbols symbols = make_coordinate_symbols('x', 2);
  symbols.add_array("y", 2);
  const auto entries = extract_bilinear_form(Formula(text, symbols), 2, 2);
  if (!entries) return entries.error().reason;
  std::map<std::pair<std::size_t, std::size_t>, ExactReal> sums;
  for (const BilinearEntry& entry : *entries) {
    ExactReal& sum = sums[{entry.x ? *entry.x + 1 : 0, entry.y ? *entry.y + 1 : 0}];
    sum = sum + entry.coefficient;
  }
  std::string description;
  for (const auto& [key, sum] : sums)
    description += fmt::format("{}{}:{} ", key.first, key.second, sum.to_double());
  return description;
}

}  // namespace

TEST_CASE("a formula splits into terms that sum to it") {
  CHECK(describe_scopes("sum((w[k+1] - w[k]^2)^2 + (t - w[k])^2 for k in 1:d-1)") ==
        "2 groups: (1) (12) (2) (23) (3) (34)");
  CHECK(describe_scopes("2 * w1 + 0.5 * w2 + 8 * w4") == "1 groups: (1)L (2)L (4)L");
  CHECK(describe_scopes("-(w1 - t * (w2 * w3 - (w4 + 1) / t))") == "4 groups: () (1)L (23) (4)L");
  CHECK(describe_scopes("t > 3 ? w1 - w2^2 : t * w3") == "3 groups: (1)L (2) (3)L");
  CHECK(describe_scopes("t < 3 ? 0 : w1 + w2") == "1 groups: (1)L (2)L");
  CHECK(describe_scopes("w1 > 0 ? w2 + w3 : 0") == "1 groups: (123)");
  CHECK(describe_scopes("t / (w1 + w2) + (w3 + w4) * w1") == "2 groups: (12) (134)");
  CHECK(describe_scopes("t * clip(w1, t, 5)") == "1 groups: (1)");
  CHECK(describe_scopes("w[w1]") == "the index of w[w1] depends on a coordinate");
}

TEST_CASE("a bilinear payoff gives its exact coefficients, and another its offending term") {
  CHECK(describe_bilinear_form("sum(sum((i - 2*j) * x[i] * y[j] for j in 1:d) for i in 1:d)") ==
        "11:-1 12:-3 21:0 22:-2 ");
  CHECK(describe_bilinear_form("(0.1*x1 + 0.2*x1 - 1) * (y2 + 2) + y1 / 4") ==
        "00:-2 01:0.25 02:-1 10:0.6 12:0.3 ");
  CHECK(describe_bilinear_form("x1*y1 + x1*x2") == "the term x1*x2 is not affine in x and in y");
  CHECK(describe_bilinear_form("y1^2") == "the term y1^2 is not affine in x and in y");
  CHECK(describe_bilinear_form("x1 / y1") == "the coefficient of x1 is not affine in y");
  CHECK(describe_bilinear_form("x1 * y1 / 0") == "the coefficient of x1 is undefined");
}

}  // namespace ftpl
