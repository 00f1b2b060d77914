// What `regret` needs from a domain with its losses. The implementations are for a list of points
// (enumerated_model.cpp) and for a combinatorial structure (structured/structured_model.cpp).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "learning/regret/regret.h"
#include "learning/regret/trajectory_source.h"
#include "model/constants/problem_constants.h"

namespace ftpl {

// One run, with intervals that enclose the values on the rounded input.
struct ReplayedRun {
  struct Point {
    std::optional<PointIndex> index;
    std::vector<double> coordinates;
  };

  std::vector<RegretTerms<Interval>> curve;  // at get_curve_rounds()
  std::vector<double> sigma;                 // of round 1
  Point first_play;
  Point best;
  Interval initial_distance;  // ||w* - w_1||_1
};

// Not thread-safe. Each Strategy must be one for get_problem().
class RegretModel {
 public:
  virtual ~RegretModel() = default;

  const Problem& get_problem() const { return problem_; }
  const ProblemConstants& get_constants() const { return *constants_; }
  bool is_adaptive() const;

  // Holds for the loss of every point in every round.
  virtual const RoundingBound& get_loss_rounding() const = 0;
  // False only if every loss is exact in doubles.
  virtual bool may_round_losses() const = 0;
  // As Losses::has_undecided_value.
  virtual bool has_undecided_loss() const = 0;
  // Bounds the effect of rounding the input on a value `rounded` of G.
  virtual double bound_slope_error(double rounded) const = 0;

  // The prefix sums at each of get_curve_rounds(). G is 0 unless `with_lipschitz`.
  virtual std::vector<LossConstantSums> accumulate_constants(
      bool with_lipschitz, const ExecutionContext& execution) const = 0;
  // R of the default eta, where `full_range` is the root mean square range over all points.
  virtual long double compute_regret_range(long double full_range) const = 0;

  // Requires !strategy.random().
  virtual Regret compute_single_run(const Strategy& strategy) const = 0;
  // The first unmet requirement of exact integration on the domain, as a phrase that completes
  // "needs ...", or nullopt.
  virtual std::optional<std::string> check_integrable() const = 0;
  virtual Regret integrate_regret(const Strategy& strategy,
                                  const ExecutionContext& execution) const = 0;
  // The source that is predicted to be fastest. This object, `strategy` and `sums` must outlive it.
  virtual std::unique_ptr<TrajectorySource> make_source(
      const Strategy& strategy, const std::vector<LossConstantSums>& sums,
      const RegretOptions& options, const ExecutionContext& execution) const = 0;
  virtual ReplayedRun replay(const Strategy& strategy, std::uint64_t draw) const = 0;

 protected:
  // `problem` must outlive this object.
  explicit RegretModel(const Problem& problem);

 private:
  const Problem& problem_;
  std::unique_ptr<ProblemConstants> constants_;
};

std::unique_ptr<RegretModel> make_enumerated_regret_model(const Problem& problem);
std::unique_ptr<RegretModel> make_structured_regret_model(const Problem& problem);
// `problem` must outlive the result.
std::unique_ptr<RegretModel> make_regret_model(const Problem& problem);

}  // namespace ftpl
