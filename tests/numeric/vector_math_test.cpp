#include "numeric/simd/vector_math.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "vector_targets.h"

namespace ftpl {
namespace {

double compute_ulp_error(double value, long double reference) {
  const auto nearest = static_cast<double>(reference);
  if (!std::isfinite(nearest)) return is_same_double(value, nearest) ? 0 : HUGE_VAL;
  if (std::isnan(value)) return HUGE_VAL;
  const int exponent = reference == 0 ? -1022 : std::max(std::ilogb(reference), -1022);
  return static_cast<double>(std::ldexp(std::abs(value - reference), 52 - exponent));
}

// Special values, random bit patterns and uniform values in [-max_magnitude, max_magnitude],
// shuffled.
std::vector<double> make_mixed_inputs(double max_magnitude) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> inputs;
  for (const double x : {0.0, 1.0, HUGE_VAL, Limits::quiet_NaN(), Limits::max(), Limits::min(),
                         Limits::denorm_min(), 709.78, 709.79, 745.13, 745.14, 0x1p20, 1e22}) {
    inputs.insert(inputs.end(), {x, -x});
  }
  std::mt19937_64 generator(2);
  std::uniform_real_distribution<double> uniform(-max_magnitude, max_magnitude);
  for (int i = 0; i < 20000; ++i) {
    inputs.push_back(uniform(generator));
    inputs.push_back(std::ldexp(uniform(generator), -i % 60));
    inputs.push_back(1 + std::ldexp(uniform(generator), -i % 60));
    if (i % 8 == 0) inputs.push_back(std::bit_cast<double>(generator()));
  }
  std::ranges::shuffle(inputs, generator);
  return inputs;
}

void check_in_place(void (*function)(std::span<double>), long double (*reference)(long double),
                    const std::vector<double>& inputs) {
  std::vector<double> full_result = inputs;
  function(full_result);
  double max_error = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    max_error = std::max(max_error, compute_ulp_error(full_result[i], reference(inputs[i])));
  }
  CHECK(max_error <= 3);
  for_each_simd_target([&] {
    std::vector<double> chunked_result = inputs;
    std::span<double> remaining(chunked_result);
    for (std::size_t chunk_index = 0; !remaining.empty(); ++chunk_index) {
      const std::size_t size = std::min(chunk_index % 40, remaining.size());
      function(remaining.first(size));
      remaining = remaining.subspan(size);
    }
    CHECK(std::ranges::equal(chunked_result, full_result, is_same_double));
  });
}

}  // namespace

TEST_CASE("exp and log are within 3 ulp, and bit-identical across SIMD targets and array sizes") {
  check_in_place(exp_in_place, std::exp, make_mixed_inputs(750));
  check_in_place(log_in_place, std::log, make_mixed_inputs(4));
}

TEST_CASE("expm1, log1p and tanh are within 3 ulp, including near 0 and in saturation") {
  for (const double max_magnitude : {1.5, 45.0, 750.0}) {
    const std::vector<double> inputs = make_mixed_inputs(max_magnitude);
    check_in_place(expm1_in_place, std::expm1, inputs);
    check_in_place(log1p_in_place, std::log1p, inputs);
    check_in_place(tanh_in_place, std::tanh, inputs);
  }
}

TEST_CASE("tanh is odd and monotone, and saturates at 1") {
  std::vector<double> values;
  std::vector<double> negated;
  for (int i = 0; i <= 25000; ++i) {
    values.push_back(i / 1000.0);
    negated.push_back(-values.back());
  }
  tanh_in_place(values);
  tanh_in_place(negated);
  CHECK(std::ranges::is_sorted(values));
  CHECK(values.back() == 1);
  CHECK(std::ranges::equal(values, negated,
                           [](double a, double b) { return is_same_double(a, -b); }));
}

TEST_CASE("sin and cos are within 3 ulp, including near their zeros") {
  std::vector<double> inputs = make_mixed_inputs(2e6);
  for (int k = 1; k < 700000; k += 1 + k / 5000) {
    inputs.push_back(static_cast<double>(k * std::numbers::pi_v<long double> / 2));
  }
  check_in_place(sin_in_place, std::sin, inputs);
  check_in_place(cos_in_place, std::cos, inputs);
}

TEST_CASE("elementary functions are exact at special arguments") {
  const auto evaluate = [](void (*function)(std::span<double>), double x) {
    function({&x, 1});
    return x;
  };
  CHECK(evaluate(exp_in_place, 0) == 1);
  CHECK(evaluate(exp_in_place, -HUGE_VAL) == 0);
  CHECK(evaluate(log_in_place, 1) == 0);
  CHECK(evaluate(expm1_in_place, -HUGE_VAL) == -1);
  CHECK(evaluate(log1p_in_place, -1) == -HUGE_VAL);
  CHECK(is_same_double(evaluate(expm1_in_place, -0.0), -0.0));
  CHECK(is_same_double(evaluate(log1p_in_place, -0.0), -0.0));
  CHECK(evaluate(sin_in_place, std::numbers::pi / 2) == 1);
  CHECK(is_same_double(evaluate(sin_in_place, -0.0), -0.0));
  CHECK(evaluate(cos_in_place, 0) == 1);
  CHECK(evaluate(cos_in_place, std::numbers::pi) == -1);
}

}  // namespace ftpl
