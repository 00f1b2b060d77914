// The lemmas of docs/claims.md on the problems of analysis/lemmas, against closed forms. Each
// interval fails to cover with probability below 1e-6.
#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <string>

#include "commands/cases.h"
#include "routed_problems.h"

namespace ftpl::testing {
namespace {

Json judge_lemma(const std::string& claim, const std::string& file, OptionValues options,
                 const char* command = "check") {
  options.insert(options.end(), {{"claim", claim}, {"rel-error", "0.05"}});
  const auto path = std::filesystem::path(FTPL_SOURCE_DIR) / "analysis/lemmas" / (file + ".toml");
  return run_with_options(command, path, options).json().at("claims");
}

TEST_CASE("each lemma has the sides of its closed form on its example") {
  struct LemmaCase {
    const char* claim;
    const char* file;
    const char* round;
    double left;
    double right;
    const char* verdict = "holds";
  };
  const double expert = std::exp(-0.2) / 2;
  for (const LemmaCase& lemma : {
           LemmaCase{"kv-additive", "kv-additive", "2", 0.095, 0.1},
           {"kv-multiplicative", "kv-multiplicative", "2", 1 - expert, std::exp(0.2) / 2},
           {"printed-bhkm-lemma9", "printed-bhkm-lemma9", "2", 0.2, 0.1, "violated"},
           {"neu-bartok", "experts", "2", -expert * std::expm1(-0.2), 0.2 * expert},
           {"hazard-rate", "experts", "2", -expert * std::expm1(-0.2), 0.2 * expert},
           {"exponential-mechanism", "exponential-mechanism", "2",
            std::log((1 + std::exp(4)) / (1 + std::exp(3))), 1},
           {"sharp-widths", "sharp-widths", "1", -std::expm1(-0.1), 0.1 * 1.01 * 1.01},
           {"sharp-sparse", "sharp-sparse", "1", -std::expm1(-0.1), 0.1},
       }) {
    INFO(std::string(lemma.claim));
    const Json entry = judge_lemma(lemma.claim, lemma.file, {{"round", lemma.round}})[0];
    REQUIRE(entry.at("verdict") == lemma.verdict);
    CHECK(encloses(entry.at("left"), lemma.left));
    CHECK(encloses(entry.at("right"), lemma.right));
  }
}

TEST_CASE("sn-lemma5 survives its example, where a tenth less margin is violated") {
  const OptionValues options{{"round", "2"}, {"shift", "0.9"}, {"draws", "2000"}};
  CHECK(judge_lemma("sn-lemma5", "sn-lemma5", options)[0].at("verdict") == "unrefuted");
  CHECK(judge_lemma("w_shifted[k] >= w[k] - 1.78 * alpha / shift", "sn-lemma5", options)[0].at(
            "verdict") == "violated");
}

TEST_CASE("sn-theorem1 holds with the regret of its closed form") {
  // The learner plays 1 in round t with probability exp(-eta (t - 1)).
  const Json entry =
      judge_lemma("sn-theorem1", "sn-theorem1", {{"horizon", "200"}, {"eta", "0.01"}}, "regret")
          .back();
  CHECK(entry.at("verdict") == "holds");
  CHECK(encloses(entry.at("left"), std::expm1(-2.0) / std::expm1(-0.01)));
  CHECK(encloses(entry.at("right"), 100 + 125 * 0.01 * 200));
}

TEST_CASE("no lemma is judged outside its proof") {
  const auto get_reason = [](const char* claim, const std::string& domain,
                             const std::string& losses, const std::string& noise,
                             Route route = Route::kEnumerated) {
    const Problem problem = read_by_route(
        "[domain]\n" + domain + "\n[losses]\n" + losses + "\n[noise]\neta = 0.5\n" + noise, route);
    const Json entry = run_with_options("check", problem, {{"claim", claim}, {"draws", "64"}})
                           .json()
                           .at("claims")[0];
    return entry.at("verdict") == "skipped" ? entry.at("reason").get<std::string>() : "";
  };
  const std::string experts = "simplex = 3";
  const std::string pairs = "simplex = 3\nchoose = 2";
  const std::string positive = "linear = [[0, 0.1, 1]]";
  const std::string mixed = "linear = [[-0.1, 0.2, 1]]";
  const std::string uniform = "distribution = 'uniform'";
  CHECK(get_reason("kv-additive", experts, mixed, uniform).empty());
  CHECK(get_reason("kv-additive", experts, mixed, uniform + "\nscale = 0.5").contains("uniform"));
  CHECK(get_reason("kv-additive", "points = [0, 1, 2]", "formula = 'w1^2'\nrounds = 1", uniform)
            .contains("linear"));
  CHECK(get_reason("kv-multiplicative", experts, mixed, "distribution = 'laplace'")
            .contains("nonnegative"));
  CHECK(get_reason("hazard-rate", experts, positive, "distribution = 'gumbel'").empty());
  CHECK(
      get_reason("hazard-rate", experts, positive, "distribution = 'gaussian'").contains("hazard"));
  CHECK(get_reason("hazard-rate", experts, mixed, "").contains("nonnegative"));
  CHECK(get_reason("neu-bartok", "points = [0, 2]", "linear = [[1]]", "").contains("0/1"));
  for (const Route route : {Route::kEnumerated, Route::kStructured}) {
    CHECK(get_reason("neu-bartok", pairs, positive, "", route).empty());
    CHECK(get_reason("neu-bartok", pairs, mixed, "", route).contains("coefficients"));
    CHECK(get_reason("neu-bartok", pairs, "formula = 'w1 + w2 + w3 - 1'\nrounds = 1", "", route)
              .contains("coefficients"));
    CHECK(get_reason("exponential-mechanism", pairs, positive, "distribution = 'gumbel'", route)
              .contains("unit vectors"));
  }
}

TEST_CASE("the sparse bound counts the coordinates in which two top-k sets differ") {
  for (const Route route : {Route::kEnumerated, Route::kStructured}) {
    const Problem problem = read_by_route(
        "[domain]\nsimplex = 7\nchoose = 2\n[losses]\nformula = 'w1'\nrounds = 1\n[noise]\neta = 1",
        route);
    const Json result =
        run_with_options("check", problem, {{"claim", "sharp-sparse"}, {"draws", "64"}}).json();
    CHECK(encloses(result.at("claims")[0].at("right"), 0.5 * 4 * 7));
  }
}

}  // namespace
}  // namespace ftpl::testing
