// A noise vector with all the minimizers that the monotonicity property refers to, in exact
// arithmetic.
#pragma once

#include <array>
#include <vector>

#include "monotonicity/tie_noise_space.h"
#include "oracle/round_oracles.h"

namespace ftpl {

struct TiePoint {
  std::vector<Rational> sigma;
  std::size_t coordinate = 0;
  std::array<std::vector<PointIndex>, kTieQueryCount> minimizers;

  bool has_tie_at(bool shifted) const {
    const std::size_t query = shifted ? 2 : 0;
    return minimizers[query].size() > 1 || minimizers[query + 1].size() > 1;
  }
};

// The oracle queries that make a TiePoint. The oracles and the distribution must outlive it.
class TiePointSpace : public TieNoiseSpace {
 public:
  TiePointSpace(const RoundOracles& oracles, TieNoiseSpace noise);

  const Domain& domain() const { return *oracles_.round.domain; }
  const Oracle& oracle(std::size_t query) const {
    return query % 2 == 0 ? *oracles_.before : *oracles_.after;
  }

  std::vector<PointIndex> minimizers(std::size_t query, const std::vector<Rational>& sigma,
                                     std::size_t k) const;
  TiePoint make_tie_point(std::vector<Rational> sigma, std::size_t k) const;

 private:
  const RoundOracles& oracles_;
};

}  // namespace ftpl
