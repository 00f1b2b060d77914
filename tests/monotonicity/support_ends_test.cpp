// Monotonicity at an endpoint of the noise's support, where the endpoint or the loss is irrational.
#include <fmt/format.h>

#include "bad_input.h"
#include "commands/cases.h"

namespace ftpl::testing {
namespace {

// On {0, 1}^d, coordinate 1 of w_2 may be 1 from sigma_1 = `threshold` on, and that of w_3 needs
// 1 more. So a shift of 1/2 fails if and only if the support reaches `threshold`.
std::string judge_at_threshold(const char* command, int dimension, const char* threshold,
                               const char* noise) {
  const ScratchDirectory directory;
  const std::string toml = fmt::format(
      "[domain]\ndimension = {}\nlower = 0\nupper = 1\nsize = 2\n[losses]\n"
      "formula = 'w1 * (t == 1 ? {} : 1)'\nrounds = 2\n[noise]\n{}\n",
      dimension, threshold, noise);
  OptionValues options{{"round", "2"}, {"shift", "0.5"}, {"delta", "0.5"}, {"draws", "64"}};
  const char* name = dimension == 1 ? "monotonicity-1d" : "monotonicity";
  if (std::string_view(command) == "check") options.emplace_back("claim", name);
  const Result result = run_with_options(command, directory.write("problem.toml", toml), options);
  return find_claim_entry(result.json(), name, 1).at("verdict");
}

TEST_CASE("no verdict on monotonicity rests on the rounding of an irrational endpoint") {
  // sqrt(2) = 1.41421356237309504880...
  for (const char* noise :
       {"distribution = 'uniform'\neta = '1/sqrt(2)'", "quantile = 'u * sqrt(2)'\neta = 1"}) {
    for (const int dimension : {1, 2, 30}) {
      const auto judge = [&](const char* threshold) {
        return judge_at_threshold("check", dimension, threshold, noise);
      };
      INFO(std::string(noise), ", d = ", dimension);
      CHECK(judge("1.41421356") == "violated");
      CHECK(judge("1.41421357") == "holds");
      for (const char* reached : {"sqrt(2)", "1.414213562373095", "1.41421356237309504"})
        CHECK_MESSAGE(judge(reached) != "holds", std::string(reached));
      for (const char* missed : {"1.41421356237309505", "1.4142135623730951"})
        CHECK_MESSAGE(judge(missed) != "violated", std::string(missed));
    }
    CHECK(judge_at_threshold("check", 1, "sqrt(2)", noise) == "violated");
    CHECK(judge_at_threshold("ties", 1, "1.414213562373095", noise) != "holds");
    CHECK(judge_at_threshold("ties", 1, "1.41421356237309505", noise) != "violated");
  }
}

TEST_CASE("a loss that rounds to beyond a rational endpoint does not prove monotonicity") {
  // The threshold is 2, and its double is 2.0000000000000004.
  CHECK(judge_at_threshold("check", 1, "sqrt(2) * sqrt(2)",
                           "distribution = 'uniform'\neta = 0.5") != "holds");
}

}  // namespace
}  // namespace ftpl::testing
