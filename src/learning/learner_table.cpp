#include "learning/learner_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ftpl {
namespace {

constexpr auto kLearners = std::to_array<LearnerDefinition>({
    {LearnerKind::kFtpl, "ftpl", kPerturbedLeader},
    {LearnerKind::kOptimistic,
     "optimistic",
     {.cumulative_loss = true, .last_loss = true, .noise = true}},
    {LearnerKind::kFtl, "ftl", {.cumulative_loss = true}},
    {LearnerKind::kFtrl, "ftrl", {.cumulative_loss = true, .regularizer = true}},
    {LearnerKind::kOgd, "ogd"},
    {LearnerKind::kBestResponse, "best-response", {.last_loss = true}},
});

static_assert(std::ranges::none_of(kLearners,
                                   [](const LearnerDefinition& row) {
                                     return row.objective.last_loss && row.objective.regularizer;
                                   }),
              "ScoreArrays::extra holds either the last loss or the regularizer");

}  // namespace

std::span<const LearnerDefinition> get_learner_table() { return kLearners; }

const LearnerDefinition& get_learner_definition(LearnerKind kind) {
  return kLearners.at(std::ranges::find(kLearners, kind, &LearnerDefinition::kind) -
                      kLearners.begin());
}

std::string list_learner_names(bool (*is_included)(const LearnerDefinition&)) {
  std::vector<std::string_view> names;
  for (const LearnerDefinition& row : kLearners) {
    if (is_included(row)) names.push_back(row.name);
  }
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace ftpl
