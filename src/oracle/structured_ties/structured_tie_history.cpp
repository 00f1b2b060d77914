#include "oracle/structured_ties/structured_tie_history.h"

#include <algorithm>
#include <utility>

#include "runtime/cancellation.h"

namespace ftpl {

StructuredTieHistory::StructuredTieHistory(std::shared_ptr<const StructuredProblem> problem,
                                           const StructuredTieRule& rule, std::size_t round,
                                           std::uint64_t seed)
    : problem_(std::move(problem)), rule_(rule), round_(round), seed_(seed) {}

std::shared_ptr<const StructuredOracle> StructuredTieHistory::build_oracle(
    std::size_t round, const StructuredOracle* earlier) const {
  Cancellation::check();
  return std::make_shared<const StructuredOracle>(
      problem_, problem_->losses->get_cumulative_loss(
                    round, earlier != nullptr ? &earlier->get_costs() : nullptr));
}

std::expected<void, NotApplicable> StructuredTieHistory::replay_window(
    std::size_t level, std::span<const std::size_t> rows, std::uint64_t first_draw,
    const EarlierTiedSetFinder& find, std::vector<Solution>& previous, double& work) const {
  // An entry takes about 200 bytes with its exact value.
  constexpr std::size_t kMaxCachedEntries = 500'000;
  const std::size_t start = get_replay_start(round_, level);
  const std::size_t entry_count = problem_->losses->get_layout().size() + 8;
  const Oracles& cached = cached_oracles_.at(level).get([&] {
    Oracles oracles = {build_oracle(start, nullptr)};
    while (start + oracles.size() < round_ && oracles.size() * entry_count < kMaxCachedEntries)
      oracles.push_back(build_oracle(start + oracles.size(), oracles.back().get()));
    return oracles;
  });
  std::shared_ptr<const StructuredOracle> oracle;
  for (std::size_t round = start; round < round_; ++round) {
    Cancellation::check();
    const bool is_cached = round - start < cached.size();
    oracle = is_cached ? cached[round - start] : build_oracle(round, oracle.get());
    const StructuredTiedSets sets = find(*oracle, round, rows);
    work += sets.work + (is_cached ? 0 : 500 * static_cast<double>(entry_count));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Solution& decision = previous[rows[i]];
      if (!sets.ties[i]) {
        decision.assign_range(sets.leaders[i]);
      } else if (!decision.empty() || round == 1) {
        auto choice = rule_.try_pick(
            *sets.ties[i],
            {round, decision, rule_.draw_random(seed_, round, first_draw + rows[i])});
        if (!choice) return std::unexpected(choice.error());
        decision = std::move(*choice);
        work += predict_exact_query_work(*problem_);
      }
    }
  }
  return {};
}

std::expected<LevelRows, NotApplicable> StructuredTieHistory::play(const StructuredTiedSets& sets,
                                                                   std::uint64_t first_draw,
                                                                   const EarlierTiedSetFinder& find,
                                                                   double& work) const {
  std::vector<Solution> previous(sets.size());
  std::vector<std::size_t> unresolved_rows;
  for (std::size_t row = 0; rule_.uses_previous() && round_ > 1 && row < sets.size(); ++row) {
    if (sets.ties[row]) unresolved_rows.push_back(row);
  }
  for (std::size_t level = 0; !unresolved_rows.empty(); ++level) {
    if (first_draw >= kPilotDrawOffset && level >= kPilotWindowCount) {
      work += 2 * predict_exact_query_work(*problem_) *
              static_cast<double>(unresolved_rows.size() * round_);
      break;
    }
    const auto replayed = replay_window(level, unresolved_rows, first_draw, find, previous, work);
    if (!replayed) return std::unexpected(replayed.error());
    std::erase_if(unresolved_rows, [&](std::size_t row) { return !previous[row].empty(); });
  }
  return break_ties(
      sets, round_, [&](std::size_t row) { return std::span<const Level>(previous[row]); },
      first_draw, work);
}

std::expected<LevelRows, NotApplicable> StructuredTieHistory::play_next(
    const StructuredTiedSets& sets, const LevelRows& previous, std::uint64_t first_draw,
    double& work) const {
  return break_ties(
      sets, round_ + 1, [&](std::size_t row) { return previous[row]; }, first_draw, work);
}

std::expected<LevelRows, NotApplicable> StructuredTieHistory::break_ties(
    const StructuredTiedSets& sets, std::size_t round,
    const std::function<std::span<const Level>(std::size_t)>& get_previous,
    std::uint64_t first_draw, double& work) const {
  LevelRows decisions = sets.leaders;
  const bool has_criterion = rule_.criterion() != TieCriterion::kNone;
  if (!has_criterion && rule_.order() == TieOrder::kFirstIndex) return decisions;
  for (std::size_t row = 0; row < sets.size(); ++row) {
    if (!sets.ties[row]) continue;
    Cancellation::check();
    const auto choice = rule_.try_pick(
        *sets.ties[row],
        {round, get_previous(row), rule_.draw_random(seed_, round, first_draw + row)});
    if (!choice) return std::unexpected(choice.error());
    decisions.assign(row, *choice);
    work += predict_exact_query_work(*problem_) * (has_criterion || rule_.uses_random() ? 1 : 0.1);
  }
  return decisions;
}

}  // namespace ftpl
