// Options shared by `regret` and `game`: the learner and its rate.
#pragma once

#include "commands/options.h"
#include "learning/strategy.h"
#include "results/learner_records.h"

namespace ftpl {

// The sampling options, with "theory" as an additional value of --eta.
std::vector<Option> declare_learner_sampling_options();
Option declare_strict_option();
Option declare_learner_option(bool (*is_allowed)(const LearnerDefinition&));
LearnerKind read_learner(const Arguments& arguments);

// Throws InputError if `option` is `given` but not `used` by `learner`.
void reject_unused_option(bool given, bool used, std::string_view option, LearnerKind learner);

// The value of --eta that selects the rate of the proof of Theorem 1.
inline constexpr std::string_view kTheoryEta = "theory";

// Sets the problem's eta from `text`, a formula or kTheoryEta.
void set_eta(const std::string& text, Problem& problem);

// Empty without noise.
std::optional<RateRecord> make_rate_record(const Strategy& strategy, bool is_from_theory);

}  // namespace ftpl
