#include "model/listed_payoffs.h"

#include <cmath>
#include <utility>
#include <vector>

#include "base/error.h"
#include "model/domain/exact_coordinates.h"
#include "model/domain/shapes.h"
#include "model/losses/tabulated_losses.h"
#include "numeric/simd/array_loops.h"
#include "numeric/simd/element.h"

namespace ftpl {
namespace {

RoundingBound bound_formula_payoffs(const RobustFormula& formula, const PlayerDomains& domains) {
  const std::size_t x_dimension = domains[0]->dimension();
  return bound_by_bisection(
      {0, domains[0]->size()}, {0, domains[1]->size()}, [&](IndexRange xs, IndexRange ys) {
        return formula.bound_result([&](std::size_t variable) {
          const bool is_x = variable < x_dimension;
          return bound_coordinates(*domains[is_x ? 0 : 1], is_x ? variable : variable - x_dimension,
                                   is_x ? xs : ys);
        });
      });
}

}  // namespace

void set_formula_payoff(const ConfigNode& source, const Formula& payoff,
                        const PlayerDomains& domains, Game& game) {
  std::vector<ExactVariable> meanings = describe_coordinates(*domains[0]);
  meanings.append_range(describe_coordinates(*domains[1]));
  const auto formula = std::make_shared<const RobustFormula>(payoff, std::move(meanings));
  game.exact_payoff = [formula, domains](std::size_t x_point, std::size_t y_point) {
    std::vector<double> arguments = get_point_coordinates(*domains[0], x_point);
    arguments.append_range(get_point_coordinates(*domains[1], y_point));
    return formula->evaluate_exactly(arguments);
  };
  game.bound_payoffs = [formula, domains] { return bound_formula_payoffs(*formula, domains); };
  game.has_undecided_payoff = [formula] { return formula->has_undecided_branch(); };
  game.payoff = [formula, domains, source_location = source.source_location()](
                    std::size_t player, std::size_t opponent_point, std::span<double> values) {
    std::vector<Argument> arguments;
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t k = 0; k < domains[side]->dimension(); ++k) {
        const Argument all = domains[side]->coordinate(k);
        arguments.push_back(side == player ? all : all.subspan(opponent_point, 1));
      }
    }
    formula->evaluate(arguments, values);
    if (const std::size_t invalid_index = find_first_non_finite(values);
        invalid_index < values.size()) {
      throw_input_error("{}: the payoff is {} at x's {} and y's {}; expected a finite number",
                        source_location, std::abs(values[invalid_index]),
                        describe_point(*domains[0], player == 0 ? invalid_index : opponent_point),
                        describe_point(*domains[1], player == 0 ? opponent_point : invalid_index));
    }
  };
}

void read_table_payoff(const ConfigNode& source, PlayerDomains& domains, Game& game) {
  const auto describe_cell = [](std::size_t x, std::size_t y) {
    return fmt::format("x's point {}, y's point {}", x, y);
  };
  const TableHints hints{.columns = domains[1] ? domains[1]->size() : 0,
                         .describe_cell = describe_cell,
                         .min_row_count = domains[0] ? domains[0]->size() : 2,
                         .min_column_count = domains[1] ? 0U : 2U};
  const NumericTable table = source.table(hints, FileAccessMode::kCopied);
  game.tables.push_back(table.summary());
  source.with_source_location([&] { table.require_finite(); });
  const std::array sizes = {table.rows(), table.columns()};
  for (std::size_t side = 0; side < 2; ++side) {
    if (domains[side]) continue;
    domains[side] = source.with_source_location(
        [&] { return std::make_shared<Domain>(subsets(sizes[side], 1)); });
  }
  if (sizes != std::array{domains[0]->size(), domains[1]->size()}) {
    source.throw_error(fmt::format(
        "expected a row for each of x's {} points and a column for each of y's {}, found {} rows "
        "of {}",
        domains[0]->size(), domains[1]->size(), table.rows(), table.columns()));
  }
  game.exact_payoff = [table](std::size_t x_point, std::size_t y_point) {
    double entry = 0;
    table.copy(x_point * table.columns() + y_point, {&entry, 1});
    return to_exact(entry, get_notation(table));
  };
  game.bound_payoffs = [table] {
    return bound_entries(table, {0, table.rows() * table.columns()});
  };
  game.payoff = [by_opponent = std::array{table.transposed(), table}](
                    std::size_t player, std::size_t opponent_point, std::span<double> values) {
    by_opponent[player].copy(opponent_point * by_opponent[player].columns(), values);
  };
}

void set_matrix_payoff(const ConfigNode& source,
                       const std::shared_ptr<const BilinearPayoff>& matrix,
                       const PlayerDomains& domains, Game& game) {
  game.payoff = [matrix, domains, source_location = source.source_location()](
                    std::size_t player, std::size_t opponent_point, std::span<double> values) {
    const Domain& domain = *domains[player];
    std::vector<double> gradient(domain.dimension() + 1);
    matrix->compute_gradient(player, get_point_coordinates(*domains[1 - player], opponent_point),
                             gradient);
    gradient.pop_back();
    for (double& slope : gradient) slope = player == 0 ? slope : -slope;
    combine_rows(gradient, domain.coordinate(0).data(), domain.size(), values);
    if (find_first_non_finite(values) < values.size())
      throw_input_error("{}: a payoff exceeds 1.8e308, the largest double: scale the matrix down",
                        source_location);
  };
  game.exact_payoff = [matrix, domains](std::size_t x_point, std::size_t y_point) {
    std::vector<ExactReal> y(domains[1]->dimension());
    for (std::size_t k = 0; k < y.size(); ++k)
      y[k] = get_exact_coordinate(*domains[1], static_cast<PointIndex>(y_point), k);
    const std::vector<ExactReal> gradient = matrix->compute_exact_gradient(0, y, 1);
    ExactReal payoff;
    for (std::size_t k = 0; k < domains[0]->dimension(); ++k)
      payoff = payoff +
               gradient[k] * get_exact_coordinate(*domains[0], static_cast<PointIndex>(x_point), k);
    return payoff;
  };
  game.bound_payoffs = [matrix, domains] {
    const auto bound_inner_product = [&](const RoundingBound& weights, std::size_t side) {
      const Domain& domain = *domains[side];
      return bound_rounded_sums(bound_products(weights, get_coordinate_bounds(domain).back()),
                                static_cast<double>(domain.dimension()));
    };
    const RoundingBound& entries = matrix->get_coefficient_bound();
    return merge_bounds(bound_inner_product(bound_inner_product(entries, 0), 1),
                        bound_inner_product(bound_inner_product(entries, 1), 0));
  };
}

}  // namespace ftpl
