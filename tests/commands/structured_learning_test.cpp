// Runs `ftpl regret` and `ftpl game` on domains that are too large to list.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "cases.h"
#include "io/config_node.h"

namespace ftpl::testing {
namespace {

// A cache of 10 out of 300 items. Round t requests item 1 + t^2 mod 41.
ProblemSource make_cache_source() {
  return ProblemSource(
      ConfigNode::parse("[domain]\nsimplex = 300\nchoose = 10\n[losses]\nrounds = 400\n"
                        "formula = '-w[1 + t^2 - 41 * floor(t^2 / 41)]'",
                        "test", {}));
}

}  // namespace

TEST_CASE("follow-the-leader on a cache has the regret of least-frequently-used eviction") {
  std::vector<int> counts(300);
  std::vector<std::size_t> order(counts.size());
  const auto sort_items = [&] {
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t item) { return counts[item]; });
  };
  int expected = 0;
  for (std::size_t round = 1; round <= 400; ++round) {
    sort_items();
    const std::size_t item = round * round % 41;
    expected -= std::ranges::contains(std::span(order).first(10), item) ? 1 : 0;
    ++counts[item];
  }
  sort_items();
  for (const std::size_t item : std::span(order).first(10)) expected += counts[item];

  const Json result = run_with_options("regret", make_cache_source(), {{"learner", "ftl"}}).json();
  const Json& entry = result.at("regret").at(0);
  CHECK(entry.at("method") == "exact");
  CHECK(entry.at("lower") == expected);
  CHECK(entry.at("upper") == expected);
}

TEST_CASE("the perturbed leader on a cache has its default eta, Theorem 1's bound and a witness") {
  const Json result = run_with_options("regret", make_cache_source(),
                                       {{"draws", "40"},
                                        {"claim", "theorem1"},
                                        {"claim", "lemma1"},
                                        {"claim", "printed-theorem1-step"}})
                          .json();
  const Json& entry = result.at("regret").at(0);
  CHECK(entry.at("method") == "tracking");
  CHECK(entry.at("eta") == 0.05);
  // D = B = 1, G = 1/2, and the l1 diameter is 20.
  CHECK(near(entry.at("bounds").at("theorem1"),
             (std::log(300) + 1) / 0.05 * 20 + 2 * 300 * std::sqrt(3 * 0.05) * 400 / 2));
  CHECK(find_claim_entry(result, "lemma1").at("verdict") == "unrefuted");
  const Json& step = find_claim_entry(result, "printed-theorem1-step");
  CHECK(step.at("verdict") == "violated");
  CHECK(step.at("witness").at("minimizers").at(0).at("index").is_null());
}

TEST_CASE("a long chain is sampled by rounds, and Lemma 1 is checked on whole runs" *
          doctest::test_suite("many draws")) {
  const Json result =
      run_with_options("regret", get_case_path("chain-30d"),
                       {{"horizon", "1000"}, {"max-draws", "32"}, {"claim", "lemma1"}})
          .json();
  CHECK(result.at("regret").at(0).at("method") == "rounds");
  CHECK(find_claim_entry(result, "lemma1").at("verdict") == "unrefuted");
  CHECK(find_claim_entry(result, "lemma1").at("draws") == 32);
}

TEST_CASE("a learner or a claim that needs a list of the points is refused by name") {
  for (const auto& [option, value] : {std::pair("learner", "ftrl"), std::pair("learner", "ogd"),
                                      std::pair("claim", "theorem2")}) {
    const std::string message = std::string(value) + " needs a list of the points";
    CHECK_THROWS_WITH_AS(run_with_options("regret", make_cache_source(), {{option, value}}),
                         doctest::Contains(message.c_str()), InputError);
  }
}

TEST_CASE("the inspection game encloses its value, and reports average points") {
  const Json result =
      run_with_options("game",
                       std::filesystem::path(FTPL_SOURCE_DIR "/analysis/game-inspection.toml"),
                       {{"horizon", "60"}, {"draws", "2"}})
          .json();
  const Json& game = result.at("game");
  CHECK(encloses(game.at("value"), 5.0 / 3));
  CHECK(game.at("x").is_null());
  // Against x, the best inspection takes the 20 likeliest pairs.
  auto mean = game.at("players").at(0).at("mean").get<std::vector<double>>();
  std::ranges::sort(mean, std::greater());
  CHECK(number(game.at("value").at("upper")) ==
        doctest::Approx(std::accumulate(mean.begin(), mean.begin() + 20, 0.0)).epsilon(1e-8));
}

}  // namespace ftpl::testing
