#include "commands/game.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/limits.h"
#include "claims/regret/regret_claims.h"
#include "commands/interruptible.h"
#include "commands/learner_options.h"
#include "commands/rate_range.h"
#include "commands/sweep.h"
#include "io/config_node.h"
#include "learning/game/self_play.h"
#include "montecarlo/confidence_sequence.h"
#include "oracle/decision_problem.h"
#include "results/entries.h"
#include "results/tables/table_summaries.h"
#include "stability/method.h"
#include "stability/ties/undecided_ties.h"

namespace ftpl {
namespace {

bool can_play_games(const LearnerDefinition& learner) {
  return learner.plays_in_domain() && !learner.objective.regularizer;
}

void apply_options(const GameOptions& options, Game& game) {
  const LearnerKind kind = options.learner;
  const LearnerDefinition& learner = get_learner_definition(kind);
  if (!can_play_games(learner)) {
    throw_option_error("learner", "got {}; a game takes {}", learner.name,
                       list_learner_names(can_play_games));
  }
  reject_unused_option(!options.etas.empty(), learner.objective.noise, "eta", kind);
  if (const std::size_t rate_count = expand_rate_ranges(options.etas).size(); rate_count > 1)
    throw_option_error("eta", "got {} rates; a game takes one", rate_count);
  game.rounds = options.horizon.value_or(game.rounds);
  if (game.rounds < 1 || game.rounds > kMaxRounds) {
    throw_option_error("horizon", "got {}; expected 1 to {}", game.rounds, kMaxRounds);
  }
  if (options.best_of < 1) throw_option_error("best-of", "got 0; expected at least 1");
  for (Problem& player : game.players) {
    if (!options.etas.empty()) set_eta(options.etas.front(), player);
    player.oracle.ties = options.ties.value_or(player.oracle.ties);
    if (options.ties) player.oracle.ties_source_location.clear();
    TieRuleSpec(player).require_causal("game");
    if (game.is_structured() && (!player.oracle.exact() || player.oracle.tie_callable)) {
      throw_input_error(
          "an approximate oracle or a tie rule that is a function needs lists of both players' "
          "points, which this game does not have");
    }
  }
}

const Claim& get_theorem3_claim() {
  return *std::ranges::find(get_claim_catalogue(), ClaimCommand::kGame, &Claim::command);
}

// Returns the first premise of Theorem 3 that fails for either player.
std::optional<std::string> find_failed_bound_premise(const Game& game,
                                                     const std::array<Strategy, 2>& players) {
  for (std::size_t side = 0; side < 2; ++side) {
    const auto constants = make_problem_constants(game.players[side]);
    const LearnerContext learner{game.players[side], *constants, players[side]};
    if (auto premise = find_failed_premise(get_theorem3_claim(), learner)) return premise;
  }
  return std::nullopt;
}

// Theorem 3's bound at each point of the curve.
class GapBound {
 public:
  GapBound(const Game& game, const SelfPlay& play, std::optional<std::string> skip_reason)
      : skip_reason_(std::move(skip_reason)), are_constants_bracketed_(game.is_structured()) {
    if (skip_reason_) return;
    const Claim& claim = get_theorem3_claim();
    const std::vector<std::size_t> rounds = get_curve_rounds(game.rounds);
    for (std::size_t player = 0; player < 2; ++player) {
      const auto constants = make_problem_constants(game.players[player]);
      const LearnerContext setting{game.players[player], *constants, play.strategy(player)};
      const RowConstants& round = play.constants(player);
      trivial_bound_ += round.range.lower;
      values_.resize(rounds.size());
      for (std::size_t i = 0; i < rounds.size(); ++i) {
        LossConstantSums sums;
        sums.add(round, rounds[i]);
        const Estimate regret =
            judge_regret_bound(claim.bounds.front(), setting, sums, rounds[i], {}, true).right;
        values_[i] =
            values_[i] + regret.interval() / Interval::point(static_cast<double>(rounds[i]));
      }
    }
  }

  std::optional<double> at(std::size_t point) const {
    if (skip_reason_) return std::nullopt;
    return get_estimate(point).estimate;
  }

  ClaimOutcome evaluate(Estimate mean_gap) const {
    if (skip_reason_) return skipped(*skip_reason_);
    ClaimOutcome outcome =
        judge_at_most(clamp_to_nonnegative(mean_gap), get_estimate(values_.size() - 1), false);
    outcome.vacuous = outcome.right.estimate >= trivial_bound_;
    return outcome;
  }

 private:
  // Where the constants are only bracketed, the upper end is the proved bound.
  Estimate get_estimate(std::size_t point) const {
    Estimate bound = to_estimate(values_[point]);
    if (are_constants_bracketed_) bound.estimate = bound.upper;
    return bound;
  }

  std::optional<std::string> skip_reason_;
  bool are_constants_bracketed_;
  std::vector<Interval> values_;
  double trivial_bound_ = 0;
};

Equilibrium find_best_equilibrium(std::uint64_t runs, const SelfPlay& play,
                                  const ExecutionContext& execution) {
  if (runs == 1) return play.equilibrium(0);
  const std::uint64_t best = play.find_min_gap_run(runs, execution);
  // After an interruption, allow time to replay the best run found so far.
  Cancellation::renew_grace_period();
  return play.equilibrium(best);
}

// Returns the mean gap at each curve point, in descending order of rounds.
RunOutcome estimate_mean_gaps(const SelfPlay& play, const Equilibrium& reported_run,
                              const GapBound& bound, bool is_structured, const GameOptions& options,
                              const ExecutionContext& execution) {
  if (!play.random()) {
    RunOutcome deterministic;
    for (auto gap = reported_run.gaps.rbegin(); gap != reported_run.gaps.rend(); ++gap) {
      deterministic.means.push_back(to_estimate(*gap));
    }
    deterministic.converged = true;
    return deterministic;
  }
  const StoppingRule& target = options.target;
  RunPlan plan;
  plan.error_probability = split_error_probability(1 - options.confidence, play.ranges().size());
  // A coarse target that the range alone puts beyond the budget gets only a part of the budget.
  const double min_draws = estimate_required_draws(
      0, play.ranges().front().width() / 2, target.half_width(reported_run.gaps.back().upper),
      plan.error_probability.front());
  const bool is_out_of_reach = target.relative_error >= GameOptions::kDefaultError &&
                               min_draws * play.cost() > target.get_work_budget();
  const double reduced_budget = is_structured ? 1e10 : 2e9;
  plan.target = cap_draws_by_work(target, play.cost(),
                                  is_out_of_reach ? reduced_budget : target.get_work_budget());
  plan.undecided = [&](auto means) { return bound.evaluate(means[0]).needs_draws; };
  return run(play, plan, execution);
}

Json make_game_problem_entry(const Game& game, const Strategy& player) {
  const auto& [x, y] = game.players;
  const auto get_diameter = [](const Problem& side) {
    return make_problem_constants(side)->diameter(Norm::kLinf).upper;
  };
  return {{"title", game.title},
          {"d", x.get_dimension() + y.get_dimension()},
          {"points", game.is_structured() ? Json() : Json(x.domain->size() * y.domain->size())},
          {"rounds", game.rounds},
          {"D", std::max(get_diameter(x), get_diameter(y))},
          {"noise", player.is_noisy() ? player.get_joint_noise().describe() : "none"},
          {"ties", player.ties().name()}};
}

// May throw Cancelled.
GameRecord run_self_play(const Game& definition, std::array<Strategy, 2> players,
                         const GameOptions& options, const ExecutionContext& execution) {
  const std::optional<std::string> skip_reason = find_failed_bound_premise(definition, players);
  const std::unique_ptr<SelfPlay> self_play =
      make_self_play(definition, std::move(players), !skip_reason);
  const SelfPlay& play = *self_play;
  const GapBound bound(definition, play, skip_reason);
  Equilibrium equilibrium = find_best_equilibrium(options.best_of, play, execution);
  RunOutcome runs =
      estimate_mean_gaps(play, equilibrium, bound, definition.is_structured(), options, execution);
  const bool rests_on_rounding = synchronize_undecided_flag(
      play.strategy(0).has_undecided_tie() || play.strategy(1).has_undecided_tie() ||
          (definition.has_undecided_payoff && definition.has_undecided_payoff()),
      execution);
  if (rests_on_rounding) {
    runs.converged = false;
    for (Estimate& mean : runs.means) mean = {mean.estimate, 0, play.get_max_gap()};
  }

  GameRecord record{.learner = options.learner,
                    .best_of = options.best_of,
                    .run_number = equilibrium.run,
                    .draws = runs.draws,
                    .converged = runs.converged,
                    .required_draws = runs.required_draws,
                    .rests_on_rounding = rests_on_rounding,
                    .last_plays = equilibrium.last_plays,
                    .verdict = {&get_theorem3_claim(), bound.evaluate(runs.means[0])}};
  const std::vector<std::size_t> rounds = get_curve_rounds(definition.rounds);
  for (std::size_t point = 0; point < rounds.size(); ++point) {
    record.curve.push_back(
        {rounds[point], clamp_to_nonnegative(to_estimate(equilibrium.gaps[point])),
         to_estimate(equilibrium.values[point]),
         clamp_to_nonnegative(runs.means[rounds.size() - 1 - point]), bound.at(point)});
  }
  const bool is_eta_from_theory =
      !options.etas.empty() && std::string(options.etas.front()) == kTheoryEta;
  for (std::size_t side = 0; side < 2; ++side) {
    const Strategy& learner = play.strategy(side);
    record.players[side] = {learner.dimension(), make_rate_record(learner, is_eta_from_theory),
                            std::move(equilibrium.strategies[side])};
  }
  return record;
}

Result run_game(const BoundRequest& request) {
  const Arguments& arguments = request.arguments;
  GameOptions options;
  read_options(arguments, options);
  options.learner = read_learner(arguments);
  options.horizon = arguments.get_count("horizon");
  options.best_of = arguments.get_count("best-of").value_or(1);
  options.strict = arguments.has_flag("strict");
  return game(read_game(request.input.settings()), options, request.execution);
}

Result compute_game(Game definition, const GameOptions& options,
                    const ExecutionContext& execution) {
  require_generic_method(options.method, "a game's gap");
  Json result = start_result("game", options);
  apply_options(options, definition);
  std::array<Strategy, 2> players =
      make_player_strategies(definition, options.learner, options.seed);
  const bool is_randomized = players[0].random() || players[1].random();
  if (options.method == Method::kExact && is_randomized) {
    throw_input_error("{}: the mean gap of random play can only be sampled",
                      quote_option("method", "exact"));
  }
  if (options.best_of > 1 && !is_randomized) {
    throw_option_error("best-of",
                       "play without noise or random ties is the same in every run; leave it out");
  }
  result["strict"] = options.strict;
  record_tables(result, definition.tables);
  result["problem"] = make_game_problem_entry(definition, players[0]);
  try {
    result.update(
        make_game_sections(run_self_play(definition, std::move(players), options, execution)));
  } catch (const Cancelled&) {
    result["interrupted"] = true;
  }
  if (is_interrupted(execution)) result["interrupted"] = true;
  return Result(std::move(result));
}

}  // namespace

Result game(Game definition, const GameOptions& options, const ExecutionContext& execution) {
  return run_interruptibly("game", execution, [&](const ExecutionContext& cancellable_execution) {
    return compute_game(std::move(definition), options, cancellable_execution);
  });
}

Command make_game_command() {
  std::vector<Option> sampling = declare_learner_sampling_options();
  for (Option& option : sampling) {
    if (option.name == "eta")
      option = {"eta", "X", "The rate: a number, a formula in t, T and d, or theory"};
    if (option.name == "draws") option.help = "Make exactly N runs";
    if (option.name == "rel-error") {
      option.help = "Stop at a half-width of X times the mean gap (default 0.2)";
    }
  }
  return {.name = "game",
          .summary = "Find an equilibrium of a zero-sum game by self-play, with its duality gap",
          .input = {"GAME", "A game file (TOML)"},
          .options = concatenate_options(
              {{declare_learner_option(can_play_games),
                {"horizon", "T", "Rounds, in place of the game's"},
                {"best-of", "N", "Report the run with the least gap among N (default 1)"},
                declare_strict_option()},
               sampling}),
          .examples = {{"analysis/game-squared-distance.toml", "a game of value 1/4"},
                       {"analysis/game-pennies.toml --best-of 100", "the best of 100 runs"},
                       {"analysis/game-gan.toml --learner best-response", "play that cycles"}},
          .run = run_game,
          .uses_sampling = true};
}

}  // namespace ftpl
