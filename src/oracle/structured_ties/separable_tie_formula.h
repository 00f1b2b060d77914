// A tie rule's formula as a cost vector, where each of its terms has at most one coordinate.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "combinatorial/structured_domain.h"
#include "formula/terms.h"

namespace ftpl {

struct TieFormulaCosts {
  CostLayout layout;
  std::vector<ExactReal> costs;
  std::vector<Integer> integers{};  // a positive multiple of `costs`; empty if one is irrational
};

// Thread-safe. The domain must outlive it.
class SeparableTieFormula {
 public:
  // `formula` is over w1, ..., wd and t.
  SeparableTieFormula(const Formula& formula, const StructuredDomain& domain);

  bool is_separable() const { return groups_.has_value(); }
  // Null unless the formula is separable, and each term is finite at every level.
  std::shared_ptr<const TieFormulaCosts> get_costs(std::size_t round) const;

 private:
  // values[k][level] is the sum of the terms of coordinate k. It is empty if there are none.
  using LevelValues = std::vector<std::vector<ExactReal>>;

  // The term's only coordinate, or d if it has none. Empty if it has several or a variable index.
  std::optional<std::size_t> find_coordinate(const TermGroup& group, std::size_t term) const;
  // Returns false if a value is not finite.
  bool add_term(const TermGroup& group, std::size_t term, std::size_t round,
                LevelValues& values) const;
  std::shared_ptr<const TieFormulaCosts> compute_costs(std::size_t round) const;

  Formula formula_;
  const StructuredDomain& domain_;
  std::optional<std::vector<TermGroup>> groups_;
  mutable std::mutex mutex_;
  // By round, or 0 if the formula does not use t.
  mutable std::map<std::size_t, std::shared_ptr<const TieFormulaCosts>> cached_costs_;
};

}  // namespace ftpl
