// The table of learners. A row states the learner's objective, and every method of `regret` and
// `game` reads it from there.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ftpl/learner_kind.h"

namespace ftpl {

// The terms of the function that a learner minimizes over W in round t.
struct LearnerObjective {
  bool cumulative_loss = false;  // L_t
  bool last_loss = false;        // l_(t-1), which is 0 in round 1
  bool regularizer = false;      // R, from --regularizer; excludes `last_loss`
  bool noise = false;            // -sigma . w

  bool operator==(const LearnerObjective&) const = default;
};

// Algorithm 1 of the paper.
inline constexpr LearnerObjective kPerturbedLeader{.cumulative_loss = true, .noise = true};

struct LearnerDefinition {
  LearnerKind kind;
  std::string_view name;
  LearnerObjective objective{};  // has no term for gradient descent, which does not minimize

  bool plays_in_domain() const { return objective != LearnerObjective{}; }
};

// The first row is the default.
std::span<const LearnerDefinition> get_learner_table();
const LearnerDefinition& get_learner_definition(LearnerKind kind);
// The names of the rows that satisfy `is_included`, as in "ftpl, optimistic or ftl".
std::string list_learner_names(bool (*is_included)(const LearnerDefinition&));

}  // namespace ftpl
