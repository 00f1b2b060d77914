#include "model/problem.h"

#include "base/error.h"
#include "model/noise/rate.h"
#include "model/structure/structured_problem.h"

namespace ftpl {

std::size_t Problem::get_dimension() const {
  if (domain) return domain->dimension();
  return structure ? structure->domain->dimension() : declared_size.dimension;
}

std::size_t Problem::get_round_count() const {
  if (domain) return losses->rounds();
  return structure ? structure->losses->rounds() : declared_size.round_count;
}

bool Problem::has_undecided_loss() const {
  if (domain) return losses->has_undecided_value();
  return structure && structure->losses->has_undecided_value();
}

Rates get_rates(const Problem& problem, std::size_t round) {
  if (!problem.noise.eta)
    throw_input_error("the noise has no rate: set eta under [noise], or pass {}",
                      quote_option("eta"));
  const auto rate = [&](std::size_t t) {
    return evaluate_rate(*problem.noise.eta, t, problem.get_round_count(), problem.get_dimension());
  };
  return {rate(round), rate(round + 1)};
}

OracleSettings with_undecided_tie_flag(OracleSettings settings) {
  settings.undecided_tie = std::make_shared<std::atomic<bool>>();
  return settings;
}

}  // namespace ftpl
