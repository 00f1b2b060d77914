#include "formula/exact.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formula/enclosures.h"

namespace ftpl {
namespace {

using Operand = const ExactReal&;
// Empty where the function has no special value at these operands.
using ExactValue = std::optional<ExactReal>;

// The value as a symbol, with the interval of the function's own enclosure.
ExactReal make_call_symbol(std::string_view name, Operand a, Operand b) {
  const formula::Enclosure enclosure =
      formula::find_function(name)->enclose(a.enclose(), b.enclose());
  return ExactReal::make_symbol(name, a, b, enclosure.value_or(formula::enclosures::kReals));
}

// The integer n with a == n / denominator, if there is one.
std::optional<double> find_numerator(Operand a, double denominator) {
  const double numerator = std::round(a.to_double() * denominator);
  if (!std::isfinite(numerator)) return std::nullopt;
  if (compare_exactly(a * ExactReal(denominator), ExactReal(numerator)) != 0) return std::nullopt;
  return numerator;
}

ExactValue compute_floor(Operand a) {
  if (!a.is_rational()) {
    if (const auto integer = find_numerator(a, 1)) return ExactReal(*integer);
    const auto [lower, upper] = a.enclose();
    if (std::floor(lower) != std::floor(upper)) return std::nullopt;
    return ExactReal(std::floor(lower));
  }
  Rational value = a.to_rational();
  auto* parts = value.backend().data();
  mpz_fdiv_q(mpq_numref(parts), mpq_numref(parts), mpq_denref(parts));
  mpz_set_ui(mpq_denref(parts), 1);
  return value;
}

// floor(|a| + offset), with the sign of a.
ExactValue round_magnitude(Operand a, double offset) {
  return compute_floor(get_absolute(a) + ExactReal(offset)).transform([&](Operand magnitude) {
    return a.to_double() < 0 ? -magnitude : magnitude;
  });
}

ExactValue compute_root(Operand a, unsigned long degree) {
  if (!a.is_rational() || (degree % 2 == 0 && a.get_sign() < 0)) return std::nullopt;
  Rational value = a.to_rational();
  for (auto* part : {mpq_numref(value.backend().data()), mpq_denref(value.backend().data())}) {
    if (mpz_root(part, part, degree) == 0) return std::nullopt;
  }
  return value;
}

ExactValue compute_power(Operand base, Operand exponent) {
  constexpr int kMaxExponentTerm = 1 << 20;
  const Rational ratio = exponent.to_rational();
  if (!exponent.is_rational() || abs(numerator(ratio)) > kMaxExponentTerm ||
      denominator(ratio) > kMaxExponentTerm) {
    return std::nullopt;
  }
  const auto degree = denominator(ratio).convert_to<unsigned long>();
  if (degree > 1 && base.get_sign() < 0) return std::nullopt;
  ExactValue square = degree == 1 ? base : compute_root(base, degree);
  if (!square && degree == 2) square = make_call_symbol("sqrt", base, base);
  if (!square) return std::nullopt;
  ExactReal power(1.0);
  for (int bits = std::abs(numerator(ratio).convert_to<int>()); bits > 0; bits /= 2) {
    if (bits % 2 == 1) power = power * *square;
    if (bits > 1) square = *square * *square;
  }
  return ratio < 0 ? ExactReal(1.0) / power : power;
}

// Splits off the small prime factors, so that log(2) + log(3) and log(6) share a fingerprint.
ExactValue compute_logarithm(Operand a) {
  if (!a.is_rational() || a.get_sign() <= 0) return std::nullopt;
  Rational remainder = a.to_rational();
  ExactReal sum;
  for (const int prime : {2, 3, 5, 7, 11, 13}) {
    const boost::multiprecision::mpz_int divisor(prime);
    const auto remove_factor = [&](auto* part) {
      return static_cast<double>(mpz_remove(part, part, divisor.backend().data()));
    };
    const double exponent = remove_factor(mpq_numref(remainder.backend().data())) -
                            remove_factor(mpq_denref(remainder.backend().data()));
    if (exponent == 0) continue;
    const ExactReal factor{Rational(prime)};
    sum = sum + ExactReal(exponent) * make_call_symbol("log", factor, factor);
  }
  return sum + make_call_symbol("log", remainder, remainder);
}

ExactValue compute_logarithm_to_base(Operand a, double base) {
  return compute_logarithm(a).transform(
      [&](Operand natural) { return natural / *compute_logarithm(ExactReal(base)); });
}

// sin(a + quarter_turns pi / 2), where a is a multiple of pi / 3600: reduced to the first quadrant.
ExactValue compute_sine(Operand a, double quarter_turns) {
  constexpr double kHalfTurn = 3600;
  const auto angle = find_numerator(a / ExactReal::get_pi(), kHalfTurn);
  if (!angle || std::abs(*angle) > 0x1p50) return std::nullopt;
  const double total = *angle + quarter_turns * kHalfTurn / 2;
  const double half_turns = std::floor(total / kHalfTurn);
  const double remainder = total - half_turns * kHalfTurn;
  const double reduced = std::min(remainder, kHalfTurn - remainder);
  ExactReal sign(std::fmod(half_turns, 2) == 0 ? 1.0 : -1.0);
  if (reduced == kHalfTurn / 2) return sign;
  if (reduced == kHalfTurn / 6) return sign / ExactReal(2.0);
  const ExactReal radians = ExactReal::get_pi() * ExactReal(reduced) / ExactReal(kHalfTurn);
  return sign * make_call_symbol("sin", radians, radians);
}

template <bool (*kHolds)(int order)>
ExactValue compute_relation(Operand a, Operand b) {
  return compare_exactly(a, b).transform(
      [](int order) { return ExactReal(kHolds(order) ? 1.0 : 0.0); });
}

struct ExactRule {
  ExactValue (*compute)(Operand a, Operand b) = nullptr;
  int parity = 0;  // f(-a) = parity f(a), unless it is 0
};

const std::map<std::string_view, ExactRule>& get_exact_rules() {
  static const std::map<std::string_view, ExactRule> rules = {
      {"+", {[](Operand a, Operand b) -> ExactValue { return a + b; }}},
      {"-", {[](Operand a, Operand b) -> ExactValue { return a - b; }}},
      {"*", {[](Operand a, Operand b) -> ExactValue { return a * b; }}},
      {"/", {[](Operand a, Operand b) -> ExactValue { return a / b; }}},
      {"-x", {[](Operand a, Operand) -> ExactValue { return -a; }}},
      {"x^2", {[](Operand a, Operand) -> ExactValue { return a * a; }}},
      {"x^3", {[](Operand a, Operand) -> ExactValue { return a * a * a; }}},
      {"abs", {[](Operand a, Operand) -> ExactValue { return get_absolute(a); }}},
      {"min", {[](Operand a, Operand b) -> ExactValue { return get_minimum(a, b); }}},
      {"max", {[](Operand a, Operand b) -> ExactValue { return get_maximum(a, b); }}},
      {"<", {compute_relation<[](int order) { return order < 0; }>}},
      {"<=", {compute_relation<[](int order) { return order <= 0; }>}},
      {">", {compute_relation<[](int order) { return order > 0; }>}},
      {">=", {compute_relation<[](int order) { return order >= 0; }>}},
      {"==", {compute_relation<[](int order) { return order == 0; }>}},
      {"!=", {compute_relation<[](int order) { return order != 0; }>}},
      {"floor", {[](Operand a, Operand) { return compute_floor(a); }}},
      {"ceil", {[](Operand a, Operand) { return compute_floor(-a).transform(std::negate()); }}},
      {"trunc", {[](Operand a, Operand) { return round_magnitude(a, 0); }}},
      {"round", {[](Operand a, Operand) { return round_magnitude(a, 0.5); }}},
      {"mod", {[](Operand a, Operand b) {
         return compute_floor(a / b).transform([&](Operand count) { return a - count * b; });
       }}},
      {"pow", {compute_power}},
      {"sqrt", {[](Operand a, Operand) { return compute_root(a, 2); }}},
      {"cbrt", {[](Operand a, Operand) { return compute_root(a, 3); }, -1}},
      {"hypot",
       {[](Operand a, Operand b) { return compute_power(a * a + b * b, ExactReal(0.5)); }}},
      {"log", {[](Operand a, Operand) { return compute_logarithm(a); }}},
      {"log2", {[](Operand a, Operand) { return compute_logarithm_to_base(a, 2); }}},
      {"log10", {[](Operand a, Operand) { return compute_logarithm_to_base(a, 10); }}},
      {"sin", {[](Operand a, Operand) { return compute_sine(a, 0); }, -1}},
      {"cos", {[](Operand a, Operand) { return compute_sine(a, 1); }, 1}},
      {"cosh", {nullptr, 1}},
      {"tan", {nullptr, -1}},
      {"asin", {nullptr, -1}},
      {"atan", {nullptr, -1}},
      {"sinh", {nullptr, -1}},
      {"tanh", {nullptr, -1}},
      {"asinh", {nullptr, -1}},
      {"atanh", {nullptr, -1}},
      {"erf", {nullptr, -1}},
  };
  return rules;
}

ExactReal call_exactly(std::string_view name, Operand a, Operand b) {
  const auto found = get_exact_rules().find(name);
  const ExactRule rule = found == get_exact_rules().end() ? ExactRule{} : found->second;
  if (ExactValue value = rule.compute != nullptr ? rule.compute(a, b) : std::nullopt) {
    return *std::move(value);
  }
  if (rule.parity == 0 || a.get_sign().value_or(0) >= 0) return make_call_symbol(name, a, b);
  return ExactReal(Rational(rule.parity)) * make_call_symbol(name, -a, -a);
}

ExactReal choose_exactly(Operand condition, Operand first, Operand second) {
  if (const auto sign = condition.get_sign()) return *sign != 0 ? first : second;
  if (compare_exactly(first, second) == 0) return first;
  return ExactReal::make_symbol("?:", ExactReal::make_symbol("?", condition, first, {0, 1}), second,
                                get_hull(first.enclose(), second.enclose()));
}

}  // namespace

ExactReal evaluate_exactly(const Formula& formula, std::span<const ExactReal> arguments) {
  return formula::evaluate_tree_exactly(formula.tree(), arguments).value;
}

namespace formula {

ExactEvaluation evaluate_tree_exactly(const Tree& tree, std::span<const ExactReal> arguments,
                                      std::span<const std::size_t> invalid_variables) {
  using enum Node::Kind;
  std::vector<ExactReal> values;
  values.reserve(tree.size());
  std::map<NodeIndex, NodeIndex> invalid_elements;  // of each node that one makes undefined
  for (NodeIndex index = 0; index < tree.size(); ++index) {
    const Node& node = tree[index];
    const auto [a, b, c] = node.operands;
    switch (node.kind) {
      case kNumber:
        values.push_back(get_exact_number(node));
        break;
      case kVariable:
        values.push_back(arguments[node.variable]);
        if (std::ranges::contains(invalid_variables, node.variable))
          invalid_elements[index] = index;
        break;
      case kElement: {
        const auto offset =
            find_element_offset(find_exact_integer(values[a]).value_or(0), node.array_size);
        values.push_back(offset ? arguments[node.variable + *offset] : ExactReal(NAN));
        if (!offset && !invalid_elements.contains(a)) invalid_elements[index] = index;
        break;
      }
      case kCall:
        values.push_back(call_exactly(node.function->name, values[a], values[b]));
        break;
      case kChoice:
        values.push_back(choose_exactly(values[a], values[b], values[c]));
        break;
    }
    for (int k = 0; k < node.arity && !invalid_elements.empty(); ++k) {
      const auto found = invalid_elements.find(node.operands[k]);
      if (found == invalid_elements.end()) continue;
      const bool is_branch = node.kind == kChoice && k > 0;
      if (!is_branch || (values[a].get_sign() == 0) == (k == 2))
        invalid_elements.emplace(index, found->second);
    }
  }
  const auto found = invalid_elements.find(static_cast<NodeIndex>(tree.size() - 1));
  if (found == invalid_elements.end()) return {std::move(values.back())};
  const Node& element = tree[found->second];
  return {ExactReal(NAN),
          InvalidIndex{found->second,
                       element.kind == kElement ? values[element.operands[0]] : ExactReal(NAN)}};
}

ExactReal get_exact_number(const Node& node) {
  return node.exact_number ? *node.exact_number : ExactReal(node.number);
}

std::optional<double> find_exact_integer(const ExactReal& value) {
  if (get_magnitude(value.enclose()) > kMaxExactInteger) return std::nullopt;
  return find_numerator(value, 1);
}

std::string format_exact_value(const ExactReal& value) {
  return std::isfinite(value.enclose().width()) ? fmt::format("{}", value.to_double())
                                                : "undefined";
}

std::string describe_invalid_index(std::string_view element_text, const ExactReal& index,
                                   std::size_t array_size) {
  return fmt::format("the index of {:.200} is {}; expected an integer from 1 to {}", element_text,
                     format_exact_value(index), array_size);
}

}  // namespace formula
}  // namespace ftpl
