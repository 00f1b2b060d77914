// Sweeps of the dimension, and the output of problems with many coordinates.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "claims/scaling.h"
#include "commands/cases.h"
#include "commands/finding.h"
#include "ftpl/commands/check.h"
#include "io/config_node.h"
#include "results/plots/plots.h"
#include "results/report/csv_tables.h"
#include "results/tables/sections.h"

namespace ftpl::testing {
namespace {

double get_cube_stability(const Json& entry) {
  const double eta = entry.at("eta");
  const double round = entry.at("round");
  return number(entry.at("d")) * (std::exp(-eta * (round - 1)) - std::exp(-eta * round));
}

bool has_plot(const Json& result, const std::string& name) {
  return std::ranges::contains(make_result_plots(result), name, &Plot::name);
}

// Exchanging all three items changes the loss by 3 over the distance sqrt(6), so G2 = 1.2247.
TEST_CASE("the points of a structured problem are listed for a claim about G2") {
  const ProblemSource source(
      ConfigNode::parse("domain = {simplex = 30, choose = 3}\nlosses = {formula = 'w1 + w2 + w3', "
                        "rounds = 1}\nnoise.eta = 1",
                        "test", {}));
  CheckOptions options;
  options.target.draws = 4;
  options.claims = {"G2 >= 1.224", "G2 >= 1.225"};
  const Result result = check(source, options);
  CHECK(result.json().at("claims")[0].at("verdict") == "holds");
  CHECK(result.json().at("claims")[1].at("verdict") == "violated");
}

TEST_CASE("a sweep of d and eta matches the closed form, and fits each exponent") {
  const Json result = run_case(
      "stability", "binary-cube",
      {{"dimension", "40,1:2,2"}, {"round", "2"}, {"eta", "0.01,0.02"}, {"rel-error", "0.05"}});
  CHECK(result.at("sweep").at("d") == Json{1, 2, 40});
  REQUIRE(result.at("stability").size() == 6);
  for (const Json& entry : result.at("stability")) {
    CHECK(encloses(entry, get_cube_stability(entry)));
    CHECK(entry.at("coordinates").size() == entry.at("d"));
  }
  REQUIRE(result.at("scaling").size() == 3 + 2);
  CHECK(result.at("scaling")[2].at("d") == 40);
  const Json& in_dimension = result.at("scaling").back();
  CHECK(in_dimension.at("variable") == "d");
  CHECK(in_dimension.at("eta_formula") == "0.02");
  CHECK(in_dimension.at("fitted") == Json{1, 2, 40});
  CHECK(encloses(in_dimension.at("exponent"), 1));
  CHECK(has_plot(result, "stability-dimension"));
  CHECK(make_csv_tables(result).at("stability-coordinates.csv").starts_with(R"("d","round")"));
}

TEST_CASE("a rate that depends on d is followed across the dimensions") {
  const Json result = run_case("check", "binary-cube",
                               {{"dimension", "1:3"},
                                {"round", "1"},
                                {"eta", "0.001 / d^2"},
                                {"claim", "stability <= eta * d^3"},
                                {"rel-error", "0.05"}});
  const Json& fit = result.at("scaling").at(0);
  CHECK(number(fit.at("exponent").at("estimate")) == doctest::Approx(-1).epsilon(0.1));
  CHECK(number(fit.at("bounds").at(0).at("exponent")) == doctest::Approx(1));
}

TEST_CASE("regret is additive over the coordinates of a cube") {
  const Json result =
      run_case("regret", "binary-cube",
               {{"dimension", "1,3,30"}, {"horizon", "2,3"}, {"rel-error", "0.05"}});
  REQUIRE(result.at("regret").size() == 6);
  for (const Json& entry : result.at("regret")) {
    double expected = 0;  // the expected number of ones; the best point has none
    for (int round = 0; round < entry.at("rounds"); ++round) expected += std::exp(-0.5 * round);
    CHECK(encloses(entry, number(entry.at("d")) * expected));
  }
  REQUIRE(result.at("scaling").size() == 3 + 2);
  CHECK(result.at("scaling").back().at("variable") == "d");
  CHECK(encloses(result.at("scaling").back().at("exponent"), 1));
  CHECK(has_plot(result, "regret-dimension"));
}

TEST_CASE("the exponent in d is fitted over the largest dimensions") {
  std::map<double, Estimate> curve;
  for (const double d : {1, 2, 4, 8, 16, 32}) {
    const double value = std::max(d * d, 16.0);
    curve[d] = {value, value, value};
  }
  CHECK(select_power_law_tail(curve).x == std::vector<double>{4, 8, 16, 32});
  CHECK(select_power_law_tail(curve).is_power_law);
}

TEST_CASE("jumps between neighbouring dimensions do not shrink the fitted range") {
  std::map<double, Estimate> curve;
  for (int d = 2; d <= 100; ++d) {
    const double value = d * (d % 2 == 0 ? 0.8 : 1.2);
    curve[d] = {value, value, value};
  }
  CHECK(select_power_law_tail(curve).x.front() == 25);
  CHECK_FALSE(select_power_law_tail(curve).is_power_law);
}

TEST_CASE("a long sweep prints a short table that keeps the violation") {
  const Result result = run_with_options(
      "check", get_case_path("binary-cube"),
      {{"dimension", "1:30"}, {"claim", "stability <= (d == 27 ? 0.1 : d)"}, {"draws", "200"}});
  const std::string text = result.table_text();
  CHECK(result.json().at("stability").size() == 90);
  CHECK(std::ranges::count(text, '\n') < 60);
  CHECK(text.contains("violated in 3 of 90 (vacuous in 87 of 90), as at d = 27"));
}

TEST_CASE("--dimension is refused with the cause, and the error names its option") {
  CHECK_THROWS_WITH_AS(run_case("stability", "two-points", {{"dimension", "2"}}),
                       doctest::Contains("not a grid"), InputError);
  for (const char* dimensions : {"0", "3:2", "100001", "2,x"}) {
    CAPTURE(dimensions);
    std::string option;
    try {
      run_case("check", "binary-cube", {{"dimension", dimensions}});
    } catch (const InputError& error) {
      option = error.option();
      CHECK(error.message().text == "--" + error.message().keyword_text);
    }
    CHECK(option == "dimension");
  }
}

TEST_CASE("many coordinates give a short table, a bounded figure and no leaders") {
  const Result result =
      run_with_options("stability", get_case_path("binary-cube"),
                       {{"dimension", "1000"}, {"round", "1"}, {"draws", "50"}, {"leaders", ""}});
  CHECK(result.table_text().contains("points = about 1.07e+301"));
  CHECK(result.table_text().size() < 1000);
  CHECK_FALSE(result.json().contains("leaders"));
  const std::vector<Plot> plots = make_result_plots(result.json());
  REQUIRE(plots.size() == 1);
  CHECK(plots[0].rows.size() <= 500);
}

TEST_CASE("long vectors are abbreviated") {
  Json point = std::vector<double>(1000);
  point[2] = point[16] = 1.0;
  CHECK(format_json_vector(point) == "([3] = 1, [17] = 1, 998 zeros)");
  CHECK(format_json_vector(std::vector<double>(20, 2)) == "(2, 2, 2, 2, 2, 2, 2, 2, 12 more)");
}

TEST_CASE("a finding that rests on rounding ranks as unrefuted") {
  ClaimOutcome outcome;
  outcome.verdict = Verdict::kUndecided;
  const Finding undecided = make_finding({}, outcome, true);
  mark_rests_on_rounding(outcome);
  const Finding rounded = deserialize_finding(serialize_finding(make_finding({}, outcome, true)));
  CHECK(rounded.verdict == Verdict::kUndecided);
  CHECK(get_severity(rounded) == get_severity({Verdict::kUnrefuted}));
  CHECK(is_worse_finding(undecided, rounded));
}

}  // namespace
}  // namespace ftpl::testing
