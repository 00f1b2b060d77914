// Uses the installed package. W = {0, 1} with l_1(w) = w has the stability 1 - exp(-eta).
#include <ftpl/ftpl.h>

#include <cmath>
#include <iostream>

#include "support/error.h"

namespace {

// l_1(w) = w, on the points 0 and 1.
class IdentityLosses final : public ftpl::Losses {
 public:
  std::size_t rounds() const override { return 1; }
  void evaluate(std::size_t /*round*/, std::size_t first, std::span<double> values) const override {
    for (double& value : values) value = static_cast<double>(first++);
  }
};

void check_built_problem(double expected) {
  ftpl::Problem problem;
  problem.domain = std::make_shared<ftpl::Domain>(ftpl::Matrix{2, 1, {0, 1}});
  problem.losses = std::make_shared<IdentityLosses>();
  problem.noise.eta = ftpl::Formula("1 / 2", {"t", "T", "d"});
  problem.oracle.tie_callable = [](std::span<const ftpl::PointIndex> tied,
                                   const ftpl::TieContext&) { return tied.back(); };
  double last_fraction = 0;
  ftpl::Request request{
      problem, {}, {.progress = [&](double fraction) { last_fraction = fraction; }}};
  request.arguments.add("confidence", "0.999999");
  const ftpl::Command& command = ftpl::find_command("stability");
  const ftpl::Json entry = ftpl::run_command(command, request).json()["stability"][0];
  require(entry["lower"] <= expected + 1e-12 && expected - 1e-12 <= entry["upper"],
          "the built problem's stability");
  require(last_fraction == 1, "complete progress");

  request.arguments.add("rel-error", "-1");
  std::string option;
  try {
    ftpl::run_command(command, request);
  } catch (const ftpl::InputError& error) {
    option = error.option();
  }
  require(option == "rel-error", "the option at fault");
}

}  // namespace

int main() {
  const ftpl::Problem problem = ftpl::parse_problem(R"(
    domain.points = [0, 1]
    losses.table = [[0, 1]]
    noise.eta = 0.5
  )");
  const double expected = 1 - std::exp(-0.5);
  const ftpl::Result listed = ftpl::check(problem);
  std::cout << listed.table_text();
  const double exact = listed.json()["stability"][0]["estimate"];
  require(std::abs(exact - expected) < 1e-9, "the exact oracle's stability");

  check_built_problem(expected);

  ftpl::UserOracle oracle;
  oracle.box = {{0, 1}};
  oracle.solve = [](std::size_t round, ftpl::Matrix sigmas) {
    for (double& value : sigmas.values) value = value > static_cast<double>(round - 1) ? 1 : 0;
    return sigmas;
  };
  ftpl::SweepOptions options;
  options.etas = {0.5};
  options.confidence = 1 - 1e-6;  // so a false alarm has probability 1e-6
  const ftpl::Json own = ftpl::stability({oracle, {}}, options).json()["stability"][0];
  require(own["lower"] <= expected && expected <= own["upper"], "the user's oracle's stability");

  oracle.thread_safe = true;
  const ftpl::ThreadLimit threads(3);
  require(ftpl::stability({oracle, {}}, options).json()["stability"][0] == own, "equal on threads");
}
