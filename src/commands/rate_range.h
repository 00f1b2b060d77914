// Logarithmic ranges in a list of rates, as in `--eta 1e-4:1:9`.
#pragma once

#include <string_view>
#include <vector>

#include "ftpl/options.h"

namespace ftpl {

// Replaces each item FIRST:LAST:COUNT of `rates` with COUNT numbers that are evenly spaced in the
// logarithm, from FIRST to LAST inclusive. FIRST:LAST gives two numbers per power of ten. Other
// items are unchanged. Throws InputError, which names `option`, for an invalid range.
std::vector<FormulaText> expand_rate_ranges(const std::vector<FormulaText>& rates,
                                            std::string_view option = "eta");

}  // namespace ftpl
