#include "claims/language/tie_witnesses.h"

#include <optional>
#include <utility>
#include <vector>

#include "ftpl/input_error.h"
#include "model/domain/exact_coordinates.h"
#include "model/losses/exact_totals.h"
#include "monotonicity/support_ends.h"
#include "monotonicity/tie_boundary_tracing.h"
#include "runtime/cancellation.h"

namespace ftpl {
namespace {

// These limit the search to about 50 ms.
constexpr std::size_t kMaxTracedCoordinateCount = 1 << 16;
constexpr std::size_t kMaxTracedEvaluationCount = 1 << 14;
constexpr double kMaxWorkAtTie = 1e6;

std::optional<RoundOracles> make_traceable_oracles(const DrawSpace& space) {
  const ClaimContext& context = space.get_context();
  const Problem& problem = context.problem;
  const RoundOracles* oracles = space.get_oracle().as_enumerated();
  if (oracles == nullptr || !space.has_exact_leaders() || !context.rates.fixed() ||
      !space.get_noise().is_continuous() ||
      problem.domain->size() * context.dimension() > kMaxTracedCoordinateCount) {
    return std::nullopt;
  }
  if (!problem.losses->may_round() && get_coordinate_error(*problem.domain) == 0) return *oracles;
  const ExactTotals totals(problem.losses, oracles->round.after, context.round);
  if (totals.count_evaluations() * problem.domain->size() > kMaxTracedEvaluationCount ||
      !problem.losses->get_horizon_bound().is_rational ||
      !get_coordinate_bounds(*problem.domain).back().is_rational) {
    return std::nullopt;
  }
  return make_exact_oracles(problem, oracles->round);
}

std::optional<Witness> find_witness_at_tie(const PointwiseFunctions& functions,
                                           const DrawSpace& space, DrawMinimizers& minimizers,
                                           std::size_t k) try {
  ChoiceSearch search(functions, space, &minimizers);
  const auto get_set = [&](const LeaderKey& key) -> MinimizerSet& {
    return minimizers.get_set(key);
  };
  if (search.search(k, get_set, true, kMaxWorkAtTie) != ChoiceResult::kFailed) return std::nullopt;
  return search.make_witness();
} catch (const InputError&) {
  return std::nullopt;  // a side that is undefined only at a tie refutes nothing
}

}  // namespace

std::map<std::size_t, Witness> find_witnesses_at_ties(const PointwiseFunctions& functions,
                                                      const DrawSpace& space, DrawBatch batch,
                                                      std::set<std::size_t> open_outputs,
                                                      std::uint64_t seed,
                                                      std::uint64_t trace_count) {
  std::map<std::size_t, Witness> witnesses;
  const std::optional<RoundOracles> oracles = make_traceable_oracles(space);
  if (!oracles) return witnesses;
  const ExactReal eta = get_exact_eta(space.get_context());
  const std::vector<SupportEnds> ends = make_support_ends(space.get_noise(), eta);
  const TiePointSpace tie_space(*oracles, {space.get_noise(), space.get_context().rates.before, eta,
                                           batch.get_source().get_shift().to_rational()});
  for (std::uint64_t index = 0; index < trace_count && !open_outputs.empty(); ++index) {
    Cancellation::check();
    for (const TiePoint& point : trace_tie_boundaries(tie_space, seed, index)) {
      const std::size_t k = functions.truth.is_per_coordinate() ? point.coordinate : 0;
      const bool is_tie = point.has_tie_at(false) || point.has_tie_at(true);
      if (!is_tie || !open_outputs.contains(k) || !tie_space.is_in_support(point.sigma)) continue;
      std::vector<ExactReal> sigma(point.sigma.begin(), point.sigma.end());
      clamp_to_irrational_ends(ends, sigma);
      DrawMinimizers minimizers(space, batch, 0, &*oracles);
      minimizers.replace_sigma(std::move(sigma));
      if (auto witness = find_witness_at_tie(functions, space, minimizers, k)) {
        witnesses.emplace(k, std::move(*witness));
        open_outputs.erase(k);
      }
    }
  }
  return witnesses;
}

}  // namespace ftpl
