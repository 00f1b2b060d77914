// The exact minimizers that the monotonicity property refers to, on a structured domain.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "monotonicity/tie_noise_space.h"
#include "oracle/structured_ties/structured_tied_sets.h"

namespace ftpl {

struct StructuredTiePoint {
  std::vector<Rational> sigma;
  std::size_t coordinate = 0;
  StructuredTiedSets minimizers{};  // one row per query
  std::array<std::vector<LevelRange>, kTieQueryCount> ranges{};
};

// The round and the distribution must outlive it.
class StructuredTieSpace : public TieNoiseSpace {
 public:
  StructuredTieSpace(const StructuredRound& round, CostSource source, TieNoiseSpace noise);

  const StructuredRound& get_round() const { return round_; }
  const StructuredDomain& domain() const { return *round_.problem->domain; }
  CostSource get_source() const { return source_; }
  const StructuredOracle& oracle(std::size_t query) const {
    return query % 2 == 0 ? *round_.before : *round_.after;
  }

  // Appends a row with the minimizers at `sigma` to `sets`.
  void append_minimizers(const StructuredOracle& round_oracle, std::span<const Rational> sigma,
                         StructuredTiedSets& sets) const;
  StructuredTiePoint make_tie_point(std::vector<Rational> sigma, std::size_t k) const;

 private:
  const StructuredRound& round_;
  CostSource source_;
};

}  // namespace ftpl
