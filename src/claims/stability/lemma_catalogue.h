// The rows of the catalogue that run only when named: lemmas of other papers, and the stronger
// forms of `sharp`. lemma_catalogue.cpp derives each of them.
#pragma once

#include <vector>

#include "claims/claim.h"

namespace ftpl {

std::vector<Claim> make_lemma_claims();

}  // namespace ftpl
