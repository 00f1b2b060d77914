#include "stability/exact/exact_stability.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/noise/discrete_distribution.h"
#include "model/noise/joint_noise.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "stability/cost_model.h"
#include "stability/exact/exact_displacements.h"
#include "stability/method.h"

namespace ftpl {
namespace {

std::size_t count_candidates_of_both_rounds(const RoundOracles& oracles) {
  return oracles.before->candidates().size() + oracles.after->candidates().size();
}

}  // namespace

bool has_constant_candidate_loss(const RoundOracles& oracles) {
  const std::vector<double>& loss = oracles.round.loss;
  const auto has_first_loss = [&, first = oracles.before->candidates()[0]](PointIndex point) {
    return loss[point] == loss[first];
  };
  return std::ranges::all_of(oracles.before->candidates(), has_first_loss) &&
         std::ranges::all_of(oracles.after->candidates(), has_first_loss);
}

void for_both_rounds(const RoundOracles& oracles, const std::function<void(std::size_t)>& build) {
  if (count_candidates_of_both_rounds(oracles) > 1000) return parallel_for(2, build);
  build(0);
  build(1);
}

DisplacementAccumulator accumulate_in_parallel(
    std::size_t count, std::size_t min_chunk_size, const DisplacementAccumulator& empty,
    const std::function<void(std::size_t, std::size_t, DisplacementAccumulator&)>& add) {
  const std::size_t chunk_size = std::max(min_chunk_size, count / 64 + 1);
  const auto run_pass = [&](DisplacementAccumulator sum) {
    std::vector<DisplacementAccumulator> chunk_sums(count / chunk_size + 1, sum);
    Phase phase("integrating", count);
    parallel_for_chunks(count, chunk_size, [&](std::size_t first, std::size_t size) {
      DisplacementAccumulator local_sum = sum;  // local, to avoid false sharing
      add(first, size, local_sum);
      chunk_sums[first / chunk_size] = local_sum;
      phase.advance(size);
    });
    for (const DisplacementAccumulator& chunk_sum : chunk_sums) sum.merge(chunk_sum);
    return sum;
  };
  const DisplacementAccumulator first_pass = run_pass(empty);
  return first_pass.is_precise() ? first_pass : run_pass(first_pass.make_refinement_pass());
}

std::optional<std::string> check_exact_applicable(const Problem& problem) {
  if (problem.get_dimension() > 2) {
    return fmt::format("needs d = 1 or d = 2, and this problem has d = {}",
                       problem.get_dimension());
  }
  if (JointNoise(problem).is_discrete()) return "needs noise with a density";
  return check_exact_settings(problem);
}

std::optional<std::string> check_exact_settings(const Problem& problem) {
  const JointNoise noise(problem);
  if (noise.get_base().get_density() == nullptr && !noise.is_discrete()) {
    return fmt::format("needs discrete noise or a known density, and this problem's is {}",
                       noise.describe());
  }
  if (problem.noise.precision != Precision::kDouble) {
    return "needs noise with a density, and [noise] precision rounds it";
  }
  if (!problem.oracle.exact()) {
    return "needs an exact oracle, and [oracle] sets alpha, beta or precision";
  }
  return std::nullopt;
}

double predict_exact_work(const Problem& problem, const RoundOracles& oracles) {
  const auto candidate_count = static_cast<double>(count_candidates_of_both_rounds(oracles));
  if (problem.get_dimension() == 1) return cost_model::kExactLine.evaluate(candidate_count);
  const Density* density = JointNoise(problem).get_base().get_density();
  const bool uses_quadrature = density != nullptr && density->uses_quadrature();
  return (uses_quadrature ? cost_model::kExactPlaneQuadrature : cost_model::kExactPlane)
      .evaluate(candidate_count);
}

std::expected<Stability, WorkLimitExceeded> try_exact_stability(const Problem& problem,
                                                                const RoundOracles& oracles,
                                                                Rates rates, Measure measure,
                                                                double max_overlay_work,
                                                                const MoveTransform& transform) {
  if (const auto reason = check_exact_applicable(problem)) reject_method(Method::kExact, *reason);
  const Phase phase("integrating");
  const DisplacementAccumulator empty(oracles.round, measure, transform ? &transform : nullptr);
  if (rates.fixed() && has_constant_candidate_loss(oracles)) return empty.result();
  const JointNoise noise(problem);
  if (problem.get_dimension() == 1) {
    const Density& density = *noise.get_marginal(0).get_density();
    return integrate_displacements_1d(oracles, rates, density, empty).result();
  }
  return integrate_displacements_2d(oracles, rates, noise, empty, max_overlay_work)
      .transform(&DisplacementAccumulator::result);
}

Stability compute_exact_stability(const Problem& problem, const RoundOracles& oracles, Rates rates,
                                  Measure measure) {
  return try_exact_stability(problem, oracles, rates, measure, HUGE_VAL).value();
}

}  // namespace ftpl
