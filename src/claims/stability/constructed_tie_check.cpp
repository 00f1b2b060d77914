#include "claims/stability/constructed_tie_check.h"

#include "claims/stability/structured_witness.h"
#include "model/noise/joint_noise.h"

namespace ftpl {
namespace {

CostSource choose_cost_source(const Problem& problem, const StructuredRound& round) {
  // About 0.5 s of rational arithmetic, which a known denominator avoids.
  constexpr std::size_t kMaxExactEntries = 500'000;
  if (has_exact_ties(problem.noise, problem.oracle)) return CostSource::kAsTyped;
  const bool is_affordable =
      round.after->get_costs().get_denominator() != 0 ||
      round.number * round.problem->losses->get_layout().size() <= kMaxExactEntries;
  return is_affordable && round.before->is_rational(CostSource::kAsTyped) &&
                 round.after->is_rational(CostSource::kAsTyped)
             ? CostSource::kAsTyped
             : CostSource::kRounded;
}

}  // namespace

ConstructedTieCheck::ConstructedTieCheck(const ClaimContext& context,
                                         const SamplingContext& sampling,
                                         const MonotonicityOptions& options)
    : context_(context), sampling_(sampling), options_(options) {
  if (const RoundOracles* oracles = sampling.oracle.as_enumerated())
    enumerated_.emplace(context, *oracles, options, true);
}

TieCheckResult ConstructedTieCheck::run(ExtraTiePoints extra_points, bool is_proved) const {
  const Problem& problem = context_.problem;
  const double eta = context_.rates.before;
  if (enumerated_) {
    return check_constructed_ties(problem, enumerated_->get_oracles(), eta, options_,
                                  sampling_.execution, extra_points);
  }
  const StructuredRound& round = *sampling_.oracle.as_structured();
  if (find_breakpoint_limit(*round.problem->domain)) return {};
  return check_constructed_ties(problem, round, choose_cost_source(problem, round), eta, options_,
                                is_proved, sampling_.execution, extra_points);
}

std::optional<Witness> ConstructedTieCheck::confirm_failure(const TieFailure& failure) const {
  const std::size_t k = failure.coordinate;
  if (enumerated_) return enumerated_->confirm_failure(failure.sigma, k);
  if (context_.problem.has_undecided_loss()) return std::nullopt;
  const StructuredRound& round = *sampling_.oracle.as_structured();
  const StructuredMonotonicityCheck check(round, JointNoise(context_.problem),
                                          context_.rates.before, options_);
  double work = 0;
  const std::optional<StructuredFailure> confirmed =
      check.find_failure(restore_irrational_atoms(check.get_noise(), failure.sigma), k, work);
  if (!confirmed || !confirmed->is_decided) return std::nullopt;
  return make_monotonicity_witness(*round.problem->domain, *confirmed, k, options_);
}

}  // namespace ftpl
