#include "results/latex/number_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "results/tables/table.h"

namespace ftpl {
namespace {

using PrintedEnds = std::array<std::string, 2>;

PrintedEnds round_ends_outward(Interval interval, int digits) {
  return {format_rounded_down(interval.lower, digits), format_rounded_up(interval.upper, digits)};
}

// A bound is one number if its ends agree to nine digits, and to three more than are printed.
PrintedEnds round_bound_ends(const Estimate& bound, int digits) {
  digits = std::max(digits, 4);
  if (!(bound.lower == bound.upper ||
        bound.interval().width() <
            std::pow(10.0, -std::max(digits + 3, 9)) * std::abs(bound.lower))) {
    return round_ends_outward(bound.interval(), digits);
  }
  const std::string text = make_number_cell(std::midpoint(bound.lower, bound.upper), digits).text;
  return {text, text};
}

Interval parse_printed_ends(const PrintedEnds& ends) {
  Interval parsed;
  std::from_chars(ends[0].data(), ends[0].data() + ends[0].size(), parsed.lower);
  std::from_chars(ends[1].data(), ends[1].data() + ends[1].size(), parsed.upper);
  return parsed;
}

// An interval may wrap after its comma.
TabularCell make_ends_cell(const PrintedEnds& ends) {
  const LatexText lower = convert_number_to_latex(ends[0]);
  const LatexText upper = convert_number_to_latex(ends[1]);
  return {.latex = {fmt::format(R"($[{},\allowbreak {}]$)", lower.source, upper.source),
                    lower.width + upper.width + 1.05, std::max(lower.width, upper.width) + 0.6}};
}

}  // namespace

TabularCell make_math_cell(std::string_view number) {
  if (number == "-") return {};
  LatexText latex = convert_number_to_latex(number);
  latex.source = '$' + latex.source + '$';
  return {.latex = std::move(latex)};
}

TabularCell make_interval_cell(Interval interval, int digits) {
  if (std::isnan(interval.lower) || std::isnan(interval.upper)) return {};
  return make_ends_cell(round_ends_outward(interval, digits));
}

TabularCell make_bound_cell(const Estimate& bound, int digits) {
  if (std::isnan(bound.lower) || std::isnan(bound.upper)) return {};
  const PrintedEnds ends = round_bound_ends(bound, digits);
  return ends[0] == ends[1] ? make_math_cell(ends[0]) : make_ends_cell(ends);
}

bool is_order_printed(const Estimate& value, const Estimate& bound, int digits) {
  if (digits >= std::numeric_limits<double>::max_digits10) return true;
  const Interval printed_value = parse_printed_ends(round_ends_outward(value.interval(), digits));
  const Interval printed_bound = parse_printed_ends(round_bound_ends(bound, digits));
  const auto is_kept = [](double upper, double lower, double printed_upper, double printed_lower) {
    if (upper == lower) return printed_upper == printed_lower;
    return (upper < lower) == (printed_upper < printed_lower);
  };
  return std::isnan(value.lower) || std::isnan(bound.lower) ||
         (is_kept(value.upper, bound.lower, printed_value.upper, printed_bound.lower) &&
          is_kept(bound.upper, value.lower, printed_bound.upper, printed_value.lower));
}

}  // namespace ftpl
