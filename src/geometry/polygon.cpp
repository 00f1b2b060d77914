#include "geometry/polygon.h"

#include <boost/multiprecision/gmp.hpp>

namespace ftpl {
namespace {

// Doubles span 2,098 bits, so 23,000 bits hold any polynomial of degree ten in them exactly. GMP
// processes only the limbs in use and, unlike a rational, needs no GCD.
using Dyadic = boost::multiprecision::number<boost::multiprecision::gmp_float<7000>,
                                             boost::multiprecision::et_on>;

// (a, b, c) of a half-plane, or (x, y, w) of a vertex.
template <typename Number>
using Triple = std::array<Number, 3>;

Triple<Dyadic> get_exact_coefficients(const HalfPlane& h) {
  Triple<Dyadic> line{h.competitor->x, h.competitor->y, 0.0};
  Dyadic term;
  line[0] -= term = h.own->x;
  line[1] -= term = h.own->y;
  const auto terms = [&](const Site& site) {
    return site.weight.error == 0 ? std::vector{site.weight.high, site.weight.low}
                                  : (*h.objective->get_weight_terms)(site.point);
  };
  for (const double value : terms(*h.competitor)) line[2] += term = value;
  for (const double value : terms(*h.own)) line[2] -= term = value;
  line[2] *= term = h.objective->rate;
  return line;
}

// Exact ties mostly involve short dyadic numbers, for which these intervals have zero width. The
// line is expressed in z / rate, because the rate is rarely such a number.
Triple<Interval> enclose_unscaled_coefficients(const HalfPlane& h) {
  const auto subtract = [](double competitor, double own) {
    return Interval::point(competitor) - Interval::point(own);
  };
  const auto get_error_interval = [](const Site& site) {
    return Interval{-site.weight.error, site.weight.error};
  };
  return {subtract(h.competitor->x, h.own->x), subtract(h.competitor->y, h.own->y),
          subtract(h.competitor->weight.high, h.own->weight.high) +
              subtract(h.competitor->weight.low, h.own->weight.low) +
              get_error_interval(*h.competitor) + get_error_interval(*h.own)};
}

template <typename Number>
Triple<Number> intersect_coefficients(const Triple<Number>& f, const Triple<Number>& g) {
  return {f[2] * g[1] - g[2] * f[1], f[0] * g[2] - g[0] * f[2], f[0] * g[1] - f[1] * g[0]};
}

// The determinant of the three rows, negated.
template <typename Number>
Number compute_negated_determinant(const Triple<Number>& f, const Triple<Number>& g,
                                   const Triple<Number>& h) {
  const Triple<Number> vertex = intersect_coefficients(f, g);
  return h[0] * vertex[0] + h[1] * vertex[1] - h[2] * vertex[2];
}

Ball to_ball(const Dyadic& exact) {
  long exponent = 0;
  const ExtendedFloat leading = mpf_get_d_2exp(&exponent, exact.backend().data());
  const ExtendedFloat value = std::ldexp(leading, static_cast<int>(exponent));
  return {value, std::abs(value) * 0x1p-52L};
}

}  // namespace

int classify_side_exactly(const HalfPlane& f, const HalfPlane& g, const HalfPlane& h) {
  if (const int sign = classify_side_filtered(intersect_lines<ExtendedFloat>(f, g),
                                              get_line_coefficients<ExtendedFloat>(h));
      sign != 0)
    return sign;
  if (f.objective->rate == h.objective->rate && g.objective->rate == h.objective->rate &&
      compute_negated_determinant(enclose_unscaled_coefficients(f),
                                  enclose_unscaled_coefficients(g),
                                  enclose_unscaled_coefficients(h)) == Interval{}) {
    return 0;
  }
  return compute_negated_determinant(get_exact_coefficients(f), get_exact_coefficients(g),
                                     get_exact_coefficients(h))
      .sign();
}

int compute_exact_orientation(const HalfPlane& f, const HalfPlane& g) {
  if (intersect_coefficients(enclose_unscaled_coefficients(f),
                             enclose_unscaled_coefficients(g))[2] == Interval{})
    return 0;
  return intersect_coefficients(get_exact_coefficients(f), get_exact_coefficients(g))[2].sign();
}

void Polygon::assign(const std::vector<HalfPlane>& sides) {
  edges_.resize(sides.size());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    edges_[i] = {sides[i], intersect_lines<double>(sides[i], sides[next(i)])};
  }
}

Polygon::ClipResult Polygon::clip(const HalfPlane& h) {
  // The vertices outside h are consecutive: `outside` of them, starting at index `first`.
  std::size_t first = 0;
  std::size_t outside = 0;
  bool touched = false;
  bool previous_outside = true;
  const Homogeneous<double> line = get_line_coefficients<double>(h);
  for (std::size_t i = 0; i < edges_.size(); ++i) {
    const int sign = classify_vertex(i, h, line);
    if (sign > 0 && !previous_outside) first = i;
    previous_outside = sign > 0;
    outside += previous_outside ? 1 : 0;
    touched = touched || sign >= 0;
  }
  if (outside == 0) return touched ? ClipResult::kIntersected : ClipResult::kUnchanged;
  if (outside == edges_.size()) return ClipResult::kEmptied;

  const Edge added{h, intersect_lines<double>(h, edges_[(first + outside) % edges_.size()].line)};
  edges_[first].end = intersect_lines<double>(edges_[first].line, h);
  const auto at = [&](std::size_t i) { return edges_.begin() + static_cast<std::ptrdiff_t>(i); };
  const std::size_t stop = std::min(first + outside, edges_.size());
  const std::size_t wrapped = first + outside - stop;
  edges_.insert(edges_.erase(at(first + 1), at(stop)), added);
  edges_.erase(at(0), at(wrapped));
  return ClipResult::kIntersected;
}

void Polygon::triangulate_approximately(TriangleFan& fan) const {
  fan.vertices.clear();
  fan.areas.clear();
  for (std::size_t i = 0; i < edges_.size(); ++i) {
    const Homogeneous<ExtendedFloat> vertex =
        intersect_lines<ExtendedFloat>(edges_[i].line, edges_[next(i)].line);
    const auto part = [&](std::size_t k) {
      return Ball{vertex.values[k], 4 * kExtendedEpsilon * vertex.sizes[k]};
    };
    const Ball scale = Ball{1} / part(2);
    fan.vertices.push_back({part(0) * scale, part(1) * scale});
  }
  const auto& [x, y] = fan.vertices[0];
  for (std::size_t i = 1; i + 1 < edges_.size(); ++i) {
    const auto& p = fan.vertices[i];
    const auto& q = fan.vertices[i + 1];
    const Ball double_area = (p[0] - x) * (q[1] - y) - (p[1] - y) * (q[0] - x);
    fan.areas.push_back({double_area.value / 2, double_area.error / 2});
  }
}

void Polygon::triangulate_exactly(TriangleFan& fan) const {
  fan.vertices.clear();
  fan.areas.clear();
  std::vector<Triple<Dyadic>> lines;
  std::vector<Triple<Dyadic>> vertex_coordinates;
  lines.reserve(edges_.size());
  vertex_coordinates.reserve(edges_.size());
  for (const Edge& edge : edges_) lines.push_back(get_exact_coefficients(edge.line));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& vertex =
        vertex_coordinates.emplace_back(intersect_coefficients(lines[i], lines[next(i)]));
    const Ball w = to_ball(vertex[2]);
    fan.vertices.push_back({to_ball(vertex[0]) / w, to_ball(vertex[1]) / w});
  }
  for (std::size_t i = 1; i + 1 < vertex_coordinates.size(); ++i) {
    const Ball weights = to_ball(vertex_coordinates[0][2]) * to_ball(vertex_coordinates[i][2]) *
                         to_ball(vertex_coordinates[i + 1][2]);
    fan.areas.push_back(
        to_ball(compute_negated_determinant(vertex_coordinates[0], vertex_coordinates[i],
                                            vertex_coordinates[i + 1])) /
        weights * Ball{-0.5});
  }
}

}  // namespace ftpl
