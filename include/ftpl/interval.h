#pragma once

namespace ftpl {

struct Interval {
  double lower = 0;
  double upper = 0;

  static Interval point(double value) { return {value, value}; }
  bool contains(double value) const { return lower <= value && value <= upper; }
  double width() const { return upper - lower; }
  bool operator==(const Interval&) const = default;
};

// A point estimate, with lower and upper bounds on the true value.
struct Estimate {
  double estimate = 0;
  double lower = 0;
  double upper = 0;

  Interval interval() const { return {lower, upper}; }
  double half_width() const { return (upper - lower) / 2; }
  bool operator==(const Estimate&) const = default;
};

}  // namespace ftpl
