#include "combinatorial/parametric_solver.h"

#include <utility>

namespace ftpl {
namespace {

class UnprunedParametricSolver final : public ParametricSolver {
 public:
  UnprunedParametricSolver(const CombinatorialSolver& solver,
                           std::span<const std::span<const double>> costs,
                           std::vector<BreakpointColumn> columns)
      : solver_(solver), costs_(costs.begin(), costs.end()), columns_(std::move(columns)) {}

  std::span<const BreakpointColumn> get_columns() const override { return columns_; }
  double find_breakpoints(std::span<const double> bonuses, std::size_t draw_count,
                          std::span<double> breakpoints) const override {
    return solver_.find_breakpoints({costs_, bonuses, draw_count}, breakpoints);
  }

 private:
  const CombinatorialSolver& solver_;
  std::vector<std::span<const double>> costs_;
  std::vector<BreakpointColumn> columns_;
};

}  // namespace

std::unique_ptr<const ParametricSolver> make_unpruned_parametric_solver(
    const CombinatorialSolver& solver, std::span<const std::span<const double>> costs,
    std::vector<BreakpointColumn> columns) {
  return std::make_unique<UnprunedParametricSolver>(solver, costs, std::move(columns));
}

std::unique_ptr<const ParametricSolver> CombinatorialSolver::make_parametric_solver(
    const ParametricQuery& query) const {
  std::vector<BreakpointColumn> columns;
  for (std::size_t k = 0; k < query.level_counts.size(); ++k) {
    columns.insert(columns.end(), query.level_counts[k] - 1, {k, 1, query.bonus_ranges[k]});
  }
  return make_unpruned_parametric_solver(*this, query.costs, std::move(columns));
}

}  // namespace ftpl
