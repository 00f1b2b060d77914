// Counterexample search for one dimension d: search, confirm, shrink, and confirm again.
// Confirmation runs `check` on the witness's TOML text with a new seed, which removes the selection
// bias of the search.
#pragma once

#include "commands/finding.h"
#include "commands/hunt.h"
#include "search/search.h"

namespace ftpl {

struct DimensionSearchPlan {
  SearchPlan search;
  double error_probability;  // total over all confirmations
  bool stop_early;           // at the first confirmed counterexample
};

Finding search_dimension(const SearchSpecification& specification, const DimensionSearchPlan& plan,
                         const HuntOptions& options, const ExecutionContext& execution);

}  // namespace ftpl
