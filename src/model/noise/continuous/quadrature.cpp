// The error bound. Suppose that, in one variable, the integrand is at most M inside the Bernstein
// ellipse with foci -1 and 1 whose semi-axes sum to rho >= 3. Its Chebyshev coefficient j is then
// at most 2 M rho^-j. A rule of n nodes is exact for j < 2n and for odd j, and misses the mean of
// any other Chebyshev polynomial by at most 2. So its error is at most
//
//   4 M rho^-2n / (1 - rho^-2) < 5 M rho^-2n.
//
// The weights are positive, so the errors of the two variables add.
#include "model/noise/continuous/quadrature.h"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <vector>

namespace ftpl {
namespace {

// A rule for the mean on [-1, 1]. If |F| <= M inside the Bernstein ellipse with these semi-axes,
// the error is at most M e^log_error.
struct GaussRule {
  std::vector<std::array<double, 2>> nodes;  // (abscissa, weight)
  double major = 0;
  double minor = 0;
  double log_error = 0;
};

template <unsigned Nodes>
GaussRule make_gauss_rule(double rho) {
  using Table = boost::math::quadrature::gauss<double, Nodes>;
  GaussRule rule{
      {}, (rho + 1 / rho) / 2, (rho - 1 / rho) / 2, std::log(5) - 2 * Nodes * std::log(rho)};
  for (std::size_t i = 0; i < Table::abscissa().size(); ++i) {
    const double node = Table::abscissa()[i];
    rule.nodes.push_back({node, Table::weights()[i] / 2});
    if (node != 0) rule.nodes.push_back({-node, Table::weights()[i] / 2});
  }
  return rule;
}

const std::array<GaussRule, 4>& get_gauss_rules() {
  static const std::array rules{make_gauss_rule<4>(128), make_gauss_rule<7>(20),
                                make_gauss_rule<12>(6), make_gauss_rule<20>(3)};
  return rules;
}

// A rectangle of (s, t).
struct Patch {
  std::array<double, 2> centre;
  std::array<double, 2> half;
};

// Duffy transformation: the triangle is apex + s (side + t base) for s and t in [0, 1], with weight
// 2 s. The base is the shortest edge, so a thin triangle needs few nodes in t.
class TriangleQuadrature {
 public:
  TriangleQuadrature(const LogDensity& log_density, NoiseTriangle triangle)
      : log_density_(log_density), displacement_(triangle.displacement) {
    auto& v = triangle.vertices;
    for (std::size_t k = 0; k < 2; ++k) length_scales_[k] = log_density.get_length_scale(v[0][k]);
    const auto opposite = [&](std::size_t i) {
      const auto& p = v[(i + 1) % 3];
      const auto& q = v[(i + 2) % 3];
      return std::abs(p[0] - q[0]) / length_scales_[0] + std::abs(p[1] - q[1]) / length_scales_[1];
    };
    if (opposite(1) < opposite(0)) std::swap(v[0], v[1]);
    if (opposite(2) < opposite(0)) std::swap(v[0], v[2]);
    apex_ = v[0];
    for (std::size_t k = 0; k < 2; ++k) {
      side_[k] = v[1][k] - v[0][k];
      base_[k] = v[2][k] - v[1][k];
    }
  }

  Ball mean() {
    // Subdivision does not reduce the displacement, so a large one would prevent termination.
    if (!(displacement_[0] / length_scales_[0] + displacement_[1] / length_scales_[1] <= 1e-6))
      return {0, get_max_mean()};
    const Patch whole{{0.5, 0.5}, {0.5, 0.5}};
    add(whole, log_bound(whole, 0, 1, 0));
    return sum_;
  }

 private:
  // Log error tolerances of a patch, relative to its own value and to the running sum.
  static constexpr double kLogPatchTolerance = -26.5;
  static constexpr double kLogSumTolerance = -30;

  double get_max_mean() const {
    return log_density_.get_max_density() * log_density_.get_max_density();
  }

  double coordinate(std::size_t k, double s, double t) const {
    return apex_[k] + s * (side_[k] + t * base_[k]);
  }

  // Bounds the change of coordinate k as s, or t, goes from the patch's centre to its edge.
  std::array<double, 2> bound_variation(const Patch& patch, std::size_t k) const {
    return {patch.half[0] * (std::abs(side_[k] + patch.centre[1] * base_[k]) +
                             patch.half[1] * std::abs(base_[k])),
            patch.half[1] * patch.centre[0] * std::abs(base_[k])};
  }

  // Encloses the real part of coordinate k when the range of `variable` is scaled by `major`.
  Interval range(const Patch& patch, std::size_t k, std::size_t variable, double major) const {
    const double centre = coordinate(k, patch.centre[0], patch.centre[1]);
    const double radius = bound_sensitivity(patch, k, variable) * major +
                          bound_variation(patch, k)[1 - variable] + displacement_[k] +
                          node_error(patch, k);
    return {centre - radius, centre + radius};
  }

  // Bounds the derivative of coordinate k in `variable`, times the patch's half-width.
  double bound_sensitivity(const Patch& patch, std::size_t k, std::size_t variable) const {
    return bound_variation(patch, k)[variable] *
           (variable == 0 ? 1 : 1 + patch.half[0] / patch.centre[0]);
  }

  double node_error(const Patch& patch, std::size_t k) const {
    const double s = patch.centre[0] + patch.half[0];
    return 0x1p-50 * (std::abs(apex_[k]) + s * (std::abs(side_[k]) + std::abs(base_[k])));
  }

  // Bounds the log of the integrand times the patch's area, with `variable` ranging over an
  // ellipse.
  double log_bound(const Patch& patch, std::size_t variable, double major, double minor) const {
    const double weight = 2 * (patch.centre[0] + patch.half[0] * (variable == 0 ? major : 1));
    // The term 0.01 covers the rounding error of the bound itself.
    double bound = std::log(weight * 4 * patch.half[0] * patch.half[1]) + 0.01;
    for (std::size_t k = 0; k < 2; ++k) {
      bound += log_density_.bound_real_part(range(patch, k, variable, major),
                                            bound_sensitivity(patch, k, variable) * minor);
    }
    return bound;
  }

  double log_density_at(double s, double t) const {
    return log_density_.at(coordinate(0, s, t)) + log_density_.at(coordinate(1, s, t));
  }

  void add(const Patch& patch, double log_peak) {
    const auto log_sum = static_cast<double>(sum_.value > 0 ? std::log(sum_.value) : -HUGE_VAL);
    if (log_peak < std::max(log_sum + kLogSumTolerance, kLogNegligible)) {
      sum_.error += extended_exp(std::max(log_peak, 2 * kLogNegligible));
      return;
    }
    const double log_patch_value = log_density_at(patch.centre[0], patch.centre[1]) +
                                   std::log(8 * patch.centre[0] * patch.half[0] * patch.half[1]);
    const double allowed =
        std::max(log_patch_value + kLogPatchTolerance, log_sum + kLogSumTolerance);
    std::array<const GaussRule*, 2> rules{};
    std::array<double, 2> log_errors{};
    for (std::size_t variable = 0; variable < 2; ++variable) {
      for (const GaussRule& rule : get_gauss_rules()) {
        rules[variable] = &rule;
        log_errors[variable] = log_bound(patch, variable, rule.major, rule.minor) + rule.log_error;
        if (log_errors[variable] <= allowed) break;
      }
      if (!(log_errors[variable] <= allowed)) return split(patch);
    }
    apply(patch, rules, log_peak);
    sum_.error += extended_exp(log_errors[0]) + extended_exp(log_errors[1]);
  }

  // Integrates the half with the greater bound first, so that the other is often negligible.
  void split(const Patch& patch) {
    const auto extent = [&](std::size_t variable) {
      return bound_sensitivity(patch, 0, variable) / length_scales_[0] +
             bound_sensitivity(patch, 1, variable) / length_scales_[1];
    };
    const std::size_t variable = extent(0) >= extent(1) ? 0 : 1;
    std::array<Patch, 2> halves{patch, patch};
    std::array<double, 2> peaks{};
    for (std::size_t i = 0; i < 2; ++i) {
      halves[i].half[variable] /= 2;
      halves[i].centre[variable] += (i == 0 ? -1 : 1) * halves[i].half[variable];
      peaks[i] = log_bound(halves[i], 0, 1, 0);
    }
    const std::size_t first = peaks[0] >= peaks[1] ? 0 : 1;
    add(halves[first], peaks[first]);
    add(halves[1 - first], peaks[1 - first]);
  }

  void apply(const Patch& patch, const std::array<const GaussRule*, 2>& rules, double log_peak) {
    double sum = 0;
    for (const auto& [s_node, s_weight] : rules[0]->nodes) {
      const double s = patch.centre[0] + patch.half[0] * s_node;
      for (const auto& [t_node, t_weight] : rules[1]->nodes) {
        const double t = patch.centre[1] + patch.half[1] * t_node;
        sum += s_weight * t_weight * s * std::exp(log_density_at(s, t) - log_peak);
      }
    }
    double log_density_error = 0;
    for (std::size_t k = 0; k < 2; ++k) {
      log_density_error += log_density_.bound_derivative(range(patch, k, 0, 1)) *
                           (displacement_[k] + node_error(patch, k));
    }
    sum_ = sum_ +
           enclose_mean_density(extended_exp(log_peak) * (sum * 8 * patch.half[0] * patch.half[1]),
                                log_density_error, extended_exp(log_peak));
  }

  // A mean below this is smaller than the mass outside the wide window.
  static constexpr double kLogNegligible = -2100;

  const LogDensity& log_density_;
  std::array<double, 2> displacement_;
  std::array<double, 2> apex_{}, side_{}, base_{}, length_scales_{};
  Ball sum_;
};

}  // namespace

Ball compute_mean_by_quadrature(const LogDensity& log_density, const NoiseTriangle& triangle) {
  return TriangleQuadrature(log_density, triangle).mean();
}

}  // namespace ftpl
