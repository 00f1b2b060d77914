#include "model/structure/linear_costs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "base/error.h"
#include "model/structure/summed_losses.h"
#include "numeric/simd/element.h"

namespace ftpl {
namespace {

// One number of each axis, as doubles.
struct AxisCoefficients {
  std::vector<double> values{};
  RoundingBound bound{};

  AxisCoefficients(const StructuredDomain& domain, ExactReal LevelAxis::* member) {
    for (std::size_t k = 0; k < domain.dimension(); ++k) {
      if (k > 0 && &domain.get_axis(k) == &domain.get_axis(k - 1)) {
        values.push_back(values.back());
        continue;
      }
      const ExactReal& exact = domain.get_axis(k).*member;
      values.push_back(exact.to_double());
      const RoundingBound own = bound_value(exact, values.back());
      bound = k == 0 ? own : merge_bounds(bound, own);
    }
  }

  bool is_constant(double value) const {
    return bound.error == 0 && bound.range == Interval::point(value);
  }
};

// Pairwise summation, which overwrites `terms`. Each term passes through at most
// bit_width(terms.size()) additions.
double sum_pairwise_in_place(std::span<double> terms) {
  for (std::size_t count = terms.size(); count > 1; count -= count / 2) {
    const std::size_t offset = count - count / 2;
    for (std::size_t i = 0; i < count / 2; ++i) terms[i] += terms[offset + i];
  }
  return terms[0];
}

// Slope k is g_k times the step of axis k, and the constant is g . lower.
class LinearCosts final : public SummedLosses {
 public:
  LinearCosts(const std::shared_ptr<const StructuredDomain>& domain, RoundTable gradients)
      : SummedLosses(domain, CostLayout(domain->dimension())),
        gradients_(std::move(gradients)),
        steps_(*domain, &LevelAxis::step),
        lowers_(*domain, &LevelAxis::lower) {}

  std::size_t rounds() const override { return gradients_.rounds; }
  bool has_undecided_value() const override { return gradients_.has_undecided_value(); }
  std::size_t get_dense_entry_count() const override { return get_layout().size(); }
  bool may_round() const override {
    return gradients_.may_round() || !steps_.is_constant(1) || !lowers_.is_constant(0);
  }

  void read_dense_entries(std::size_t round, std::span<double> costs) const override {
    const std::span slopes = costs.first(costs.size() - 1);
    gradients_.read(round, 0, slopes);
    costs.back() = 0;
    if (steps_.is_constant(1) && lowers_.is_constant(0)) return;
    if (!lowers_.is_constant(0)) {
      thread_local std::vector<double> products;
      products.resize(slopes.size());
      std::ranges::transform(slopes, lowers_.values, products.begin(), std::multiplies());
      costs.back() = sum_pairwise_in_place(products);
    }
    std::ranges::transform(slopes, steps_.values, slopes.begin(), std::multiplies());
    if (find_first_non_finite(costs) < costs.size())
      throw_input_error("{}: the loss of round {} overflows", gradients_.table.name(), round);
  }

  void list_entries(std::size_t round, std::vector<CostEntry>& entries) const override {
    thread_local std::vector<double> costs;
    costs.resize(get_layout().size());
    read_dense_entries(round, costs);
    entries.clear();
    for (std::size_t i = 0; i < costs.size(); ++i) {
      if (costs[i] != 0) entries.push_back({i, costs[i]});
    }
  }

  void list_exact_entries(std::size_t round, std::size_t /*end_index*/,
                          std::vector<ExactCostEntry>& entries) const override {
    entries.clear();
    ExactReal constant;
    for (std::size_t k = 0; k < get_domain().dimension(); ++k) {
      ExactReal gradient = gradients_.read_exactly(round, k);
      const LevelAxis& axis = get_domain().get_axis(k);
      if (!lowers_.is_constant(0)) constant = constant + gradient * axis.lower;
      entries.push_back({k, steps_.is_constant(1) ? std::move(gradient) : gradient * axis.step});
    }
    entries.push_back({get_layout().get_constant_index(), std::move(constant)});
  }

  CostRounding bound_cost_rounding(IndexRange round_range) const override {
    const RoundingBound gradient = gradients_.bound_rounding(round_range);
    CostRounding bound{steps_.is_constant(1) ? gradient : bound_products(gradient, steps_.bound)};
    if (lowers_.is_constant(0)) return bound;
    const std::size_t dimension = get_domain().dimension();
    RoundingBound& constant = bound.constant =
        bound_sums(bound_products(gradient, lowers_.bound), static_cast<double>(dimension));
    if (!is_representable(constant)) {
      constant.error += 0x1p-53 * (std::bit_width(dimension) + 1) * get_magnitude(constant.range);
    }
    return bound;
  }

  RoundingBound bound_rounding(IndexRange round_range) const override {
    const CostRounding bound = bound_cost_rounding(round_range);
    return merge_bounds(bound.terms, bound.constant);
  }

 private:
  RoundTable gradients_;
  AxisCoefficients steps_;
  AxisCoefficients lowers_;
};

class LinearLossDefinition final : public LossDefinition {
 public:
  explicit LinearLossDefinition(RoundTable gradients) : gradients_(std::move(gradients)) {}

  std::shared_ptr<const Losses> make_losses(std::shared_ptr<const Domain> domain) const override {
    return std::make_shared<LinearLosses>(std::move(domain), gradients_);
  }

  StructureResult make_structure(std::shared_ptr<const StructuredDomain> domain) const override {
    auto losses = std::make_shared<LinearCosts>(domain, gradients_);
    std::shared_ptr<const CombinatorialSolver> solver =
        domain->make_solver(losses->get_layout()).value();
    return StructuredProblem{std::move(domain), std::move(losses), std::move(solver)};
  }

 private:
  RoundTable gradients_;
};

}  // namespace

std::shared_ptr<const LossDefinition> define_linear_losses(RoundTable gradients) {
  return std::make_shared<LinearLossDefinition>(std::move(gradients));
}

}  // namespace ftpl
