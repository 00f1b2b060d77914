// Sets the payoff functions of a game whose points are listed. `source` is the setting that defines
// the payoff.
#pragma once

#include <array>
#include <memory>

#include "io/config_node.h"
#include "model/bilinear_payoff.h"
#include "model/game.h"

namespace ftpl {

using PlayerDomains = std::array<std::shared_ptr<const Domain>, 2>;

// `payoff` is a formula in the coordinates of x, then those of y.
void set_formula_payoff(const ConfigNode& source, const Formula& payoff,
                        const PlayerDomains& domains, Game& game);
// `matrix` has no term in one player alone.
void set_matrix_payoff(const ConfigNode& source,
                       const std::shared_ptr<const BilinearPayoff>& matrix,
                       const PlayerDomains& domains, Game& game);
// A player without a domain gets the unit vectors, one for each row or column.
void read_table_payoff(const ConfigNode& source, PlayerDomains& domains, Game& game);

}  // namespace ftpl
