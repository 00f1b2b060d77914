#include "base/spelling_suggestion.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace ftpl {
namespace {

constexpr std::size_t kEditCost = 4;
constexpr std::size_t kCaseCost = 1;
constexpr std::size_t kMaxSuggestedLength = 100;

std::size_t get_substitution_cost(unsigned char a, unsigned char b) {
  if (a == b) return 0;
  return std::tolower(a) == std::tolower(b) ? kCaseCost : kEditCost;
}

// Weighted optimal string alignment distance: insertions, deletions, substitutions and
// transpositions of adjacent characters.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost[i][j] = (i + j) * kEditCost;
      if (i == 0 || j == 0) continue;
      cost[i][j] = std::min(std::min(cost[i - 1][j], cost[i][j - 1]) + kEditCost,
                            cost[i - 1][j - 1] + get_substitution_cost(a[i - 1], b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + kEditCost);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string format_suggestion(std::string_view name, std::span<const std::string> known) {
  if (name.size() > kMaxSuggestedLength) return "";
  // The threshold is about one edit per three characters. A single character may only change its
  // case.
  const std::size_t max_edits = name.size() < 2 ? 0 : (name.size() + 2) / 3;
  std::size_t best_cost = (max_edits + 1) * kEditCost;
  std::string text;
  for (const std::string& candidate : known) {
    if (candidate.size() > name.size() + max_edits) continue;
    const std::size_t cost = compute_edit_distance(name, candidate);
    if (cost < best_cost) {
      best_cost = cost;
      text = " (did you mean '" + candidate + "'?)";
    }
  }
  return text;
}

}  // namespace ftpl
