// Compares the `leaders` section with a brute-force search over all points.
#include <cmath>

#include "commands/cases.h"

namespace ftpl::testing {
namespace {

Problem make_sinusoidal_problem(int dimension, int size, const std::string& distribution) {
  return parse_problem(fmt::format(R"toml(
      domain = {{ dimension = {0}, lower = -1, upper = 1, size = {1} }}
      losses = {{ formula = "w1^2 + 0.7*w{0}^2 + 0.1*sin(3*w1 + 2*t*w{0} + t)", rounds = 3 }}
      noise = {{ distribution = "{2}", eta = 0.7 }})toml",
                                   dimension, size, distribution));
}

Json compute_leaders_section(const Problem& problem) {
  return run_with_options("stability", problem, {{"round", "3"}, {"leaders", ""}})
      .json()
      .at("leaders");
}

// L_round(w) - sigma . w at every point.
std::vector<double> compute_scores(const Problem& problem, std::size_t round,
                                   std::vector<double> sigma) {
  std::vector<double> sums(problem.domain->size());
  std::vector<double> loss(sums.size());
  for (std::size_t t = 1; t < round; ++t) {
    problem.losses->evaluate(t, 0, loss);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += loss[i];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (std::size_t k = 0; k < sigma.size(); ++k) sums[i] -= sigma[k] * problem.domain->at(i, k);
  }
  return sums;
}

std::size_t find_leader_brute_force(const Problem& problem, std::size_t round,
                                    std::vector<double> sigma) {
  const std::vector<double> all_scores = compute_scores(problem, round, std::move(sigma));
  return std::ranges::min_element(all_scores) - all_scores.begin();
}

double compute_area_fraction(const Json& polygons) {
  double twice_area = 0;
  for (const Json& polygon : polygons) {
    const auto xy = polygon.at("outline").get<std::vector<double>>();
    for (std::size_t i = 0; i < xy.size(); i += 2) {
      twice_area += xy[i] * xy[(i + 3) % xy.size()] - xy[(i + 2) % xy.size()] * xy[i + 1];
    }
  }
  return twice_area / 2e8;
}

TEST_CASE("the leaders section is omitted by default") {
  CHECK(!run_case("stability", "two-points").contains("leaders"));
}

TEST_CASE("the leader line holds both rounds' leaders and their minimum after the shift") {
  for (const int d : {1, 3}) {
    const Problem problem = make_sinusoidal_problem(d, d == 1 ? 41 : 7, "gaussian");
    const Json line = compute_leaders_section(problem).at("line");
    const Json& steps = line.at("steps");
    REQUIRE(steps.size() > 5);
    const std::size_t k = line.at("coordinate").get<std::size_t>() - 1;
    const auto get_leader_coordinate = [&](std::size_t round, double value) {
      auto sigma = line.at("through").get<std::vector<double>>();
      sigma[k] = value;
      return problem.domain->at(find_leader_brute_force(problem, round, sigma), k);
    };
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
      const double sigma = 0.7 * number(steps[i][0]) + 0.3 * number(steps[i + 1][0]);
      const double shifted = sigma + number(line.at("shift"));
      CHECK(steps[i][1] == get_leader_coordinate(3, sigma));
      CHECK(steps[i][2] == get_leader_coordinate(4, sigma));
      CHECK(steps[i][3] ==
            std::min(get_leader_coordinate(3, shifted), get_leader_coordinate(4, shifted)) +
                number(line["delta"]));
    }
  }
}

TEST_CASE("the leader map's cells tile the window, and its moves cover where the leaders differ") {
  const Problem problem = make_sinusoidal_problem(2, 6, "laplace");
  const Json map = compute_leaders_section(problem).at("map");
  const auto to_sigma = [&](double x, double y) {
    const auto window = map.at("window").get<std::array<double, 2>>();
    return std::vector{std::lerp(window[0], window[1], x), std::lerp(window[0], window[1], y)};
  };
  CHECK(std::abs(compute_area_fraction(map.at("cells")) - 1) < 1e-3);
  for (const Json& move : map.at("moves")) {
    const auto xy = move.at("outline").get<std::vector<double>>();
    for (std::size_t i = 0; i < xy.size(); i += 2) {
      for (const auto& [round, key] : {std::pair(3, "from"), {4, "to"}}) {
        const std::vector<double> all_scores =
            compute_scores(problem, round, to_sigma(xy[i] / 1e4, xy[i + 1] / 1e4));
        CHECK(all_scores[move.at(key)] - std::ranges::min(all_scores) <
              2e-3);  // vertices are rounded
      }
    }
  }
  // Estimate the area on a Fibonacci lattice, which samples axis-parallel strips evenly.
  constexpr int kLatticePointCount = 4181;
  double differing_count = 0;
  for (int i = 0; i < kLatticePointCount; ++i) {
    const auto sigma = to_sigma((i + 0.5) / kLatticePointCount,
                                (i * 2584 % kLatticePointCount + 0.5) / kLatticePointCount);
    differing_count +=
        find_leader_brute_force(problem, 3, sigma) != find_leader_brute_force(problem, 4, sigma)
            ? 1
            : 0;
  }
  CHECK(differing_count > kLatticePointCount / 10);
  CHECK(std::abs(compute_area_fraction(map.at("moves")) - differing_count / kLatticePointCount) <
        0.01);
}

TEST_CASE("the leaders section has bounded size on a fine grid") {
  const Json leaders = compute_leaders_section(make_sinusoidal_problem(2, 101, "exponential"));
  CHECK(leaders.at("map").at("zoomed") == true);
  CHECK(leaders.dump().size() < 400'000);
}

}  // namespace
}  // namespace ftpl::testing
