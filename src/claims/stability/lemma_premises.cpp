#include "claims/stability/lemma_premises.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "claims/lemma_constants.h"
#include "model/domain/exact_coordinates.h"
#include "model/domain/shapes.h"
#include "model/noise/joint_noise.h"
#include "model/structure/structured_problem.h"

namespace ftpl::premise {
namespace {

template <NoiseFamily kFamily>
bool has_standard_noise(const ClaimContext& context) {
  const JointNoise noise(context.problem);
  return noise.is_standard() && noise.get_base().is_standard(kFamily);
}

bool has_binary_domain(const ClaimContext& context) {
  const Problem& problem = context.problem;
  if (!problem.domain && !problem.structure) return false;
  for (std::size_t k = 0; k < context.dimension(); ++k) {
    const std::span<const double> values = problem.domain
                                               ? problem.domain->coordinate(k)
                                               : problem.structure->domain->get_axis(k).values;
    if (std::ranges::any_of(values, [](double value) { return value != 0 && value != 1; }))
      return false;
  }
  return true;
}

bool has_unit_vectors(const ClaimContext& context) {
  const Problem& problem = context.problem;
  if (problem.domain) return is_unit_vectors(*problem.domain);
  return has_binary_domain(context) && problem.structure->domain->get_subset_size() == 1;
}

// Whether l_t(w) = g . w + c with g >= 0 and c >= 0.
bool has_nonnegative_coefficients(const ClaimContext& context) {
  const Problem& problem = context.problem;
  const std::vector<ExactReal> gradient = context.round_constants.find_exact_gradient();
  const bool has_points = problem.domain && problem.losses;
  if (gradient.empty() || (!has_points && !problem.structure)) return false;
  // The loss at point 0, or at the lowest level of every coordinate.
  ExactReal constant =
      has_points ? problem.losses->evaluate_exactly(context.round, 0)
                 : problem.structure->losses->get_loss(context.round)->get_exact()[gradient.size()];
  for (std::size_t k = 0; k < gradient.size(); ++k) {
    if (gradient[k].get_sign().value_or(-1) < 0) return false;
    constant = constant - gradient[k] * (has_points ? get_exact_coordinate(*problem.domain, 0, k)
                                                    : problem.structure->domain->get_axis(k).lower);
  }
  return constant.get_sign().value_or(-1) >= 0;
}

// The range of a structured loss has a margin of error, which may hide a minimum of 0.
bool has_nonnegative_loss(const ClaimContext& context) {
  return context.round_constants.get_loss_range().lower >= 0 ||
         (std::ranges::all_of(context.constants.get_box(),
                              [](Interval side) { return side.lower >= 0; }) &&
          has_nonnegative_coefficients(context));
}

}  // namespace

constexpr Premise kUniformNoise{"uniform noise", has_standard_noise<NoiseFamily::kUniform>};
constexpr Premise kLaplaceNoise{"laplace noise", has_standard_noise<NoiseFamily::kLaplace>};
constexpr Premise kGumbelNoise{"gumbel noise", has_standard_noise<NoiseFamily::kGumbel>};

constexpr Premise kBoundedHazardRate{
    "independent noise with a bounded hazard rate",
    [](const ClaimContext& context) { return std::isfinite(bound_hazard_rate(context.problem)); }};

constexpr Premise kUnitVectors{"the unit vectors as the domain", has_unit_vectors};
constexpr Premise kBinaryDomain{"a domain of 0/1 vectors", has_binary_domain};
constexpr Premise kNonnegativeLoss{"a nonnegative loss", has_nonnegative_loss};
constexpr Premise kNonnegativeLinearLoss{"a linear loss with nonnegative coefficients",
                                         has_nonnegative_coefficients};

// Unlike kShiftFromG, it rejects every given shift of 0.
constexpr Premise kPositiveShift{
    "a shift above 0 (by default, G > 0)", [](const ClaimContext& context) {
      return kShiftFromG.holds_in_round(context) &&
             (!context.claim_parameters.shift || get_exact_shift(context).get_sign() > 0);
    }};

}  // namespace ftpl::premise
