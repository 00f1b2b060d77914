// The typed results of `regret` and `game`, and their JSON entries (docs/results.md).
// Callers must include <nlohmann/json.hpp>.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "claims/claim.h"
#include "learning/game/self_play.h"
#include "learning/regret/online_to_batch.h"
#include "results/result.h"
#include "results/step_summary.h"

namespace ftpl {

// The eta of a perturbed leader, or the step of gradient descent.
struct RateRecord {
  double value = 0;  // in round 1
  std::string formula{};
  bool varies = false;
  bool is_from_theory = false;
  std::optional<bool> is_from_scale{};  // unset for gradient descent
};

struct RegretCurvePoint {
  std::size_t rounds = 0;
  RegretTerms<Estimate> terms{};
  std::vector<std::pair<std::string, double>> bounds{};  // by name
};

struct RegretRecord {
  struct Descent {
    std::vector<double> best;
    double largest_gradient = 0;
  };

  LearnerKind learner = LearnerKind::kFtpl;
  SweepPosition position{};  // the dimension and the size
  std::optional<RateRecord> rate{};
  std::optional<bool> fresh_noise{};  // unset without noise
  std::optional<std::string> regularizer{};
  std::optional<Descent> descent{};
  std::vector<RegretCurvePoint> curve{};  // ends at the horizon
  bool has_penalty = false;
  bool is_penalty_unbounded = false;
  RegretMethod method = RegretMethod::kExact;
  std::uint64_t draws = 0;
  bool converged = false;
  double required_draws = 0;  // as in RunOutcome
  bool rests_on_rounding = false;
  std::vector<std::pair<const Claim*, ClaimOutcome>> verdicts{};
  std::optional<OnlineToBatchResult> online_to_batch{};
};

// Returns an object with the sections `regret`, `claims` and, if it was run, `online_to_batch`.
Json make_regret_sections(const RegretRecord& record);

struct PlayerRecord {
  std::size_t dimension = 0;
  std::optional<RateRecord> rate{};
  MixedStrategy strategy{};
};

struct GameCurvePoint {
  std::size_t rounds = 0;
  Estimate gap{};
  Estimate value{};
  Estimate mean_gap{};
  std::optional<double> bound{};
};

struct GameRecord {
  LearnerKind learner = LearnerKind::kFtpl;
  std::array<PlayerRecord, 2> players{};
  std::vector<GameCurvePoint> curve{};  // ends at the horizon
  std::uint64_t best_of = 1;
  std::uint64_t run_number = 0;
  std::uint64_t draws = 0;
  bool converged = false;
  double required_draws = 0;  // as in RunOutcome
  bool rests_on_rounding = false;
  std::vector<std::array<PointIndex, 2>> last_plays{};
  std::pair<const Claim*, ClaimOutcome> verdict{};
};

// Returns an object with the sections `game` and `claims`.
Json make_game_sections(const GameRecord& record);

}  // namespace ftpl
