#pragma once

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <cmath>
#include <cstdint>
#include <string>

namespace ftpl {

// Runs `test` once for each SIMD target that is compiled in and that this processor supports.
template <class Test>
void for_each_simd_target(const Test& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("target ", std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// Distinguishes 0 from -0, and treats all NaNs as equal.
inline bool is_same_double(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

}  // namespace ftpl
