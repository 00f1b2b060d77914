// Expected regret on a grid whose losses are sums of functions of one coordinate. The coordinates
// are then independent one-dimensional problems, each of which is integrated as in exact_regret.h.
#pragma once

#include <span>

#include "learning/regret/regret.h"
#include "learning/structured/loss_extremes.h"
#include "stability/exact/separable/separable_grid.h"

namespace ftpl {

// Requires a SeparableGrid, and a strategy that check_exact_regret_applicable accepts.
Regret compute_separable_regret(const LossHistory& history, std::span<const Hindsight> hindsight,
                                const Strategy& strategy, const ExecutionContext& execution);

}  // namespace ftpl
