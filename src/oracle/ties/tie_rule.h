// Applies a tie rule to the tied points of an enumerated domain.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "oracle/ties/tie_rule_spec.h"

namespace ftpl {

class TieFormula;

// Immutable, and thread-safe if its callable is. The domain must outlive it.
class TieRule : public TieRuleSpec {
 public:
  TieRule(TieRuleSpec spec, const Domain& domain);
  TieRule(const OracleSettings& settings, const Domain& domain);

  // Requires !selects_pairs(). `tied` must be in increasing order.
  PointIndex pick(std::span<const PointIndex> tied, const TieContext& context) const;

 private:
  PointIndex select_by_order(std::span<const PointIndex> points, double random) const;
  PointIndex select_by_callable(std::span<const PointIndex> tied, const TieContext& context) const;
  // These return the positions in `tied` that minimize a criterion, in increasing order.
  std::vector<PointIndex> find_nearest(PointIndex previous, std::span<const PointIndex> tied) const;
  std::vector<PointIndex> find_lowest(std::span<const PointIndex> tied, std::size_t round) const;

  const Domain* domain_;
  std::shared_ptr<const TieFormula> tie_formula_;
};

}  // namespace ftpl
