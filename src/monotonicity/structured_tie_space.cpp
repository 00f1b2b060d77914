#include "monotonicity/structured_tie_space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/cancellation.h"

namespace ftpl {

StructuredTieSpace::StructuredTieSpace(const StructuredRound& round, CostSource source,
                                       TieNoiseSpace noise)
    : TieNoiseSpace(std::move(noise)), round_(round), source_(source) {}

void StructuredTieSpace::append_minimizers(const StructuredOracle& round_oracle,
                                           std::span<const Rational> sigma,
                                           StructuredTiedSets& sets) const {
  Cancellation::check();
  const std::size_t d = sigma.size();
  const std::size_t row = sets.size();
  sets.leaders.dimension = d;
  sets.leaders.levels.resize((row + 1) * d);
  sets.ties.emplace_back();
  std::vector<double> rounded(d);
  std::ranges::transform(sigma, rounded.begin(), to_double);
  std::uint8_t is_unique = 0;
  sets.work += 100 * static_cast<double>(d) +
               round_oracle.find_leaders(rounded, source_, std::span(sets.leaders.levels).last(d),
                                         {&is_unique, 1});
  if (is_unique != 0) return;
  const std::vector<ExactReal> exact(sigma.begin(), sigma.end());
  sets.assign(row, domain(), round_oracle.find_minimizers(exact, source_).solutions);
  sets.work += 500 * static_cast<double>(d) + 3 * predict_exact_query_work(*round_.problem);
}

StructuredTiePoint StructuredTieSpace::make_tie_point(std::vector<Rational> sigma,
                                                      std::size_t k) const {
  StructuredTiePoint point{std::move(sigma), k};
  const std::vector<Rational> shifted = get_query_sigma(2, point.sigma, k);
  for (std::size_t query = 0; query < kTieQueryCount; ++query) {
    append_minimizers(oracle(query), query < 2 ? point.sigma : shifted, point.minimizers);
    point.ranges.at(query) = point.minimizers.get_minimizers(query)->get_level_ranges();
  }
  return point;
}

}  // namespace ftpl
