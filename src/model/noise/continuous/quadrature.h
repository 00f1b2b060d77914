// The mean of f(z_1) f(z_2) on a triangle by adaptive Gauss-Legendre quadrature with a rigorous
// error bound, for a density f that is analytic. The proof is in quadrature.cpp.
#pragma once

#include <algorithm>

#include "model/noise/continuous/density.h"

namespace ftpl {

// log f.
class LogDensity {
 public:
  virtual ~LogDensity() = default;
  virtual double at(double z) const = 0;
  // The maximum of Re log f(x + iy) over x in `real` and |y| <= imaginary. Infinite if f may be
  // singular there.
  virtual double bound_real_part(Interval real, double imaginary) const = 0;
  // An upper bound on |(log f)'| over `z`.
  virtual double bound_derivative(Interval z) const = 0;
  // The order of magnitude of the distance over which f varies near z.
  virtual double get_length_scale(double /*z*/) const { return 1; }
  virtual double get_max_density() const { return 1; }
};

Ball compute_mean_by_quadrature(const LogDensity& log_density, const NoiseTriangle& triangle);

// Base class of the densities that have no closed form on triangles.
class SmoothDensity : public Density, protected LogDensity {
 public:
  bool uses_quadrature() const final { return true; }

  Ball segment_mass(Ball from, Ball length) const final {
    const ExtendedFloat error = from.error + length.error;
    const ExtendedFloat width = std::max(length.value, 0x1p-200L);
    const Interval z_range = Ball{from.value + width / 2, width / 2 + error}.interval();
    return length *
           enclose_mean_density(segment_mean(from.value, width), bound_derivative(z_range) * error);
  }

  Ball triangle_mean(const NoiseTriangle& triangle) const final {
    return compute_mean_by_quadrature(*this, triangle);
  }

 private:
  virtual ExtendedFloat segment_mean(ExtendedFloat from, ExtendedFloat width) const = 0;
};

}  // namespace ftpl
