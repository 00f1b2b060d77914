// A zero-sum game on two finite sets, and its file reader. docs/regret.md specifies the format.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "ftpl/game.h"
#include "model/load.h"
#include "model/problem.h"

namespace ftpl {

Game read_game(const ConfigNode& file, Route route = Route::kAutomatic);

}  // namespace ftpl
