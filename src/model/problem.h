// Problem, and the functions on it that are not public.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formula/formula.h"
#include "ftpl/noise_distribution.h"
#include "ftpl/problem.h"
#include "io/table_layout.h"
#include "model/domain/domain.h"
#include "model/losses/losses.h"

namespace ftpl {

// Returns a copy with a new `undecided_tie` flag.
OracleSettings with_undecided_tie_flag(OracleSettings settings);

// The rates of rounds t and t + 1, which share Z.
struct Rates {
  double before = 0;
  double after = 0;

  bool fixed() const { return before == after; }
};

// Throws InputError if eta is unset or is not positive and finite.
Rates get_rates(const Problem& problem, std::size_t round);

}  // namespace ftpl
