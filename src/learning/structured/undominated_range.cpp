#include "learning/structured/undominated_range.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "combinatorial/solution_set.h"
#include "learning/default_eta.h"
#include "learning/structured/loss_extremes.h"
#include "model/structure/enumeration.h"
#include "oracle/structured/domain_bounds.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// The root mean square range over `points` in every `stride`-th round, extrapolated to the domain.
long double compute_range_over(const LossHistory& history, std::span<const Solution> points,
                               std::size_t stride) {
  RoundLoss loss(history);
  long double square_sum = 0;
  long double round_count = 0;
  for (std::size_t round = 1; round <= history.get_round_count(); round += stride, ++round_count) {
    Cancellation::check();
    loss.load(round);
    Interval values = Interval::point(loss.evaluate(points.front()));
    for (const Solution& point : points)
      values = get_hull(values, Interval::point(loss.evaluate(point)));
    square_sum += static_cast<long double>(values.width()) * values.width();
  }
  double diameter = 0;
  for (std::size_t k = 0; k < points.front().size(); ++k) {
    const auto [low, high] =
        std::ranges::minmax_element(points, {}, [k](const Solution& point) { return point[k]; });
    diameter = std::max(diameter, history.get_steps()[k] * ((*high)[k] - (*low)[k]));
  }
  return extrapolate_range(compute_box_diameter(compute_box(*history.get_problem())), diameter,
                           std::sqrt(square_sum / round_count));
}

}  // namespace

long double compute_structured_regret_range(const Problem& problem, const LossHistory& history,
                                            const Solution& best, long double full_range) {
  constexpr double kMaxListedLosses = 1e9;
  const std::size_t stride = get_range_sample_stride(history.get_round_count());
  std::vector<std::size_t> rounds;
  for (std::size_t round = 1; round <= history.get_round_count(); round += stride)
    rounds.push_back(round);
  const std::vector<Solution> minimizers = find_round_minimizers(history, rounds);
  std::vector<Solution> points = {best};
  RoundLoss loss(history);
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    loss.load(rounds[i]);
    const double tolerance = 1e-9 * std::abs(loss.evaluate(best));
    if (loss.evaluate(minimizers[i]) < loss.evaluate(best) - tolerance)
      points.push_back(minimizers[i]);
  }
  const long double sample_range = compute_range_over(history, points, stride);
  if (sample_range > 0 && !is_much_smaller_range(sample_range, full_range)) return full_range;

  const SolutionCount point_count = problem.structure->solver->get_solutions().count_solutions();
  const double max_point_count = kMaxListedLosses / static_cast<double>(history.get_round_count());
  if (Problem listed = problem; !point_count.is_lower_bound &&
                                point_count.count < Integer(std::min(max_point_count, 1e7)) &&
                                try_enumeration(listed)) {
    return compute_regret_range(*listed.domain, Adversary(listed, 0), full_range);
  }
  const long double range = compute_range_over(history, points, 1);
  return is_much_smaller_range(range, full_range) ? range : full_range;
}

}  // namespace ftpl
