// Convex polygons in the plane of z, bounded by lines on which two weighted sites w have the same
// objective, rate * weight(w) - z . w.
//
// Guarantee: every predicate has the result of real arithmetic. Floating-point filters in double
// and long double decide where their error bounds allow, and exact arithmetic decides the rest.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <type_traits>
#include <vector>

#include "numeric/double_double.h"

namespace ftpl {

using SiteIndex = std::uint32_t;
// Returns doubles whose exact sum is the weight of a site.
using WeightTerms = std::function<std::vector<double>(SiteIndex)>;

struct Site {
  double x = 0;
  double y = 0;
  DoubleDouble weight;
  SiteIndex point = 0;

  // Represents the constraint x z_1 + y z_2 <= limit.
  static constexpr Site make_boundary(double x, double y, double limit) {
    Site site{x, y, {}, 0};
    site.weight.high = limit;
    return site;
  }
};

// The objective rate * weight(w) - z . w.
struct ScaledObjective {
  const WeightTerms* get_weight_terms = nullptr;
  double rate = 0;
};

// The set where the objective of `own` is at most that of `competitor`. The pointees must outlive
// it.
struct HalfPlane {
  const ScaledObjective* objective = nullptr;
  const Site* own = nullptr;
  const Site* competitor = nullptr;

  static HalfPlane inside(const Site& boundary) {
    static constexpr ScaledObjective kUnscaled{nullptr, 1};
    static constexpr Site kOrigin{};
    return {&kUnscaled, &kOrigin, &boundary};
  }
};

// Homogeneous coordinates: (a, b, c) of the half-plane a z_1 + b z_2 <= c, or (x, y, w) with w > 0
// of the vertex (x / w, y / w). |values[i]| <= sizes[i], and the error of values[i] is at most 2 *
// epsilon * sizes[i] for a line and 4 * epsilon * sizes[i] for a vertex.
template <typename Real>
struct Homogeneous {
  std::array<Real, 3> values;
  std::array<Real, 3> sizes;
};

template <typename Real>
inline Homogeneous<Real> get_line_coefficients(const HalfPlane& h) {
  // A product of three such terms exceeds any underflow error of a double.
  constexpr Real kFloor = std::is_same_v<Real, double> ? 0x1p-300 : 0;
  const Site& own = *h.own;
  const Site& competitor = *h.competitor;
  const Real a = Real{competitor.x} - own.x;
  const Real b = Real{competitor.y} - own.y;
  const Real high = Real{competitor.weight.high} - own.weight.high;
  const Real low = Real{competitor.weight.low} - own.weight.low;
  const Real weight_error_bound = (Real{competitor.weight.error} + own.weight.error) *
                                  (2 / std::numeric_limits<Real>::epsilon());
  const Real rate = h.objective->rate;
  return {{a, b, rate * (high + low)},
          {std::abs(a) + kFloor, std::abs(b) + kFloor,
           rate * (std::abs(high) + std::abs(low) + weight_error_bound) + kFloor}};
}

// Here and below, the second normal must be less than 180 degrees anticlockwise from the first.
template <typename Real>
inline Homogeneous<Real> intersect_lines(const HalfPlane& first, const HalfPlane& second) {
  const auto [f, f_size] = get_line_coefficients<Real>(first);
  const auto [g, g_size] = get_line_coefficients<Real>(second);
  return {
      {f[2] * g[1] - g[2] * f[1], f[0] * g[2] - g[0] * f[2], f[0] * g[1] - f[1] * g[0]},
      {f_size[2] * g_size[1] + g_size[2] * f_size[1], f_size[0] * g_size[2] + g_size[0] * f_size[2],
       f_size[0] * g_size[1] + f_size[1] * g_size[0]}};
}

// Returns 1 if `vertex` is outside the half-plane, -1 if inside, and 0 if rounding or overflow
// leaves it undecided.
template <typename Real>
int classify_side_filtered(const Homogeneous<Real>& vertex, const Homogeneous<Real>& line) {
  const auto& [p, p_size] = vertex;
  const auto& [h, h_size] = line;
  const Real excess = h[0] * p[0] + h[1] * p[1] - h[2] * p[2];
  const Real error = (h_size[0] * p_size[0] + h_size[1] * p_size[1] + h_size[2] * p_size[2]) *
                     (8 * std::numeric_limits<Real>::epsilon());
  return static_cast<int>(excess > error) - static_cast<int>(excess < -error);
}

// Classifies the intersection of f and g against h exactly; 0 means on the line of h. Call it when
// the double filter is undecided.
int classify_side_exactly(const HalfPlane& f, const HalfPlane& g, const HalfPlane& h);

// The sign of the turn from the normal of f to that of g; positive is anticlockwise.
int compute_exact_orientation(const HalfPlane& f, const HalfPlane& g);

// A fan triangulation: triangle i has the vertices 0, i + 1 and i + 2.
struct TriangleFan {
  std::vector<std::array<Ball, 2>> vertices;
  std::vector<Ball> areas;
};

// A closed convex polygon, which may degenerate to a segment or a point.
class Polygon {
 public:
  enum class ClipResult { kUnchanged, kIntersected, kEmptied };

  // `sides` must be in anticlockwise order, and consecutive sides must meet at a vertex.
  void assign(const std::vector<HalfPlane>& sides);
  bool is_first_vertex_outside(const HalfPlane& h) const {
    return classify_vertex(0, h, get_line_coefficients<double>(h)) > 0;
  }
  // Clips the polygon to h. If the intersection is empty, the polygon is not modified.
  ClipResult clip(const HalfPlane& h);

  void triangulate_approximately(TriangleFan& fan) const;
  // Slower, but accurate to 15 digits even for a nearly degenerate polygon.
  void triangulate_exactly(TriangleFan& fan) const;

 private:
  struct Edge {
    HalfPlane line;
    Homogeneous<double> end;
  };

  std::size_t next(std::size_t i) const { return i + 1 == edges_.size() ? 0 : i + 1; }
  int classify_vertex(std::size_t i, const HalfPlane& h, const Homogeneous<double>& line) const {
    const int sign = classify_side_filtered(edges_[i].end, line);
    return sign != 0 ? sign : classify_side_exactly(edges_[i].line, edges_[next(i)].line, h);
  }

  std::vector<Edge> edges_;
};

}  // namespace ftpl
