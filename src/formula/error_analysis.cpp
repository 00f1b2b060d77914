#include "formula/error_analysis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "formula/enclosures.h"
#include "formula/exact_real.h"
#include "formula/formula.h"

namespace ftpl::formula {
namespace {

// The relative errors of one arithmetic operation (two for a cube), and of a library function.
constexpr double kArithmeticError = 0x1.01p-52;
constexpr double kLibraryError = 0x1p-48;

// Derivative bounds of a function f(a, b) that is continuous on its domain.
struct Smoothness {
  Formula first_slope;   // upper bound on |df/da|
  Formula second_slope;  // upper bound on |df/db|
  bool is_arithmetic;    // whether it maps rationals to rationals, and rounds correctly
  Interval domain;       // of a
};

const std::map<std::string_view, Smoothness>& get_smoothness_table() {
  static const auto table = [] {
    std::map<std::string_view, Smoothness> rows;
    const auto add_rows = [&](std::initializer_list<std::string_view> names, bool is_arithmetic,
                              const char* first_slope, const char* second_slope = "0",
                              Interval domain = enclosures::kReals) {
      const std::vector<std::string> operands{"a", "b"};
      for (const std::string_view name : names) {
        rows.emplace(
            name,
            Smoothness{{first_slope, operands}, {second_slope, operands}, is_arithmetic, domain});
      }
    };
    add_rows({"+", "-", "min", "max"}, true, "1", "1");
    add_rows({"-x", "abs"}, true, "1");
    add_rows({"*"}, true, "b", "a");
    add_rows({"/"}, true, "1/b", "a/b^2");
    add_rows({"mod"}, true, "1", "abs(a/b) + 1");
    add_rows({"x^2"}, true, "2*a");
    add_rows({"x^3"}, true, "3*a^2");
    add_rows({"pow"}, false, "b*a^(b-1)", "a^b*log(a)");
    add_rows({"hypot"}, false, "1", "1");
    add_rows({"atan2"}, false, "1/hypot(a, b)", "1/hypot(a, b)");
    add_rows({"sin", "cos", "atan", "tanh", "asinh", "erf", "erfc"}, false, "1.2");
    add_rows({"exp", "expm1"}, false, "exp(a)");
    add_rows({"sinh", "cosh"}, false, "cosh(a)");
    add_rows({"log", "log2", "log10"}, false, "1.5/a");
    add_rows({"log1p"}, false, "1/(1 + a)");
    add_rows({"tan"}, false, "1 + tan(a)^2");
    add_rows({"sqrt"}, false, "0.5/sqrt(a)", "0", {0, HUGE_VAL});
    add_rows({"cbrt"}, false, "1/cbrt(a)^2");
    add_rows({"asin", "acos"}, false, "1/sqrt(1 - a^2)", "0", {-1, 1});
    add_rows({"acosh"}, false, "1/sqrt(a^2 - 1)", "0", {1, HUGE_VAL});
    add_rows({"atanh"}, false, "1/(1 - a^2)");
    return rows;
  }();
  return table;
}

bool is_constant(const RoundingBound& value) {
  return value.range.width() <= std::max(4 * value.error, 0x1p-50 * get_magnitude(value.range));
}

bool is_integer_constant(const RoundingBound& value) {
  return value.range.width() == 0 && value.denominator == 1;
}

// Whether the value is exactly -1, 0 or 1, so that a product with it is not rounded.
bool is_sign_value(const RoundingBound& value) {
  return value.error == 0 && value.denominator == 1 && get_magnitude(value.range) <= 1;
}

double get_result_denominator(std::string_view name, const RoundingBound& a,
                              const RoundingBound& b) {
  const auto get_power = [&](double exponent) {
    return multiply_denominators(std::pow(a.denominator, exponent), 1);
  };
  if (name == "*") return multiply_denominators(a.denominator, b.denominator);
  if (name == "x^2") return get_power(2);
  if (name == "x^3") return get_power(3);
  if (name == "pow")
    return is_integer_constant(b) && b.range.lower > 0 ? get_power(b.range.lower) : 0;
  if (name != "/") return get_common_denominator(a.denominator, b.denominator);
  // Dividing by the one fraction n / q in b's range multiplies the denominator by n.
  if (!can_resolve(b.denominator, b.range.width())) return 0;
  return multiply_denominators(a.denominator, std::abs(std::round(b.range.lower * b.denominator)));
}

// Bounds the effect of the operands' errors on the function's real value, by the mean value
// theorem.
double bound_propagated_error(std::string_view name, const Smoothness& smoothness,
                              const RoundingBound& a, const RoundingBound& b, Interval result) {
  const std::array operands{a.range, b.range};
  const auto get_contribution = [&](const Formula& slope, double error) {
    const double max_slope = error == 0 ? 0 : get_magnitude(slope.enclose(operands));
    return max_slope == 0 ? 0 : max_slope * error;
  };
  double error = get_contribution(smoothness.first_slope, a.error) +
                 get_contribution(smoothness.second_slope, b.error);
  if (name == "sqrt") error = std::min(error, std::sqrt(a.error));
  // For constant operands, the width of the range also bounds the error.
  if (is_constant(a) && is_constant(b)) error = std::min(error, result.width());
  return error * (1 + 0x1p-50);
}

RoundingBound bound_call(const Function& function, RoundingBound a, RoundingBound b) {
  const std::string_view name = function.name;
  const auto found = get_smoothness_table().find(name);
  if (found == get_smoothness_table().end()) {
    return {function.enclose(a.range, b.range).value_or(enclosures::kReals)};  // integers
  }
  const Smoothness& smoothness = found->second;
  // An operand outside the domain gives NaN, which the caller of the evaluation reports.
  const Interval domain =
      name == "pow" && b.denominator != 1 ? Interval{0, HUGE_VAL} : smoothness.domain;
  a.range = {std::clamp(a.range.lower, domain.lower, domain.upper),
             std::clamp(a.range.upper, domain.lower, domain.upper)};
  if (function.arity == 1) b = a;

  RoundingBound result;
  result.range = function.enclose(a.range, b.range).value_or(enclosures::kReals);
  const bool is_arithmetic = smoothness.is_arithmetic || (name == "pow" && b.denominator == 1);
  result.is_rational = is_arithmetic && a.is_rational && b.is_rational;
  result.denominator = result.is_rational ? get_result_denominator(name, a, b) : 0;
  if (!smoothness.is_arithmetic) {
    result.range = result.range * Interval{1 - kLibraryError, 1 + kLibraryError};
  }
  const double magnitude = get_magnitude(result.range);
  if (smoothness.is_arithmetic && a.error == 0 && b.error == 0 && is_representable(result)) {
    return result;
  }
  result.error = bound_propagated_error(name, smoothness, a, b, result.range);
  const bool never_rounds =
      name == "-x" || name == "abs" || name == "min" || name == "max" ||
      (name == "*" && std::isfinite(magnitude) && (is_sign_value(a) || is_sign_value(b)));
  if (!never_rounds && magnitude != 0) {
    result.error += (smoothness.is_arithmetic ? kArithmeticError : kLibraryError) * magnitude +
                    std::numeric_limits<double>::min();
  }
  if (std::isnan(result.error)) result.error = HUGE_VAL;
  return result;
}

RoundingBound bound_element(const Node& node, Interval index,
                            std::span<const RoundingBound> variables) {
  const auto to_variable = [&](double value) {
    return node.variable + static_cast<std::size_t>(std::clamp<double>(value, 1, node.array_size)) -
           1;
  };
  const std::size_t last = to_variable(index.upper);
  RoundingBound bound = variables[last];
  for (std::size_t variable = to_variable(index.lower); variable < last; ++variable)
    bound = merge_bounds(bound, variables[variable]);
  return bound;
}

}  // namespace

bool is_discontinuous(const Function& function) {
  return function.name == "mod" || !get_smoothness_table().contains(function.name);
}

RoundingBound bound_number(const Node& node) {
  return node.exact_number ? bound_value(*node.exact_number, node.number)
                           : bound_values({&node.number, 1}, Notation::kBinary);
}

std::vector<RoundingBound> analyze_errors(const Tree& tree,
                                          std::span<const RoundingBound> variables) {
  std::vector<RoundingBound> bounds;
  bounds.reserve(tree.size());
  for (const Node& node : tree) {
    const auto [a, b, c] = node.operands;
    switch (node.kind) {
      case Node::Kind::kNumber:
        bounds.push_back(bound_number(node));
        break;
      case Node::Kind::kVariable:
        bounds.push_back(variables[node.variable]);
        break;
      case Node::Kind::kElement:
        bounds.push_back(bound_element(node, bounds[a].range, variables));
        break;
      case Node::Kind::kCall:
        bounds.push_back(bound_call(*node.function, bounds[a], bounds[b]));
        break;
      case Node::Kind::kChoice: {
        const Interval condition = bounds[a].range;
        const RoundingBound either = merge_bounds(bounds[b], bounds[c]);
        bounds.push_back(condition == Interval{}  ? bounds[c]
                         : !condition.contains(0) ? bounds[b]
                                                  : either);
        break;
      }
    }
  }
  return bounds;
}

}  // namespace ftpl::formula
