#include "model/losses/random_variable.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/error.h"
#include "base/spelling_suggestion.h"
#include "formula/expander.h"
#include "formula/formula.h"
#include "ftpl/noise_distribution.h"
#include "io/files.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

// Removes leading and trailing spaces, tabs and no-break spaces.
std::string_view trim_spaces(std::string_view text) {
  for (std::size_t previous_size = 0; previous_size != text.size();) {
    previous_size = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

struct DistributionFamily {
  const char* name;
  const char* usage;
  std::size_t arguments;
  // The noise distribution of the standard draw, or null for uniform on (0, 1).
  const char* standard;
  bool (*is_valid)(double a, double b);
  void (*transform)(std::span<double> draws, double a, double b);
  bool is_integer = false;
};

template <double (*kValue)(double draw, double a, double b)>
void transform_draws(std::span<double> draws, double a, double b) {
  for (double& draw : draws) draw = kValue(draw, a, b);
}

constexpr auto kHasScale = [](double /*centre*/, double scale) { return scale >= 0; };
constexpr auto kLocationScale =
    transform_draws<[](double z, double centre, double scale) { return centre + scale * z; }>;

const std::array<DistributionFamily, 7> kFamilies{{
    {"uniform", "uniform(lower, upper) with lower <= upper", 2, nullptr,
     [](double a, double b) { return a <= b; }, transform_draws<[](double u, double a, double b) {
       return std::clamp((1 - u) * a + u * b, a, b);
     }>},
    {"normal", "normal(mean, standard deviation >= 0)", 2, "gaussian", kHasScale, kLocationScale},
    {"laplace", "laplace(centre, scale >= 0)", 2, "laplace", kHasScale, kLocationScale},
    {"exponential", "exponential(rate > 0)", 1, "exponential",
     [](double rate, double) { return rate > 0; },
     transform_draws<[](double z, double rate, double) { return z / rate; }>},
    {"bernoulli", "bernoulli(p) with 0 <= p <= 1", 1, nullptr,
     [](double p, double) { return p >= 0 && p <= 1; },
     transform_draws<[](double u, double p, double) { return u < p ? 1.0 : 0.0; }>, true},
    {"rademacher", "rademacher()", 0, nullptr, [](double, double) { return true; },
     transform_draws<[](double u, double, double) { return u < 0.5 ? 1.0 : -1.0; }>, true},
    {"integer", "integer(least, greatest) with whole numbers in order, at most 1e9 apart", 2,
     nullptr,
     [](double a, double b) {
       return a == std::floor(a) && b == std::floor(b) && a <= b && b - a <= 1e9;
     },
     transform_draws<[](double u, double a, double b) {
       return std::min(b, a + std::floor(u * (b - a + 1)));
     }>,
     true},
}};

const DistributionFamily& find_distribution_family(std::string_view name) {
  std::vector<std::string> names;
  for (const DistributionFamily& family : kFamilies) {
    if (name == family.name) return family;
    names.emplace_back(family.name);
  }
  throw_input_error(
      "unknown distribution {}{}: expected a call such as uniform(0, 1), of one of {}",
      quote_excerpt(name), format_suggestion(name, names), fmt::join(names, ", "));
}

std::vector<double> evaluate_argument_list(std::string_view list) {
  std::vector<double> values;
  if (trim_spaces(list).empty()) return values;
  int depth = 0;
  for (std::size_t start = 0, i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ',' && depth == 0)) {
      const Formula argument(std::string(trim_spaces(list.substr(start, i - start))), {});
      values.push_back(argument.evaluate(std::span<const double>()));
      start = i + 1;
    } else if (list[i] == '(' || list[i] == ')') {
      depth += list[i] == '(' ? 1 : -1;
    }
  }
  return values;
}

}  // namespace

RandomVariable::RandomVariable(std::string name, const std::string& distribution)
    : name_(std::move(name)) {
  const std::string_view call = trim_spaces(distribution);
  const std::size_t open = call.find('(');
  const DistributionFamily& family = find_distribution_family(trim_spaces(call.substr(0, open)));
  const bool is_call = open != std::string_view::npos && call.ends_with(')');
  std::vector<double> values;
  if (is_call) values = evaluate_argument_list(call.substr(open + 1, call.size() - open - 2));
  const bool has_all_arguments = is_call && values.size() == family.arguments;
  values.resize(2);
  const double a = values[0];
  const double b = values[1];
  if (!has_all_arguments || !std::isfinite(a) || !std::isfinite(b) || !family.is_valid(a, b)) {
    throw_input_error("expected {}, found {}", family.usage, quote_excerpt(distribution));
  }
  const auto standard =
      family.standard != nullptr ? find_continuous_distribution(family.standard) : nullptr;
  transform_uniform_ = [standard, transform = family.transform, a, b](std::span<double> draws) {
    if (standard) standard->inverse_survival(draws);
    transform(draws, a, b);
  };
  is_integer_ = family.is_integer;
}

void RandomVariable::draw(std::uint64_t seed, std::span<double> values) const {
  const RandomStream stream(seed, "loss variable " + name_);
  parallel_for_chunks(values.size(), 1U << 14U, [&](std::size_t first, std::size_t count) {
    stream.fill(first, 1, values.subspan(first, count));
    transform_uniform_(values.subspan(first, count));
  });
}

IndexedRandomVariable::IndexedRandomVariable(RandomVariable variable, std::uint64_t seed)
    : variable_(std::move(variable)), stream_(seed, "indexed loss variable " + variable_.name()) {
  std::array extremes{uniform_from_bits(0), uniform_from_bits(~std::uint64_t{0})};
  variable_.transform_uniform_(extremes);
  bound_.range = get_hull(Interval::point(extremes[0]), Interval::point(extremes[1]));
  if (variable_.is_integer_) return;
  // Rounding may make the transform slightly nonmonotone, but it does not change a sign.
  bound_.range = bound_.range * Interval{1 - 0x1p-40, 1 + 0x1p-40};
  bound_.denominator = 0;
}

void IndexedRandomVariable::draw(std::size_t round, std::size_t offset,
                                 std::span<double> values) const {
  constexpr std::uint64_t kRoundStride = std::uint64_t{1} << 32U;
  static_assert(formula::kMaxOpenArraySize <= kRoundStride);
  stream_.fill(round * kRoundStride + offset, 1, values);
  variable_.transform_uniform_(values);
}

}  // namespace ftpl
