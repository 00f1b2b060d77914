// Small problems with many ties on every structured domain, read by either route.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "io/config_node.h"
#include "model/load.h"

namespace ftpl::testing {

struct TiedDomainCase {
  std::string_view keys;  // of [domain]
  std::size_t dimension;
};

inline constexpr auto kTiedDomainCases = std::to_array<TiedDomainCase>({
    {"simplex = 6\nchoose = 3", 6},
    {"simplex = 3\nresolution = 5", 3},
    {"knapsack = [2, 1, 3, 2, 1]\ncapacity = 5", 5},
    {"paths = [[0,1],[0,1],[0,2],[1,2],[1,2],[1,3],[2,3],[2,3]]\nsource = 0\ntarget = 3", 8},
    {"spanning_trees = [[0,1],[0,2],[0,3],[1,2],[1,3],[2,3]]", 6},
    {"assignment = 3", 9},
    {"ranking = 4", 4},
    {"lower = [0, -0.3, 1]\nupper = [0.3, 0.3, 2]\nsize = [4, 3, 2]", 3},
});

inline Problem read_by_route(const std::string& toml, Route route) {
  return read_problem(ConfigNode::parse(toml, "test", {}), {{}, {}, {}, route});
}

// [domain] and [losses], with `round_count` linear losses whose entries are 0, 0.1, 0.2 or -0.1.
// Their sums tie as typed, but not as doubles.
inline std::string make_tied_problem_text(const TiedDomainCase& domain, std::size_t round_count,
                                          unsigned seed) {
  constexpr std::array kEntries = {"0", "0", "0", "0.1", "0.2", "-0.1"};
  std::mt19937 random(seed);
  std::vector<std::string> rows;
  for (std::size_t round = 0; round < round_count; ++round) {
    std::vector<std::string_view> row(domain.dimension);
    for (std::string_view& entry : row) entry = kEntries.at(random() % kEntries.size());
    rows.push_back(fmt::format("[{}]", fmt::join(row, ", ")));
  }
  return fmt::format("[domain]\n{}\n[losses]\nlinear = [{}]\n", domain.keys, fmt::join(rows, ", "));
}

}  // namespace ftpl::testing
