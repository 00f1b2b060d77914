// Reads grids, lists of points and simplices.
#include <cmath>

#include "base/limits.h"
#include "formula/exact.h"
#include "model/domain/shapes.h"
#include "model/domain_readers.h"
#include "model/losses/tabulated_losses.h"
#include "model/section_readers.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxResolution = 1'000'000;

std::size_t read_grid_dimension(const ConfigNode& section, std::optional<std::size_t> requested) {
  if (requested) {
    if (*requested < 1 || *requested > kMaxDimension) {
      section.throw_error(
          fmt::format("expected a dimension from 1 to {}, found {}", kMaxDimension, *requested));
    }
    return *requested;
  }
  if (const ConfigNode* dimension_setting = section.find("dimension"))
    return dimension_setting->get_integer(1, kMaxDimension);
  for (const char* key : {"lower", "upper", "size"}) {
    const ConfigNode* setting = section.find(key);
    if (setting != nullptr && setting->is_list() && !setting->list().empty())
      return read_grid_dimension(section, setting->list().size());
  }
  section.throw_error(
      "expected a grid (dimension, lower, upper and size), points, simplex, knapsack, assignment, "
      "ranking, paths or spanning_trees");
}

const ConfigNode& get_coordinate_setting(const ConfigNode& section, const char* key, std::size_t k,
                                         std::size_t dimension) {
  const ConfigNode& setting = section.require(key);
  if (setting.is_list() && setting.list().size() != dimension) {
    setting.throw_unexpected_value(
        fmt::format("one value, or one for each of the {} coordinates", dimension));
  }
  return setting.is_list() ? setting.list()[k] : setting;
}

std::shared_ptr<const ExactReal> read_grid_end(const ConfigNode& setting) {
  auto value = std::make_shared<ExactReal>(evaluate_exactly(read_formula(setting, {}), {}));
  if (!(std::abs(value->to_double()) <= kMaxCoordinate)) {
    setting.throw_unexpected_value(fmt::format("a number of magnitude at most {}", kMaxCoordinate));
  }
  return value;
}

// Axes share the endpoints that one setting gives them.
std::vector<Axis> read_grid_axes(const ConfigNode& section, const Overrides& overrides) {
  std::vector<Axis> axes(read_grid_dimension(section, overrides.dimension));
  std::shared_ptr<const ExactReal> lower;
  std::shared_ptr<const ExactReal> upper;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const auto get_setting = [&](const char* key) -> const ConfigNode& {
      return get_coordinate_setting(section, key, k, axes.size());
    };
    if (k == 0 || section.require("lower").is_list()) lower = read_grid_end(get_setting("lower"));
    if (k == 0 || section.require("upper").is_list()) upper = read_grid_end(get_setting("upper"));
    axes[k] = {
        lower->to_double(), upper->to_double(),
        overrides.grid_size ? *overrides.grid_size : get_setting("size").get_integer(1, kMaxPoints),
        lower, upper};
    if (axes[k].size > kMaxPoints) {
      section.throw_error(
          fmt::format("the size {} exceeds the limit of {}", axes[k].size, kMaxPoints));
    }
  }
  return axes;
}

}  // namespace

DomainDefinition read_grid(const DomainInput& input) {
  const auto axes =
      std::make_shared<const std::vector<Axis>>(read_grid_axes(input.section, input.overrides));
  DomainDefinition grid{axes->size(), [axes](double) { return count_grid_points(*axes); }};
  if (const ConfigNode* where = input.section.find("where")) {
    const Formula mask = read_formula(*where, make_coordinate_symbols(input.letter, axes->size()));
    grid.enumerate = [axes, mask] { return make_masked_grid(*axes, mask); };
    return grid;
  }
  grid.enumerate = [axes] { return make_uniform_grid(*axes); };
  grid.copy_count = 1;
  grid.make_structure = [axes, location = input.section.source_location()] {
    return with_error_context(location, [&] { return make_grid_domain(make_level_axes(*axes)); });
  };
  return grid;
}

DomainDefinition read_points(const DomainInput& input) {
  TableHints hints{.min_row_count = 2, .columns_are_coordinates = true, .rows_are_points = true};
  if (const ConfigNode* dimension = input.section.find("dimension"))
    hints.columns = dimension->get_integer(1, kMaxDimension);
  hints.describe_cell = [](std::size_t row, std::size_t column) {
    return fmt::format("point {}, coordinate {}", row, column + 1);
  };
  const NumericTable table = input.setting.table(hints);
  input.tables.push_back(table.summary());
  const auto count = static_cast<double>(table.rows());
  return {table.columns(), [count](double) { return count; },
          [table, count] {
            check_memory_for_domain(count, table.columns(), 2);
            Domain domain(table.matrix());
            domain.set_exact_coordinates(make_exact_coordinates(get_notation(table)));
            return domain;
          }};
}

DomainDefinition read_simplex(const DomainInput& input) {
  const std::size_t dimension = input.setting.get_integer(1, kMaxDimension);
  if (const ConfigNode* setting = input.section.find("resolution")) {
    input.section.check_absent_keys({"choose"}, *setting);
    const std::size_t resolution = setting->get_integer(1, kMaxResolution);
    return define_structured_domain(setting->with_source_location(
        [&] { return make_composition_domain(dimension, resolution); }));
  }
  const ConfigNode* choose = input.section.find("choose");
  const std::size_t ones = choose != nullptr ? choose->get_integer(1, dimension) : 1;
  return {dimension, [=](double) { return count_subsets(dimension, ones); },
          [=] { return subsets(dimension, ones); },
          [=] { return make_subset_domain(dimension, ones); }};
}

}  // namespace ftpl
