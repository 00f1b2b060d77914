#include "combinatorial/branching_solutions.h"

#include <algorithm>

#include "runtime/cancellation.h"

namespace ftpl {

std::optional<std::vector<Solution>> BranchingSolutions::list_solutions(
    std::size_t max_count) const {
  if (count_solutions().count > max_count) return std::nullopt;
  std::vector<Solution> solutions;
  Branches pending;
  const auto visit = [&](const BranchingSolutions& set) {
    Branches branches = set.split();
    if (branches.empty()) solutions.push_back(set.get_extreme(LexicographicEnd::kLeast));
    for (auto& branch : branches) pending.push_back(std::move(branch));
  };
  visit(*this);
  while (!pending.empty()) {
    if (solutions.size() + pending.size() > max_count) return std::nullopt;
    Cancellation::check();
    const auto set = std::move(pending.back());
    pending.pop_back();
    visit(*set);
  }
  std::ranges::sort(solutions);
  return solutions;
}

}  // namespace ftpl
