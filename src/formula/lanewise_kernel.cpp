#include "formula/lanewise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formula/lanewise_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "numeric/simd/vector_loop.h"

HWY_BEFORE_NAMESPACE();
namespace ftpl::HWY_NAMESPACE {
namespace {

using formula::LanewiseOperation;
using Operand = std::span<const double>;

template <class Operation>
HWY_INLINE void map_unary(Operand a, std::span<double> out, Operation operation) {
  fill_by_vectors(out, [=](auto d, std::size_t i) HWY_ATTR { return operation(LoadU(d, &a[i])); });
}

template <class Operation>
HWY_INLINE void map_binary(Operand a, Operand b, std::span<double> out, Operation operation) {
  if (a.size() == b.size()) {
    fill_by_vectors(out, [=](auto d, std::size_t i)
                             HWY_ATTR { return operation(LoadU(d, &a[i]), LoadU(d, &b[i])); });
  } else if (a.size() == 1) {
    fill_by_vectors(out, [=, scalar = a[0]](auto d, std::size_t i)
                             HWY_ATTR { return operation(Set(d, scalar), LoadU(d, &b[i])); });
  } else {
    fill_by_vectors(out, [=, scalar = b[0]](auto d, std::size_t i)
                             HWY_ATTR { return operation(LoadU(d, &a[i]), Set(d, scalar)); });
  }
}

template <class D>
HWY_INLINE auto load_or_broadcast(D d, Operand a, std::size_t i) {
  return a.size() == 1 ? Set(d, a[0]) : LoadU(d, &a[i]);
}

template <class Predicate>
HWY_INLINE void compare_arrays(Operand a, Operand b, std::span<double> out, Predicate predicate) {
  fill_by_vectors(out, [=](auto d, std::size_t i) HWY_ATTR {
    const auto x = load_or_broadcast(d, a, i);
    const auto y = load_or_broadcast(d, b, i);
    return IfThenElse(Or(IsNaN(x), IsNaN(y)), x + y, IfThenElseZero(predicate(x, y), Set(d, 1)));
  });
}

HWY_FLATTEN void select_arrays(Operand condition, Operand first, Operand second,
                               std::span<double> out) {
  fill_by_vectors(out, [=](auto d, std::size_t i) HWY_ATTR {
    const auto test = load_or_broadcast(d, condition, i);
    return IfThenElse(IsNaN(test), test,
                      IfThenElse(test == Zero(d), load_or_broadcast(d, second, i),
                                 load_or_broadcast(d, first, i)));
  });
}

HWY_FLATTEN void apply_operation(LanewiseOperation operation, Operand a, Operand b,
                                 std::span<double> out) {
  switch (operation) {
    case LanewiseOperation::kAdd:
      return map_binary(a, b, out, [](auto x, auto y) HWY_ATTR { return x + y; });
    case LanewiseOperation::kSubtract:
      return map_binary(a, b, out, [](auto x, auto y) HWY_ATTR { return x - y; });
    case LanewiseOperation::kMultiply:
      return map_binary(a, b, out, [](auto x, auto y) HWY_ATTR { return x * y; });
    case LanewiseOperation::kDivide:
      return map_binary(a, b, out, [](auto x, auto y) HWY_ATTR { return x / y; });
    // Highway's Min and Max may drop a NaN.
    case LanewiseOperation::kMin:
      return map_binary(
          a, b, out, [](auto x, auto y) HWY_ATTR { return IfThenElse(Or(y < x, IsNaN(y)), y, x); });
    case LanewiseOperation::kMax:
      return map_binary(
          a, b, out, [](auto x, auto y) HWY_ATTR { return IfThenElse(Or(y > x, IsNaN(y)), y, x); });
    case LanewiseOperation::kLess:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return x < y; });
    case LanewiseOperation::kLessEqual:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return x <= y; });
    case LanewiseOperation::kGreater:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return x > y; });
    case LanewiseOperation::kGreaterEqual:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return x >= y; });
    case LanewiseOperation::kEqual:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return x == y; });
    case LanewiseOperation::kNotEqual:
      return compare_arrays(a, b, out, [](auto x, auto y) HWY_ATTR { return Not(x == y); });
    case LanewiseOperation::kNegate:
      return map_unary(a, out, [](auto x) HWY_ATTR { return Neg(x); });
    case LanewiseOperation::kSquare:
      return map_unary(a, out, [](auto x) HWY_ATTR { return x * x; });
    case LanewiseOperation::kCube:
      return map_unary(a, out, [](auto x) HWY_ATTR { return x * x * x; });
    case LanewiseOperation::kAbs:
      return map_unary(a, out, [](auto x) HWY_ATTR { return Abs(x); });
    case LanewiseOperation::kSqrt:
      return map_unary(a, out, [](auto x) HWY_ATTR { return Sqrt(x); });
  }
}

}  // namespace
}  // namespace ftpl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftpl {

HWY_EXPORT(apply_operation);
HWY_EXPORT(select_arrays);

void formula::apply_lanewise(LanewiseOperation operation, std::span<const double> a,
                             std::span<const double> b, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(apply_operation)(operation, a, b, out);
}

void formula::choose_lanewise(std::span<const double> condition, std::span<const double> first,
                              std::span<const double> second, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(select_arrays)(condition, first, second, out);
}

}  // namespace ftpl
#endif
