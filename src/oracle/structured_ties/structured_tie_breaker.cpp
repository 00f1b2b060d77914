#include "oracle/structured_ties/structured_tie_breaker.h"

#include <utility>

namespace ftpl {

StructuredTieBreaker::StructuredTieBreaker(const StructuredRound& round, TieRuleSpec rule,
                                           Measure measure, std::uint64_t seed)
    : round_(round),
      rule_(std::move(rule), *round_.problem->domain),
      history_(round_.problem, rule_, round_.number, seed) {
  if (rule_.selects_pairs())
    pair_search_.emplace(round_, measure, rule_.criterion() == TieCriterion::kFarthestPair);
}

StructuredMoves StructuredTieBreaker::play(const StructuredRoundTies& ties,
                                           std::uint64_t first_draw, double& work) const {
  if (pair_search_) return play_pairs(*pair_search_, ties, work);
  auto before = history_.play(ties.before, first_draw, ties.earlier, work);
  if (!before) return {ties.before.leaders, ties.after.leaders, before.error()};
  auto after = history_.play_next(ties.after, *before, first_draw, work);
  if (!after) return {ties.before.leaders, ties.after.leaders, after.error()};
  return {std::move(*before), std::move(*after)};
}

StructuredMoves StructuredTieBreaker::play_pairs(const StructuredPairSearch& search,
                                                 const StructuredRoundTies& ties,
                                                 double& work) const {
  StructuredMoves moves{ties.before.leaders, ties.after.leaders};
  moves.bounds.resize(ties.size());
  ExtremePair pair;
  for (std::size_t i = 0; i < ties.size(); ++i) {
    if (!ties.tied(i)) continue;
    if (!ties.before.repeats_previous(i) || !ties.after.repeats_previous(i)) {
      pair = search.find(*ties.before.get_minimizers(i), *ties.after.get_minimizers(i));
      work += static_cast<double>(pair.query_count) * predict_exact_query_work(*round_.problem);
    }
    moves.before.assign(i, pair.from);
    moves.after.assign(i, pair.to);
    moves.bounds[i] = pair.bound;
    if (pair.bound)
      moves.refusal = {"too many points tie to compare all pairs, and the bounds are not tight"};
  }
  return moves;
}

}  // namespace ftpl
