#include "monotonicity/tie_point.h"

#include <utility>

#include "oracle/enumerated/exact.h"

namespace ftpl {

TiePointSpace::TiePointSpace(const RoundOracles& oracles, TieNoiseSpace noise)
    : TieNoiseSpace(std::move(noise)), oracles_(oracles) {}

std::vector<PointIndex> TiePointSpace::minimizers(std::size_t query,
                                                  const std::vector<Rational>& sigma,
                                                  std::size_t k) const {
  const std::vector<Rational> exact = get_query_sigma(query, sigma, k);
  // The largest tied sets occur at values that are doubles, where rationals are unnecessary.
  std::vector<double> doubles;
  for (const Rational& value : exact) {
    const Interval enclosure = enclose(value);
    if (enclosure.lower != enclosure.upper) return find_rational_minimizers(oracle(query), exact);
    doubles.push_back(enclosure.lower);
  }
  return oracle(query).minimizers(doubles);
}

TiePoint TiePointSpace::make_tie_point(std::vector<Rational> sigma, std::size_t k) const {
  TiePoint tie_point{std::move(sigma), k, {}};
  for (std::size_t query = 0; query < kTieQueryCount; ++query) {
    tie_point.minimizers[query] = minimizers(query, tie_point.sigma, k);
  }
  return tie_point;
}

}  // namespace ftpl
