// Exact sums and constants against brute force in rationals.
#include <random>
#include <set>

#include "bad_input.h"
#include "formula/exact_real.h"
#include "model/constants/constants.h"
#include "model/domain/lattice.h"
#include "model/domain/nearest_double.h"
#include "model/domain/shapes.h"
#include "model/losses/round.h"
#include "numeric/rational.h"
#include "runtime/parallel.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

using RandomEngine = std::mt19937_64;

double draw_signed_fraction(RandomEngine& engine) {
  return std::uniform_real_distribution(-1.0, 1.0)(engine);
}
double draw_small_integer(RandomEngine& engine, int count) {
  return static_cast<double>(engine() % count);
}

void check_exact_sums(RandomEngine& engine, std::size_t points, std::size_t rounds, int exponents) {
  Matrix table{rounds, points, {}};
  for (std::size_t i = 0; i < rounds * points; ++i) {
    // Every third round cancels an earlier one.
    table.values.push_back(
        i / points % 3 == 2 ? -table.values[i - 2 * points]
                            : std::ldexp(draw_signed_fraction(engine),
                                         static_cast<int>(engine() % exponents) - exponents / 2));
  }
  ExactSums batched(points);
  batched.add(*make_table_losses(table), 1, rounds);
  ExactSums incremental(points);
  incremental.add(table.row(0));
  incremental.add(*make_table_losses(table), 2, rounds);
  CHECK(std::ranges::equal(batched.rounded(), incremental.rounded()));
  for (std::size_t p = points - 1; p < points; p -= 1 + points / 5) {
    Rational sum;
    for (std::size_t t = 0; t < rounds; ++t) sum += Rational(table.row(t)[p]);
    CHECK(sum_exactly(batched.terms(p)) == sum);
    const Interval enclosure = enclose(sum);
    const double rounded = batched.rounded()[p];
    CHECK(enclosure.contains(rounded));
    CHECK(2 * abs(Rational(rounded) - sum) <= Rational(enclosure.width()));
  }
}

TEST_CASE("sums are exact and correctly rounded for every shape of table") {
  RandomEngine engine(1);
  for_each_simd_target([&] {
    for (const int exponents : {1, 120, 2000}) check_exact_sums(engine, 1100, 10, exponents);
  });
  check_exact_sums(engine, 3, 45'000, 100);
  check_exact_sums(engine, 1030, 200, 100);

  ExactSums halfway(1);
  for (const double term : {1.0, 0x1p-53, 0x1p-200}) halfway.add(std::vector{term});
  CHECK(halfway.rounded()[0] == 1 + 0x1p-52);
  ExactSums huge(2);
  huge.add(std::vector{0.0, 1e308});
  check_input_error([&] { huge.add(std::vector{0.0, 1e308}); }, "at point 1 exceeds");
}

TEST_CASE("RoundCursor skips rounds and shares sums between consecutive ones") {
  const auto domain = std::make_shared<Domain>(Matrix{2, 1, {0, 1}});
  RoundCursor cursor(domain, make_table_losses({5, 2, {0, 1e17, 0, 1, 0, -1e17, 0, 2, 0, 4}}));
  const Round fourth = cursor.advance_to(4);
  CHECK(fourth.before->rounded()[1] == 1);
  CHECK(fourth.loss == std::vector{0.0, 2.0});
  const Round fifth = cursor.advance_to(5);
  CHECK(fifth.before == fourth.after);
  CHECK(fifth.after->rounded()[1] == 7);
  check_input_error([&] { cursor.advance_to(6); }, "no round 6");
}

// Squared in kL2.
Rational compute_rational_distance(const std::vector<Rational>& a, const std::vector<Rational>& b,
                                   Norm norm) {
  Rational total;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const Rational gap = abs(a[k] - b[k]);
    total =
        norm == Norm::kLinf ? std::max(total, gap) : total + (norm == Norm::kL2 ? gap * gap : gap);
  }
  return total;
}

void check_constant(Interval actual, const Rational& expected, Norm norm, bool expect_tightest) {
  if (expect_tightest && norm != Norm::kL2) {
    CHECK(actual == enclose(expected));
    return;
  }
  const auto raised = [&](double x) { return Rational(x) * Rational(norm == Norm::kL2 ? x : 1); };
  CHECK(raised(actual.lower) <= expected);
  CHECK((std::isinf(actual.upper) || raised(actual.upper) >= expected));
  CHECK((actual.width() <= 1e-13 * actual.lower + 1e-322 || actual.lower > 1.79e308));
}

void check_domain_constants(const Domain& domain, const std::vector<double>& loss, Norm norm) {
  std::vector<std::vector<Rational>> points(domain.size());
  for (std::size_t p = 0; p < points.size(); ++p) {
    for (std::size_t k = 0; k < domain.dimension(); ++k) points[p].emplace_back(domain.at(p, k));
  }
  const auto get_loss_difference = [&](std::size_t p, std::size_t q) {
    return compute_rational_distance({Rational(loss[p])}, {Rational(loss[q])}, norm);
  };
  Rational longest;
  Rational steepest;
  for (std::size_t p = 0; p < points.size(); ++p) {
    for (std::size_t q = 0; q < p; ++q) {
      const Rational distance = compute_rational_distance(points[p], points[q], norm);
      longest = std::max(longest, distance);
      steepest = std::max(steepest, get_loss_difference(p, q) / distance);
    }
  }
  check_constant(diameter(domain, norm), longest, norm, norm == Norm::kLinf);
  const LipschitzResult actual = lipschitz(domain, loss, norm);
  check_constant(actual.constant, steepest, norm, norm == Norm::kL1);
  if (norm != Norm::kL1) return;
  CHECK(get_loss_difference(actual.from, actual.to) ==
        steepest * compute_rational_distance(points[actual.from], points[actual.to], norm));
  const ThreadLimit thread_limit(3);
  for_each_simd_target([&] {
    const LipschitzResult repeated = lipschitz(domain, loss, norm);
    CHECK((repeated.from == actual.from && repeated.to == actual.to));
  });
}

Domain make_shuffled_domain(RandomEngine& engine, std::vector<std::vector<double>> points) {
  std::shuffle(points.begin(), points.end(), engine);
  Matrix rows{points.size(), points[0].size(), {}};
  for (const auto& point : points) rows.values.append_range(point);
  return Domain(rows);
}

Domain make_random_domain(RandomEngine& engine, std::size_t points, std::size_t dimension) {
  Matrix rows{points, dimension, std::vector<double>(points * dimension)};
  for (double& x : rows.values) x = draw_signed_fraction(engine);
  return Domain(rows);
}

Domain make_test_domain(RandomEngine& engine, int kind, std::size_t size) {
  if (kind == 0) return make_uniform_grid({{0, 0.3, 4}, {5, 5, 1}, {-1, 1, 2 + size / 8}});
  if (kind == 1) return subsets(7, 1 + engine() % 7);
  const std::size_t dimension = kind == 2 ? 2 : 1 + engine() % 3;
  const double scale = std::array{1.0, 0.1, 1e-310, 1e140}[engine() % 4];
  std::set<std::vector<double>> points;
  for (std::size_t i = 0; i < size; ++i) {
    std::vector<double> point(dimension, draw_signed_fraction(engine));
    for (double& x : point) {
      if (kind == 2) x = draw_small_integer(engine, 14);
      if (kind == 3) x = draw_signed_fraction(engine);
      if (kind == 4)
        x = std::ldexp(draw_signed_fraction(engine), -static_cast<int>(engine() % 900));
      x *= scale;  // kind 5 stays on the diagonal
    }
    points.insert(point);
  }
  return make_shuffled_domain(engine, {points.begin(), points.end()});
}

std::vector<double> make_test_loss(RandomEngine& engine, int kind, const Domain& domain) {
  std::vector<double> loss(domain.size());
  for (std::size_t p = 0; p < loss.size(); ++p) {
    const double first = domain.at(p, 0);
    const double last = domain.at(p, domain.dimension() - 1);
    loss[p] = std::array{draw_signed_fraction(engine),
                         first,
                         first + last,
                         draw_small_integer(engine, 2),
                         draw_signed_fraction(engine) * 1.7e308,
                         draw_signed_fraction(engine) * 1e-315,
                         0.3}[kind];
  }
  if (engine() % 2 == 0) {
    double& perturbed = loss[engine() % loss.size()];
    perturbed = std::nextafter(perturbed, HUGE_VAL);
  }
  return loss;
}

TEST_CASE(
    "G and the diameters equal brute force, on random, tied and one-ulp perturbed losses at any "
    "scale") {
  RandomEngine engine(2);
  for (int trial = 0; trial < 6 * 7 * 3; ++trial) {
    CAPTURE(trial);
    const Norm norm = std::array{Norm::kL1, Norm::kL2, Norm::kLinf}[trial / 42];
    const bool several_tiles =
        norm == Norm::kL1 ? trial % 7 <= 2 && trial % 6 != 4 : trial % 11 == 0;
    const Domain domain =
        make_test_domain(engine, trial % 6, several_tiles ? 140 : 1 + engine() % 25);
    check_domain_constants(domain, make_test_loss(engine, trial % 7, domain), norm);
  }
}

TEST_CASE("G on an uneven grid with holes equals brute force, in any order of the points") {
  RandomEngine engine(4);
  for (int trial = 0; trial < 21; ++trial) {
    CAPTURE(trial);
    // Two blocks that no step along an axis joins, a few holes, or none.
    const int shape = trial / 7;
    std::vector<std::vector<double>> points;
    for (int i = 0; i < 9; ++i) {
      for (int j = 0; j < 8; ++j) {
        const bool hole = shape == 0 ? (i < 4) != (j < 4) : shape == 1 && engine() % 9 == 0;
        if (!hole) points.push_back({0.1 * i * i, 7, 0.3 * j});
      }
    }
    const Domain domain = make_shuffled_domain(engine, points);
    REQUIRE(Lattice::detect(domain));
    check_domain_constants(domain, make_test_loss(engine, trial % 7, domain), Norm::kL1);
    if (trial % 7 != 0) continue;
    std::vector<double> step;
    for (const double x : domain.coordinate(0)) step.push_back(x < 1 ? 0 : 1);
    check_domain_constants(domain, step, Norm::kL1);
  }
}

TEST_CASE(
    "G equals brute force in high dimension, and finds one steep pair among 20000 random points") {
  RandomEngine engine(5);
  const Domain wide = make_random_domain(engine, 20, 60);
  for (const Norm norm : {Norm::kL1, Norm::kL2})
    check_domain_constants(wide, make_test_loss(engine, 0, wide), norm);

  // Where one point's loss is 1 and the others' 0, G is 1 over the distance to its nearest
  // neighbour.
  const Domain cloud = make_random_domain(engine, 20'000, 2);
  for (const std::size_t spike : {0, 7777, 19'999}) {
    std::vector<double> loss(cloud.size());
    loss[spike] = 1;
    double nearest = HUGE_VAL;
    for (std::size_t p = 0; p < cloud.size(); ++p) {
      if (p == spike) continue;
      nearest = std::min(nearest, std::abs(cloud.at(p, 0) - cloud.at(spike, 0)) +
                                      std::abs(cloud.at(p, 1) - cloud.at(spike, 1)));
    }
    CHECK(std::abs(lipschitz(cloud, loss, Norm::kL1).constant.lower * nearest - 1) < 1e-14);
  }
}

TEST_CASE("G_max and B_max are the maxima over all rounds, including near ties") {
  RandomEngine engine(6);
  const ThreadLimit thread_limit(3);
  for (int trial = 0; trial < 4 * 7; ++trial) {
    CAPTURE(trial);
    const Domain domain = make_test_domain(engine, trial % 4, 150);
    Matrix table{20, domain.size(), {}};
    Interval steepest;
    double largest = 0;
    for (std::size_t t = 0; t < table.rows; ++t) {
      const std::vector<double> loss = make_test_loss(engine, trial / 4, domain);
      table.values.append_range(loss);
      const Interval slope = lipschitz(domain, loss, Norm::kL1).constant;
      steepest = {std::max(steepest.lower, slope.lower), std::max(steepest.upper, slope.upper)};
      for (const double value : loss) largest = std::max(largest, std::abs(value));
    }
    CHECK(compute_max_lipschitz(domain, *make_table_losses(table)) == steepest);
    CHECK(compute_max_magnitude(domain, *make_table_losses(table)) == largest);
  }
}

TEST_CASE("each value of an axis is the double nearest to its exact value") {
  RandomEngine engine(7);
  for (int trial = 0; trial < 40; ++trial) {
    // Ends of 15 digits are their doubles' shortest decimals.
    const auto first = static_cast<long>(draw_signed_fraction(engine) * 1e15);
    const long last = trial % 2 == 0 ? std::abs(first) + 1 : first + 1000;
    const int digits = static_cast<int>(engine() % 300);
    const auto end = [&](long mantissa) {
      return to_exact(std::stod(fmt::format("{}e-{}", mantissa, digits)), Notation::kDecimal);
    };
    const Rational unit = 1 / Rational("1" + std::string(digits, '0'));
    const std::vector<double> axis = make_uniform_axis(end(first), end(last), 2 + engine() % 60);
    for (std::size_t i = 0; i < axis.size(); ++i) {
      const Rational exact_value = unit * (first + Rational(last - first) * i / (axis.size() - 1));
      const Interval enclosure = enclose(exact_value);
      CHECK(enclosure.contains(axis[i]));
      CHECK(2 * abs(Rational(axis[i]) - exact_value) <=
            Rational(enclosure.upper) - Rational(enclosure.lower));
    }
  }
}

TEST_CASE("Domain rejects a duplicate among 5001 points") {
  RandomEngine engine(8);
  Matrix rows{5001, 2, std::vector<double>(10'002)};
  for (double& x : rows.values) x = draw_signed_fraction(engine);
  CHECK(Domain(rows).size() == 5001);
  std::ranges::copy(rows.row(1234), rows.row(5000).begin());
  check_input_error([&] { return Domain(rows); }, "repeats point 1234");
}

TEST_CASE("G is exact across a grid hole and with millions of tied pairs") {
  const Domain apart(Matrix{4, 2, {0, 0, 0, 1, 1, 2, 1, 3}});
  CHECK(lipschitz(apart, std::vector{0.0, 0.0, 6.0, 6.0}, Norm::kL1).constant ==
        Interval::point(3));

  RandomEngine engine(3);
  const Domain diagonal = [&] {
    Matrix rows{3000, 2, {}};
    for (std::size_t i = 0; i < rows.rows; ++i)
      rows.values.insert(rows.values.end(), 2, std::pow(draw_signed_fraction(engine), 3));
    return Domain(rows);
  }();
  CHECK(lipschitz(diagonal, diagonal.coordinate(0), Norm::kL1).constant == Interval::point(0.5));
  check_constant(lipschitz(diagonal, diagonal.coordinate(0), Norm::kL2).constant, Rational(0.5),
                 Norm::kL2, false);
  CHECK(diameter(subsets(30, 3), Norm::kL1) == Interval::point(6));
  CHECK(diameter(subsets(9, 2), Norm::kL2) == Interval::point(2));
  CHECK(magnitude(std::vector{1.0, -3.0, 2.0}) == 3);
}

}  // namespace
}  // namespace ftpl
