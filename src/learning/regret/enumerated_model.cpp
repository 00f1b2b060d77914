// The RegretModel of a list of points.
#include <utility>

#include "learning/default_eta.h"
#include "learning/regret/enumerated_sources.h"
#include "learning/regret/exact_regret.h"
#include "learning/regret/regret_model.h"
#include "learning/regret/single_run.h"
#include "model/constants/enumerated_constants.h"

namespace ftpl {
namespace {

class EnumeratedRegretModel final : public RegretModel {
 public:
  explicit EnumeratedRegretModel(const Problem& problem)
      : RegretModel(problem), domain_(*problem.domain), losses_(*problem.losses) {}

  const RoundingBound& get_loss_rounding() const override { return losses_.get_horizon_bound(); }
  bool may_round_losses() const override { return losses_.may_round(); }
  bool has_undecided_loss() const override { return losses_.has_undecided_value(); }
  double bound_slope_error(double rounded) const override {
    return ftpl::bound_slope_error(domain_, get_loss_rounding().error, rounded, Norm::kL1);
  }

  std::vector<LossConstantSums> accumulate_constants(
      bool with_lipschitz, const ExecutionContext& execution) const override {
    return accumulate_loss_constants(domain_, Adversary(get_problem(), 0), with_lipschitz,
                                     execution);
  }
  long double compute_regret_range(long double full_range) const override {
    return ftpl::compute_regret_range(domain_, Adversary(get_problem(), 0), full_range);
  }

  Regret compute_single_run(const Strategy& strategy) const override {
    return ftpl::compute_single_run(get_problem(), strategy);
  }
  std::optional<std::string> check_integrable() const override {
    if (domain_.dimension() == 1) return std::nullopt;
    return kIntegrableDomain;
  }
  Regret integrate_regret(const Strategy& strategy,
                          const ExecutionContext& execution) const override {
    return compute_exact_regret(get_problem(), strategy, execution);
  }

  std::unique_ptr<TrajectorySource> make_source(const Strategy& strategy,
                                                const std::vector<LossConstantSums>& sums,
                                                const RegretOptions& options,
                                                const ExecutionContext& execution) const override {
    return select_enumerated_source(get_problem(), strategy, sums, options, execution, table_);
  }

  ReplayedRun replay(const Strategy& strategy, std::uint64_t draw) const override {
    Trajectory run = simulate_trajectory(strategy, Adversary(get_problem(), 0), draw, true);
    return {std::move(run.curve),
            std::move(run.sigma),
            {run.first_play, get_point_coordinates(domain_, run.first_play)},
            {run.best, get_point_coordinates(domain_, run.best)},
            enclose_l1_distance(domain_, run.first_play, run.best)};
  }

 private:
  const Domain& domain_;
  const Losses& losses_;
  mutable Lazy<LeaderTable> table_;
};

}  // namespace

std::unique_ptr<RegretModel> make_enumerated_regret_model(const Problem& problem) {
  return std::make_unique<EnumeratedRegretModel>(problem);
}

}  // namespace ftpl
