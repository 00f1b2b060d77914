// The learners of `regret` and `game`.
#pragma once

namespace ftpl {

enum class LearnerKind { kFtpl, kOptimistic, kFtl, kFtrl, kOgd, kBestResponse };

}  // namespace ftpl
