// Renders the result sections of `ftpl regret` and `ftpl game` as tables.
#pragma once

#include "results/tables/sections.h"

namespace ftpl {

std::vector<Table> make_regret_tables(const Json& result);
std::vector<Table> make_online_to_batch_tables(const Json& result);
std::vector<Table> make_game_tables(const Json& result);

}  // namespace ftpl
