// The names that the papers give to the built-in claims, for legends and LaTeX tables.
#pragma once

#include <string>

#include "results/result.h"

namespace ftpl {

// As format_claim_label, but a published claim has its name in the paper, such as "Lemma 3". A name
// without authors is from Agarwal, Gonen and Hazan.
std::string format_claim_title(const Json& claim, const char* key = "name");
// The title of the bound `name` in a regret entry of `result`.
std::string format_bound_title(const Json& result, const std::string& name);

inline constexpr const char* kTrivialBoundTitle = "trivial bound";

}  // namespace ftpl
