// A breakpoint in standard noise z, held as a ball and evaluated as an exact rational on demand
// (lazy exact arithmetic).
#pragma once

#include <cstddef>

#include "model/noise/continuous/density.h"
#include "oracle/geometry/envelope.h"

namespace ftpl {

// Unlike `enclose`, keeps its relative accuracy outside the range of double.
Ball to_ball(const Rational& exact);

// A shift of sigma. Breakpoints hold a pointer to it.
struct BreakpointShift {
  Rational exact;
  Ball approximate;

  explicit BreakpointShift(const Rational& shift)
      : exact(shift), approximate(Ball::from_interval(enclose(shift))) {}
};

class LazyExactBreakpoint {
 public:
  // `z` may be infinite.
  explicit LazyExactBreakpoint(double z) : z_{z} {}
  // `*z` must outlive the breakpoint.
  explicit LazyExactBreakpoint(const Rational* z) : z_(to_ball(*z)), constant_(z) {}
  // rate * (breakpoint - shift).
  LazyExactBreakpoint(const LowerEnvelope& envelope, std::size_t breakpoint, double rate,
                      const BreakpointShift* shift = nullptr);

  const Ball& approximate() const { return z_; }
  bool infinite() const { return std::isinf(z_.value); }
  Rational exact() const;

 private:
  Ball z_;
  const Rational* constant_ = nullptr;
  const LowerEnvelope* envelope_ = nullptr;
  std::size_t breakpoint_ = 0;
  double rate_ = 0;
  const BreakpointShift* shift_ = nullptr;
};

bool operator<(const LazyExactBreakpoint& a, const LazyExactBreakpoint& b);

// P(from < Z < to). With `exactly`, the result has eleven significant digits however close the
// endpoints are. `distance`, if given, is a tighter enclosure of to - from than their balls give.
Ball compute_mass_between(const Density& density, const LazyExactBreakpoint& from,
                          const LazyExactBreakpoint& to, bool exactly,
                          const Ball* distance = nullptr);

}  // namespace ftpl
