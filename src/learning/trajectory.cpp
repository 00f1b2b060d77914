#include "learning/trajectory.h"

#include "learning/learner.h"
#include "learning/loss_constants.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// Arithmetic policies for accumulating the terms: doubles (fast) or intervals (rigorous).
struct DoubleArithmetic {
  using Number = double;
  static double from_double(double value) { return value; }
  static Interval to_interval(double value) { return Interval::point(value); }
  static constexpr auto kDistance = l1_distance;
  static void record(std::vector<PointIndex>& /*points*/, PointIndex /*point*/) {}
  using LossSum = double;
  static void add_loss(double& sum, double loss) { sum += loss; }
  static Interval compute_regret(double sum, Learner& learner, PointIndex best) {
    return to_interval(sum) - to_interval(learner.total(best));
  }
};

struct IntervalArithmetic {
  using Number = Interval;
  static Interval from_double(double value) { return Interval::point(value); }
  static Interval to_interval(Interval value) { return value; }
  static constexpr auto kDistance = enclose_l1_distance;
  static void record(std::vector<PointIndex>& points, PointIndex point) { points.push_back(point); }
  using LossSum = Expansion;
  static void add_loss(Expansion& sum, double loss) { sum.add(loss); }
  static Interval compute_regret(const Expansion& sum, Learner& learner, PointIndex best) {
    return subtract_total(sum, learner.exact_sums(), best);
  }
};

template <typename Arithmetic>
Trajectory play_rounds(const Strategy& strategy, const Adversary& adversary, std::uint64_t draw) {
  Learner learner(strategy, adversary.rows(), draw);
  Trajectory trajectory;
  PointIndex previous = 0;
  PointIndex play = trajectory.first_play = learner.play();
  Arithmetic::record(trajectory.plays, play);
  trajectory.sigma.assign(learner.sigma().begin(), learner.sigma().end());

  typename Arithmetic::LossSum loss{};
  typename Arithmetic::Number stability{};
  typename Arithmetic::Number movement{};
  const std::size_t horizon = adversary.rounds();
  Phase phase("playing rounds");
  std::size_t round = 1;
  for (const std::size_t end : get_curve_rounds(horizon)) {
    for (; round <= end; ++round) {
      phase.set_progress(round - 1, horizon);
      const double* row = learner.observe(adversary.key(round, previous)).values;
      previous = play;
      play = learner.play();
      Arithmetic::record(trajectory.plays, play);
      Arithmetic::add_loss(loss, row[previous]);
      if (play == previous) continue;
      stability =
          stability + (Arithmetic::from_double(row[previous]) - Arithmetic::from_double(row[play]));
      movement = movement + Arithmetic::kDistance(strategy.domain(), previous, play);
    }
    trajectory.best = learner.best();
    Arithmetic::record(trajectory.best_points, trajectory.best);
    const Interval penalty = trajectory.best == trajectory.first_play
                                 ? Interval{}
                                 : learner.penalty(trajectory.best, trajectory.sigma) -
                                       learner.penalty(trajectory.first_play, trajectory.sigma);
    trajectory.curve.push_back({Arithmetic::compute_regret(loss, learner, trajectory.best),
                                Arithmetic::to_interval(stability), penalty,
                                Arithmetic::to_interval(movement)});
  }
  trajectory.tie_resolution_work = learner.tie_resolution_work();
  return trajectory;
}

}  // namespace

Trajectory simulate_trajectory(const Strategy& strategy, const Adversary& adversary,
                               std::uint64_t draw, bool use_intervals) {
  return use_intervals ? play_rounds<IntervalArithmetic>(strategy, adversary, draw)
                       : play_rounds<DoubleArithmetic>(strategy, adversary, draw);
}

}  // namespace ftpl
