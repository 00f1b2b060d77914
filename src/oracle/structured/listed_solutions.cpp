#include "oracle/structured/listed_solutions.h"

#include <algorithm>
#include <utility>

#include "runtime/cancellation.h"

namespace ftpl {
namespace {

class ListedSolutions final : public SolutionSet {
 public:
  explicit ListedSolutions(std::vector<Solution> members) : members_(std::move(members)) {}

  Result keep_minimizers(const CostLayout& layout, std::span<const Integer> costs) const override {
    std::vector<Solution> minimizers;
    Integer minimum;
    for (const Solution& member : members_) {
      Cancellation::check();
      const Integer cost = layout.compute_cost(costs, member);
      if (!minimizers.empty() && cost > minimum) continue;
      if (cost < minimum) minimizers.clear();
      minimum = cost;
      minimizers.push_back(member);
    }
    return make_listed_solutions(std::move(minimizers));
  }

  Solution get_extreme(LexicographicEnd end) const override {
    return end == LexicographicEnd::kLeast ? members_.front() : members_.back();
  }

  std::vector<LevelRange> get_level_ranges() const override {
    std::vector<LevelRange> ranges;
    for (const Level level : members_.front()) ranges.push_back({level, level});
    for (const Solution& member : members_) {
      for (std::size_t k = 0; k < member.size(); ++k)
        ranges[k] = {std::min(ranges[k].lowest, member[k]), std::max(ranges[k].highest, member[k])};
    }
    return ranges;
  }

  SolutionCount count_solutions() const override { return {members_.size()}; }

  std::optional<std::vector<Solution>> list_solutions(std::size_t max_count) const override {
    if (members_.size() > max_count) return std::nullopt;
    return members_;
  }

  std::expected<Solution, NotApplicable> draw_solution(
      const RandomIntegerSource& draw_below) const override {
    return members_[draw_below(members_.size()).convert_to<std::size_t>()];
  }

 private:
  std::vector<Solution> members_;
};

}  // namespace

std::unique_ptr<const SolutionSet> make_listed_solutions(std::vector<Solution> members) {
  return std::make_unique<ListedSolutions>(std::move(members));
}

}  // namespace ftpl
