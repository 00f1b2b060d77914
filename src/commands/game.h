// The entry points of `ftpl game` for the program and other commands.
#pragma once

#include "commands/command.h"
#include "commands/options.h"
#include "ftpl/commands/game.h"
#include "ftpl/learner_kind.h"
#include "model/game.h"

namespace ftpl {

Result game(Game definition, const GameOptions& options, const ExecutionContext& execution);

Command make_game_command();

}  // namespace ftpl
