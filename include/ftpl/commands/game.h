// `ftpl game`: approximates an equilibrium by self-play, and reports its duality gap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ftpl/commands/command.h"
#include "ftpl/game.h"
#include "ftpl/learner_kind.h"
#include "ftpl/options.h"

namespace ftpl {

// One draw is a complete self-play run, and `target` applies to the mean gap. `etas` holds at most
// one rate, which may be "theory".
struct GameOptions : SamplingOptions {
  static constexpr double kDefaultError = 0.2;
  GameOptions() { target.relative_error = kDefaultError; }

  LearnerKind learner = LearnerKind::kFtpl;
  std::optional<std::size_t> horizon;  // overrides the game's round count
  std::uint64_t best_of = 1;           // reports the minimum-gap run among this many
  bool strict = false;
};

Result game(Game definition, const GameOptions& options = {}, const Monitor& monitor = {});

}  // namespace ftpl
