#include "results/plots/ticks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace ftpl {
namespace {

constexpr int kMaxExponent = std::numeric_limits<double>::max_exponent10;
constexpr std::size_t kMaxTickLabels = 8;
constexpr std::size_t kMaxWideTickLabels = 5;  // for labels such as 2×10^-5 on a horizontal axis

// Which ticks get a label: these digits times every `stride`-th power of ten.
struct TickPattern {
  std::string_view digits;
  int stride = 1;
};

bool fits_decimals(Interval range) { return range.lower > 5e-4 && range.upper < 1e5; }

std::string format_tick(double value, char digit, int exponent, bool as_decimal) {
  if (as_decimal) return fmt::format("{:g}", value);
  return digit == '1' ? fmt::format("10^{{{}}}", exponent)
                      : fmt::format("{}×10^{{{}}}", digit, exponent);
}

std::vector<Tick> make_ticks(Interval range, TickPattern pattern) {
  const auto get_exponent = [](double end) {
    return static_cast<int>(
        std::clamp<double>(std::floor(std::log10(end)), -kMaxExponent, kMaxExponent));
  };
  const bool as_decimal = pattern.digits.size() > 1 && fits_decimals(range);
  std::vector<Tick> ticks;
  for (int exponent = get_exponent(range.lower); exponent <= get_exponent(range.upper);
       ++exponent) {
    if (exponent % pattern.stride != 0) continue;
    for (char digit = '1'; digit <= (pattern.stride == 1 ? '9' : '1'); ++digit) {
      const double value = (digit - '0') * std::pow(10.0, exponent);
      if (!range.contains(value)) continue;
      ticks.push_back({value, pattern.digits.contains(digit)
                                  ? format_tick(value, digit, exponent, as_decimal)
                                  : ""});
    }
  }
  return ticks;
}

std::size_t count_labels(const std::vector<Tick>& ticks) {
  return std::ranges::count_if(ticks, [](const Tick& tick) { return !tick.label.empty(); });
}

}  // namespace

std::vector<Tick> compute_log_ticks(Interval range, bool horizontal) {
  std::vector<Tick> ticks = make_ticks(range, {"1"});
  for (int stride = 2; count_labels(ticks) > kMaxTickLabels; ++stride) {
    ticks = make_ticks(range, {"1", stride});
  }
  if (count_labels(ticks) >= 3) return ticks;
  const std::size_t max_labels =
      horizontal && !fits_decimals(range) ? kMaxWideTickLabels : kMaxTickLabels;
  ticks = make_ticks(range, {"125"});
  return count_labels(ticks) <= max_labels ? ticks : make_ticks(range, {"13"});
}

std::vector<Tick> compute_linear_ticks(Interval range, bool is_integer, std::string& axis_label) {
  constexpr int kMaxTickCount = 7;
  const auto get_decade = [](double value) {
    return std::pow(10.0, std::floor(std::log10(value)));
  };
  const double width = range.upper - range.lower;
  const double min_step = std::max(width / (kMaxTickCount - 0.5), is_integer ? 1.0 : 0.0);
  double step = get_decade(min_step);
  step *= min_step <= step ? 1 : min_step <= 2 * step ? 2 : min_step <= 5 * step ? 5 : 10;
  const double first = std::ceil(range.lower / step);

  const double offset = std::abs(range.lower) > 1000 * width ? first * step : 0;
  const double magnitude = std::max(offset - range.lower, range.upper - offset);
  const double unit = magnitude >= 1e4 || magnitude < 1e-2 ? get_decade(magnitude) : 1;
  if (offset != 0) {
    axis_label += fmt::format(" {} {:.15g}", offset > 0 ? "−" : "+", std::abs(offset));
    if (unit != 1) axis_label = "(" + axis_label + ")";
  }
  if (unit != 1) axis_label += fmt::format(" / 10^{{{:.0f}}}", std::log10(unit));

  std::vector<Tick> ticks;
  for (int i = 0; i < kMaxTickCount && (first + i) * step <= range.upper; ++i) {
    ticks.push_back(
        {(first + i) * step, fmt::format("{:g}", (offset != 0 ? i : first + i) * step / unit)});
  }
  return ticks;
}

}  // namespace ftpl
