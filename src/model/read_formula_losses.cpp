#include "model/read_formula_losses.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "base/limits.h"
#include "model/losses/formula_losses.h"
#include "model/losses/loss_formula.h"
#include "model/losses/tabulated_losses.h"
#include "model/section_readers.h"
#include "model/structure/formula/formula_structure.h"

namespace ftpl {
namespace {

class FormulaDefinition final : public LossDefinition {
 public:
  explicit FormulaDefinition(LossFormula loss)
      : loss_(std::make_shared<const LossFormula>(std::move(loss))) {}

  std::shared_ptr<const Losses> make_losses(std::shared_ptr<const Domain> domain) const override {
    return std::make_shared<FormulaLosses>(std::move(domain), loss_);
  }

  StructureResult make_structure(std::shared_ptr<const StructuredDomain> domain) const override {
    return make_formula_structure(loss_, std::move(domain));
  }

 private:
  std::shared_ptr<const LossFormula> loss_;
};

// "food exp" and "food.exp" are food_exp in a formula, and "2020" is _2020.
std::string to_variable_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0)
    name.insert(0, 1, '_');
  return name;
}

class FormulaLossReader {
 public:
  FormulaLossReader(const ConfigNode& section, std::size_t dimension)
      : section_(section), source_(section.require("formula")), dimension_(dimension) {
    symbols_.add_array("w", dimension);
    symbols_.add_variable("t");
    symbols_.add_variable("T");
    symbols_.add_array("prev", dimension);
    if (const ConfigNode* random = section.find("random")) {
      for (const ConfigNode& entry : random->entries()) add_random(entry);
    }
  }

  LossFormula read(const Overrides& overrides, std::vector<TableSummary>& tables) {
    std::optional<std::size_t> rows;
    Matrix data;
    Notation data_notation = Notation::kBinary;
    if (const ConfigNode* file = section_.find("data")) {
      const NumericTable table = file->table(
          {.choose_columns = [&](const auto& header) { return select_columns(*file, header); }});
      tables.push_back(table.summary());
      data = table.matrix();
      data_notation = get_notation(table);
      rows = data.rows;
    }
    LossFormula loss{get_formula(), dimension_, read_rounds(section_, overrides, rows),
                     source_.source_location()};
    section_.with_source_location([&] {
      require_memory(8.0 * static_cast<double>(loss.rounds * (random_.size() + data.columns)),
                     fmt::format("holding the variables of {} rounds", loss.rounds));
    });
    draw_random_variables(loss);
    for (std::size_t i = 0, column = 0; i < column_count_; ++i) {
      const bool is_used = loss.formula.uses(loss.get_first_array_variable());
      RoundSeries& series = loss.series.emplace_back();
      if (!is_used) continue;
      series = {std::vector<double>(loss.rounds), data_notation};
      for (std::size_t t = 0; t < loss.rounds; ++t) series.values[t] = data.row(t)[column];
      ++column;
    }
    return loss;
  }

 private:
  void add_random(const ConfigNode& entry) {
    if (entry.name() != to_variable_name(entry.name()) || entry.name() == "pi" ||
        symbols_.find_variable(entry.name())) {
      entry.throw_error(
          "expected a name of letters, digits and _ that is not pi, t, T or a coordinate's");
    }
    const std::string& distribution = entry.text();
    random_.push_back(
        entry.with_source_location([&] { return RandomVariable(entry.name(), distribution); }));
    symbols_.add_variable(entry.name());
    symbols_.add_open_array(entry.name(), dimension_);
  }

  void draw_random_variables(LossFormula& loss) const {
    const ConfigNode* seed_setting = section_.find("seed");
    const std::uint64_t seed =
        seed_setting == nullptr
            ? 0
            : seed_setting->get_integer(0, std::numeric_limits<std::int64_t>::max());
    for (const RandomVariable& variable : random_) {
      const bool is_used = loss.formula.uses(loss.get_first_array_variable());
      loss.series.push_back({std::vector<double>(is_used ? loss.rounds : 0)});
      variable.draw(seed, loss.series.back().values);
      const VariableArray& array = *loss.formula.get_symbols().find_array(variable.name());
      if (!array.is_open)
        loss.random_arrays.push_back({{variable, seed}, {array.first, array.size}});
    }
  }

  // The first call parses the formula, so the columns must have been declared.
  const Formula& get_formula() {
    if (!formula_) {
      if (!symbols_.find_variable("d")) symbols_.add_constant("d", dimension_);
      formula_ = read_formula(source_, symbols_);
    }
    return *formula_;
  }

  // Declares one variable per column and returns the indices of the columns that the formula uses.
  std::vector<std::size_t> select_columns(const ConfigNode& file,
                                          const std::vector<std::string>& header) {
    const std::size_t first_column = symbols_.get_variable_count();
    column_count_ = header.size();
    for (const std::string& name : header) symbols_.add_variable(to_variable_name(name));
    const Formula& formula = get_formula();
    std::vector<std::size_t> selected_columns;
    for (std::size_t column = 0; column < header.size(); ++column) {
      const std::string name = to_variable_name(header[column]);
      const std::size_t variable = symbols_.find_variable(name).value_or(first_column + column);
      if (!formula.uses(variable)) continue;
      if (variable != first_column + column) {
        file.throw_error(fmt::format(
            "the formula's {} names both a column and another variable: rename the column", name));
      }
      selected_columns.push_back(column);
    }
    return selected_columns;
  }

  const ConfigNode& section_;
  const ConfigNode& source_;
  std::size_t dimension_;
  FormulaSymbols symbols_;
  std::vector<RandomVariable> random_;
  std::size_t column_count_ = 0;
  std::optional<Formula> formula_;
};

}  // namespace

std::shared_ptr<const LossDefinition> read_formula_losses(const ConfigNode& section,
                                                          std::size_t dimension,
                                                          const Overrides& overrides,
                                                          std::vector<TableSummary>& tables) {
  return std::make_shared<FormulaDefinition>(
      FormulaLossReader(section, dimension).read(overrides, tables));
}

}  // namespace ftpl
