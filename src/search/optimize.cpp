#include "search/optimize.h"

#include <nlopt.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <stdexcept>

namespace ftpl {
namespace {

struct OptimizerState {
  std::span<const BoundedVariable> variables;
  const std::function<std::optional<double>()>& objective;
  nlopt_opt optimizer;
  std::vector<double> best;
  double best_score;
  std::exception_ptr failure = nullptr;

  void assign_variables(const double* x) const {
    for (std::size_t i = 0; i < variables.size(); ++i) *variables[i].value = x[i];
  }
};

// Exceptions must not propagate through NLopt's C frames.
double evaluate_objective(unsigned count, const double* x, double* /*gradient*/, void* data) {
  OptimizerState& state = *static_cast<OptimizerState*>(data);
  state.assign_variables(x);
  std::optional<double> score;
  try {
    if (nlopt_get_force_stop(state.optimizer) == 0) score = state.objective();
  } catch (...) {
    state.failure = std::current_exception();
  }
  if (!score) {
    nlopt_force_stop(state.optimizer);
    return 0;
  }
  // Ignoring improvements within rounding error stops variables with no effect from drifting.
  if (*score > state.best_score + 1e-10 * std::abs(state.best_score)) {
    std::copy_n(x, count, state.best.begin());
    state.best_score = *score;
  }
  return -*score;
}

}  // namespace

double maximize(std::span<const BoundedVariable> variables, double initial_score,
                const std::function<std::optional<double>()>& objective) {
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer(
      nlopt_create(NLOPT_LN_SBPLX, static_cast<unsigned>(variables.size())), nlopt_destroy);
  if (!optimizer) throw std::bad_alloc();
  OptimizerState state{variables, objective, optimizer.get(), {}, initial_score};
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> steps;
  for (const BoundedVariable& variable : variables) {
    state.best.push_back(*variable.value);
    lower.push_back(std::min(variable.lower, *variable.value));
    upper.push_back(std::max(variable.upper, *variable.value));
    steps.push_back(variable.step);
  }
  nlopt_set_min_objective(optimizer.get(), evaluate_objective, &state);
  nlopt_set_lower_bounds(optimizer.get(), lower.data());
  nlopt_set_upper_bounds(optimizer.get(), upper.data());
  nlopt_set_initial_step(optimizer.get(), steps.data());
  nlopt_set_xtol_abs1(optimizer.get(), 1e-8);

  std::vector<double> x = state.best;
  double minimum = 0;
  // For any other status, the best values found are valid.
  const nlopt_result status = nlopt_optimize(optimizer.get(), x.data(), &minimum);
  if (state.failure) std::rethrow_exception(state.failure);
  if (status == NLOPT_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status == NLOPT_INVALID_ARGS)
    throw std::logic_error("nlopt_optimize returned NLOPT_INVALID_ARGS");
  state.assign_variables(state.best.data());
  return state.best_score;
}

}  // namespace ftpl
