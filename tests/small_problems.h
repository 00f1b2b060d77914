// Small random problems with many ties, near ties and catastrophic cancellation, and a rational
// reference oracle for them.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "numeric/rational.h"
#include "oracle/round_oracles.h"

namespace ftpl::testing {

using Rows = std::vector<std::vector<double>>;

// points[p][k] is coordinate k of point p, and losses[t][p] its loss in round t + 1. The last round
// is the one under test.
struct SmallProblem {
  Rows points;
  Rows losses;
  Problem problem;
  RoundOracles oracles;

  SmallProblem(Rows point_rows, Rows loss_rows, const std::string& law = "exponential")
      : points(std::move(point_rows)), losses(std::move(loss_rows)) {
    const auto to_matrix = [](const Rows& rows) {
      Matrix result{rows.size(), rows[0].size(), {}};
      for (const auto& row : rows) result.values.append_range(row);
      return result;
    };
    problem.domain = std::make_shared<Domain>(to_matrix(points));
    problem.losses = make_table_losses(to_matrix(losses));
    problem.noise.law = find_continuous_distribution(law);
    oracles = make_oracles(problem,
                           RoundCursor(problem.domain, problem.losses).advance_to(losses.size()));
  }

  // L_t at the point for `round` 0, and L_{t+1} for `round` 1.
  Rational get_cumulative_loss(std::size_t round, std::size_t point) const {
    Rational sum;
    for (std::size_t t = 0; t + 1 < losses.size() + round; ++t) sum += Rational(losses[t][point]);
    return sum;
  }

  std::vector<PointIndex> minimizers(std::size_t round, const std::vector<Rational>& sigma) const {
    std::vector<PointIndex> best;
    Rational min_value;
    for (PointIndex p = 0; p < points.size(); ++p) {
      Rational value = get_cumulative_loss(round, p);
      for (std::size_t k = 0; k < sigma.size(); ++k) value -= sigma[k] * Rational(points[p][k]);
      if (best.empty() || value < min_value) {
        best.clear();
        min_value = value;
      }
      if (value == min_value) best.push_back(p);
    }
    return best;
  }
};

// seed % 6 selects the family: generic numbers, small integers, integers perturbed by one ulp,
// linear losses, tiny losses in the last round, or cancelling sums.
inline SmallProblem make_degenerate_problem(unsigned seed, std::size_t d,
                                            std::size_t max_point_count,
                                            const std::string& law = "exponential") {
  std::mt19937_64 random(seed);
  const unsigned family = seed % 6;
  const auto draw_number = [&](bool is_integer) {
    const double value = static_cast<double>(random() >> 11) * 0x1p-51 - 2;
    if (!is_integer) return value;
    return std::round(value) * (family == 2 && random() % 2 == 0 ? 1 + 0x1p-52 : 1);
  };
  std::set<std::vector<double>> distinct;
  for (std::size_t i = 0, size = 2 + random() % (max_point_count - 1); i < size; ++i) {
    std::vector<double> point(d);
    for (double& value : point) value = draw_number(family % 4 != 0);
    distinct.insert(point);
  }
  Rows points(distinct.begin(), distinct.end());
  std::rotate(points.begin(),
              points.begin() + static_cast<std::ptrdiff_t>(random() % points.size()), points.end());
  Rows losses(1 + random() % 3 + (family == 5 ? 3 : 0));
  for (std::vector<double>& row : losses) {
    std::vector<double> gradient(d);
    for (double& value : gradient) value = draw_number(seed % 4 == 1) / 2;
    for (const auto& point : points) {
      row.push_back(family == 3
                        ? std::inner_product(point.begin(), point.end(), gradient.begin(), 0.0)
                        : draw_number(family % 4 != 0));
    }
  }
  for (std::size_t p = 0; p < points.size(); ++p) {
    if (family == 4) losses.back()[p] *= std::pow(1e-6, seed / 6 % 5);
    if (family == 5) losses[2][p] = -(losses[0][p] *= 1e40);
  }
  return {points, losses, law};
}

}  // namespace ftpl::testing
