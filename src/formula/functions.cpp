#include "formula/functions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "formula/enclosures.h"
#include "formula/lanewise.h"
#include "numeric/simd/vector_math.h"

namespace ftpl::formula {
namespace {

namespace en = enclosures;
using Array = std::span<const double>;
using enum LanewiseOperation;

constexpr double kMinPositive = std::numeric_limits<double>::denorm_min();
constexpr double kBelowOne = 1 - 0x1p-53;
constexpr Interval kNonnegative{0, HUGE_VAL};
constexpr Interval kAtLeastOne{1, HUGE_VAL};
constexpr Interval kUnit{-1, 1};

template <LanewiseOperation kOperation>
void lanewise(Array a, Array b, std::span<double> out) {
  apply_lanewise(kOperation, a, b, out);
}

template <void (*kInPlace)(std::span<double>)>
void apply_to_copy(Array a, Array /*b*/, std::span<double> out) {
  if (a.data() != out.data()) std::ranges::copy(a, out.begin());
  kInPlace(out);
}

template <void (*kInPlace)(std::span<double>)>
double apply_to_scalar(double a, double /*b*/) {
  kInPlace({&a, 1});
  return a;
}

template <double (*kFunction)(double)>
double apply_unary(double a, double /*b*/) {
  return kFunction(a);
}

template <long double (*kFunction)(long double), const Interval& kDomain = en::kReals,
          const Interval& kRange = en::kReals>
Enclosure monotone(Interval a, Interval /*b*/) {
  return en::monotone(kFunction, a, kDomain, kRange);
}

double propagate_nan(double a, double b, double value) {
  return std::isunordered(a, b) ? a + b : value;
}

PartialDerivatives get_zero_derivatives(double /*a*/, double /*b*/, double /*value*/) { return {}; }

double sign(double a) { return a > 0 ? 1 : a < 0 ? -1 : a * a; }

// Takes the sign of b, as in Python.
double floored_mod(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

PartialDerivatives differentiate_extremum(double a, double b, double value) {
  if (a == b) return {0.5, 0.5};
  return a == value ? PartialDerivatives{1, 0} : PartialDerivatives{0, 1};
}

PartialDerivatives differentiate_power(double a, double b, double value) {
  return {b == 0 ? 0 : b * std::pow(a, b - 1), value == 0 ? 0 : value * std::log(a)};
}

template <class Predicate, LanewiseOperation kOperation>
constexpr Function make_relation(std::string_view name, Enclosure (*enclose)(Interval, Interval)) {
  return {name,
          2,
          [](double a, double b) { return propagate_nan(a, b, Predicate()(a, b) ? 1 : 0); },
          get_zero_derivatives,
          enclose,
          lanewise<kOperation>};
}

// A nondecreasing step function whose floating-point evaluation is exact.
template <double (*kStep)(double)>
constexpr Function make_step_function(std::string_view name) {
  return {name, 1, apply_unary<kStep>, get_zero_derivatives, [](Interval a, Interval) -> Enclosure {
            return Interval{kStep(a.lower), kStep(a.upper)};
          }};
}

constexpr Interval kPositive{kMinPositive, HUGE_VAL};
constexpr Interval kAboveMinusOne{-kBelowOne, HUGE_VAL};
constexpr Interval kAtLeastMinusOne{-1, HUGE_VAL};
constexpr Interval kOpenUnit{-kBelowOne, kBelowOne};
constexpr Interval kZeroToTwo{0, 2};

// Rows whose names are not identifiers are operators. In the derivatives, v is the function's
// value.
constexpr Function kFunctions[] = {
    {"+", 2, [](double a, double b) { return a + b; },
     [](double, double, double) { return PartialDerivatives{1, 1}; },
     [](Interval a, Interval b) -> Enclosure { return a + b; }, lanewise<kAdd>},
    {"-", 2, [](double a, double b) { return a - b; },
     [](double, double, double) { return PartialDerivatives{1, -1}; },
     [](Interval a, Interval b) -> Enclosure { return a - b; }, lanewise<kSubtract>},
    {"*", 2, [](double a, double b) { return a * b; },
     [](double a, double b, double) { return PartialDerivatives{b, a}; },
     [](Interval a, Interval b) -> Enclosure { return a * b; }, lanewise<kMultiply>},
    {"/", 2, [](double a, double b) { return a / b; },
     [](double, double b, double v) { return PartialDerivatives{1 / b, -v / b}; }, en::quotient,
     lanewise<kDivide>},
    {"-x", 1, [](double a, double) { return -a; },
     [](double, double, double) { return PartialDerivatives{-1}; },
     [](Interval a, Interval) -> Enclosure { return -a; }, lanewise<kNegate>},
    {"x^2", 1, [](double a, double) { return a * a; },
     [](double a, double, double) { return PartialDerivatives{2 * a}; },
     [](Interval a, Interval) -> Enclosure { return en::integer_power(a, 2); }, lanewise<kSquare>},
    {"x^3", 1, [](double a, double) { return a * a * a; },
     [](double a, double, double) { return PartialDerivatives{3 * a * a}; },
     [](Interval a, Interval) -> Enclosure { return en::integer_power(a, 3); }, lanewise<kCube>},
    {"!x", 1, [](double a, double) { return propagate_nan(a, a, a == 0 ? 1 : 0); },
     get_zero_derivatives, [](Interval a, Interval) -> Enclosure { return en::logical_not(a); }},
    make_relation<std::less<>, kLess>(
        "<", [](Interval a, Interval b) -> Enclosure { return en::less(a, b); }),
    make_relation<std::greater<>, kGreater>(
        ">", [](Interval a, Interval b) -> Enclosure { return en::less(b, a); }),
    make_relation<std::less_equal<>, kLessEqual>(
        "<=", [](Interval a, Interval b) -> Enclosure { return en::logical_not(en::less(b, a)); }),
    make_relation<std::greater_equal<>, kGreaterEqual>(
        ">=", [](Interval a, Interval b) -> Enclosure { return en::logical_not(en::less(a, b)); }),
    make_relation<std::equal_to<>, kEqual>(
        "==", [](Interval a, Interval b) -> Enclosure { return en::equal(a, b); }),
    make_relation<std::not_equal_to<>, kNotEqual>(
        "!=", [](Interval a, Interval b) -> Enclosure { return en::logical_not(en::equal(a, b)); }),
    {"min", 2, [](double a, double b) { return b < a || std::isnan(b) ? b : a; },
     differentiate_extremum,
     [](Interval a, Interval b) -> Enclosure {
       return Interval{std::min(a.lower, b.lower), std::min(a.upper, b.upper)};
     },
     lanewise<kMin>},
    {"max", 2, [](double a, double b) { return b > a || std::isnan(b) ? b : a; },
     differentiate_extremum,
     [](Interval a, Interval b) -> Enclosure {
       return Interval{std::max(a.lower, b.lower), std::max(a.upper, b.upper)};
     },
     lanewise<kMax>},
    {"pow", 2, [](double a, double b) { return propagate_nan(a, b, std::pow(a, b)); },
     differentiate_power, en::power},
    {"mod", 2, floored_mod,
     [](double a, double b, double v) { return PartialDerivatives{1, -std::round((a - v) / b)}; },
     en::mod},
    {"hypot", 2, [](double a, double b) { return propagate_nan(a, b, std::hypot(a, b)); },
     [](double a, double b, double v) {
       return PartialDerivatives{v == 0 ? 0 : a / v, v == 0 ? 0 : b / v};
     },
     [](Interval a, Interval b) -> Enclosure {
       return sqrt(en::integer_power(a, 2) + en::integer_power(b, 2));
     }},
    {"atan2", 2, [](double a, double b) { return std::atan2(a, b); },
     [](double a, double b, double) {
       return PartialDerivatives{b / (a * a + b * b), -a / (a * a + b * b)};
     },
     [](Interval a, Interval b) -> Enclosure { return en::atan2(a, b); }},
    {"abs", 1, [](double a, double) { return std::abs(a); },
     [](double a, double, double) { return PartialDerivatives{sign(a)}; },
     [](Interval a, Interval) -> Enclosure { return en::abs(a); }, lanewise<kAbs>},
    {"sqrt", 1, apply_unary<std::sqrt>,
     [](double, double, double v) { return PartialDerivatives{0.5 / v}; },
     [](Interval a, Interval) -> Enclosure { return a.lower < 0 ? Enclosure() : sqrt(a); },
     lanewise<kSqrt>},
    {"cbrt", 1, apply_unary<std::cbrt>,
     [](double, double, double v) { return PartialDerivatives{1 / (3 * v * v)}; },
     monotone<std::cbrt>},
    {"exp", 1, apply_to_scalar<exp_in_place>,
     [](double, double, double v) { return PartialDerivatives{v}; },
     monotone<std::exp, en::kReals, kNonnegative>, apply_to_copy<exp_in_place>},
    {"log", 1, apply_to_scalar<log_in_place>,
     [](double a, double, double) { return PartialDerivatives{1 / a}; },
     monotone<std::log, kPositive>, apply_to_copy<log_in_place>},
    {"expm1", 1, apply_to_scalar<expm1_in_place>,
     [](double a, double, double) { return PartialDerivatives{std::exp(a)}; },
     monotone<std::expm1, en::kReals, kAtLeastMinusOne>, apply_to_copy<expm1_in_place>},
    {"log1p", 1, apply_to_scalar<log1p_in_place>,
     [](double a, double, double) { return PartialDerivatives{1 / (1 + a)}; },
     monotone<std::log1p, kAboveMinusOne>, apply_to_copy<log1p_in_place>},
    {"log2", 1, apply_unary<std::log2>,
     [](double a, double, double) { return PartialDerivatives{std::numbers::log2e / a}; },
     [](Interval a, Interval) -> Enclosure { return en::log(a, 2); }},
    {"log10", 1, apply_unary<std::log10>,
     [](double a, double, double) { return PartialDerivatives{std::numbers::log10e / a}; },
     [](Interval a, Interval) -> Enclosure { return en::log(a, 10); }},
    {"sin", 1, apply_to_scalar<sin_in_place>,
     [](double a, double, double) { return PartialDerivatives{std::cos(a)}; },
     [](Interval a, Interval) -> Enclosure { return en::sin(a); }, apply_to_copy<sin_in_place>},
    {"cos", 1, apply_to_scalar<cos_in_place>,
     [](double a, double, double) { return PartialDerivatives{-std::sin(a)}; },
     [](Interval a, Interval) -> Enclosure { return en::cos(a); }, apply_to_copy<cos_in_place>},
    {"tan", 1, apply_unary<std::tan>,
     [](double, double, double v) { return PartialDerivatives{1 + v * v}; },
     [](Interval a, Interval) -> Enclosure { return en::tan(a); }},
    {"asin", 1, apply_unary<std::asin>,
     [](double a, double, double) { return PartialDerivatives{1 / std::sqrt((1 - a) * (1 + a))}; },
     monotone<std::asin, kUnit>},
    {"acos", 1, apply_unary<std::acos>,
     [](double a, double, double) { return PartialDerivatives{-1 / std::sqrt((1 - a) * (1 + a))}; },
     monotone<std::acos, kUnit>},
    {"atan", 1, apply_unary<std::atan>,
     [](double a, double, double) { return PartialDerivatives{1 / (1 + a * a)}; },
     monotone<std::atan>},
    {"sinh", 1, apply_unary<std::sinh>,
     [](double a, double, double) { return PartialDerivatives{std::cosh(a)}; },
     monotone<std::sinh>},
    {"cosh", 1, apply_unary<std::cosh>,
     [](double a, double, double) { return PartialDerivatives{std::sinh(a)}; },
     [](Interval a, Interval) -> Enclosure {
       return en::monotone(std::cosh, en::abs(a), kNonnegative, kAtLeastOne);
     }},
    {"tanh", 1, apply_to_scalar<tanh_in_place>,
     [](double a, double, double) { return PartialDerivatives{std::pow(std::cosh(a), -2)}; },
     monotone<std::tanh, en::kReals, kUnit>, apply_to_copy<tanh_in_place>},
    {"asinh", 1, apply_unary<std::asinh>,
     [](double a, double, double) { return PartialDerivatives{1 / std::hypot(a, 1)}; },
     monotone<std::asinh>},
    {"acosh", 1, apply_unary<std::acosh>,
     [](double, double, double v) { return PartialDerivatives{1 / std::sinh(v)}; },
     monotone<std::acosh, kAtLeastOne>},
    {"atanh", 1, apply_unary<std::atanh>,
     [](double a, double, double) { return PartialDerivatives{1 / ((1 - a) * (1 + a))}; },
     monotone<std::atanh, kOpenUnit>},
    {"erf", 1, apply_unary<std::erf>,
     [](double a, double,
        double) { return PartialDerivatives{2 * std::numbers::inv_sqrtpi * std::exp(-a * a)}; },
     monotone<std::erf, en::kReals, kUnit>},
    {"erfc", 1, apply_unary<std::erfc>,
     [](double a, double,
        double) { return PartialDerivatives{-2 * std::numbers::inv_sqrtpi * std::exp(-a * a)}; },
     monotone<std::erfc, en::kReals, kZeroToTwo>},
    make_step_function<std::floor>("floor"),
    make_step_function<std::ceil>("ceil"),
    make_step_function<std::round>("round"),
    make_step_function<std::trunc>("trunc"),
    make_step_function<sign>("sign"),
};

}  // namespace

std::span<const Function> get_functions() { return kFunctions; }

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace ftpl::formula
