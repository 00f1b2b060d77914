// The whole library. docs/library.md is the guide.
#pragma once

#include <nlohmann/json.hpp>

#include "ftpl/commands/check.h"
#include "ftpl/commands/distribution.h"
#include "ftpl/commands/game.h"
#include "ftpl/commands/hunt.h"
#include "ftpl/commands/oracle.h"
#include "ftpl/commands/regret.h"
#include "ftpl/commands/stability.h"
#include "ftpl/commands/ties.h"
#include "ftpl/latex.h"
#include "ftpl/thread_limit.h"
#include "ftpl/user_oracle.h"
