#include "results/latex/latex_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "base/error.h"
#include "ftpl/latex.h"
#include "results/latex/number_cells.h"
#include "results/plots/plot.h"
#include "results/tables/claim_titles.h"
#include "results/tables/record_table.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

constexpr std::size_t kMaxLatexRows = 2000;
constexpr std::size_t kMaxLatexCellLength = 400;

// A key in capitals stands for the record's own estimate, and is its header in lower case. The key
// `bounds` gives a column for each member.
struct LatexTableSpec {
  std::string_view name;
  const char* keys;
  const char* compared = nullptr;  // the key of an interval that the row compares with `bound`
  const char* bound = nullptr;     // a key, or null for the number 1
};

constexpr auto kLatexTableSpecs = std::to_array<LatexTableSpec>({
    {"stability", "d size round eta STABILITY method draws"},
    {"stability-coordinates", "d size round eta coordinate STABILITY"},
    {"distribution", "d size round eta total_variation max_log_ratio"},
    {"distribution-mean", "d size round eta coordinate MEAN"},
    {"distribution-leaders", "d size round eta rank point probability next_probability"},
    {"monotonicity", "d size round eta coordinate delta shift least_shift violation", "least_shift",
     "shift"},
    {"claims", "name d size round eta coordinate rule left right verdict", "left", "right"},
    {"scaling", "d size round eta_formula quantity variable exponent power_law"},
    {"misses", "d size round eta play probability distance least_alpha"},
    {"solver", "d size round eta STABILITY repeatable matching_rules"},
    {"ties", "size round eta rule STABILITY tie_probability"},
    {"constructed", "size round eta shift delta tried violations surviving_rules"},
    {"regret", "learner d size rounds eta REGRET bounds", "REGRET", "bounds"},
    {"regret-curve", "learner d size horizon eta rounds REGRET bounds", "REGRET", "bounds"},
    {"online-to-batch", "d size round eta excess_risk average_regret"},
    {"game-curve", "learner rounds gap mean_gap bound", "mean_gap", "bound"},
    {"game-x", "index probability"},
    {"game-y", "index probability"},
    {"hunt", "claim d ratio verdict", "ratio"},
    {"oracle", "round row index point minimizer_count"},
    {"catalogue", "name statement source"},
});

bool is_own_estimate_key(std::string_view key) { return key.front() >= 'A' && key.front() <= 'Z'; }

const Json& get_record_field(const Json& record, std::string_view key) {
  static const Json missing;
  const Json* field = is_own_estimate_key(key) ? &record : &missing;
  return record.contains(key) ? record.at(key) : *field;
}

TabularCell make_header_cell(const Json& result, std::string_view table, std::string key) {
  static const std::map<std::string, const char*> symbols = {{"d", "d"},
                                                             {"round", "t"},
                                                             {"horizon", "T"},
                                                             {"eta", R"(\eta)"},
                                                             {"eta_formula", R"(\eta)"},
                                                             {"coordinate", "k"},
                                                             {"delta", R"(\delta)"}};
  static const std::map<std::string, const char*> words = {
      {"name", "claim"},         {"left", "left side"},        {"right", "right side"},
      {"violation", "P(fails)"}, {"mean_gap", "expected gap"}, {"minimizer_count", "minimizers"},
      {"play", "compared round"}};
  if (symbols.contains(key)) return {.latex = {fmt::format("${}$", symbols.at(key)), 0.8, 0.8}};
  const bool names_measure = (table == "claims" ? key == "name" : key == "STABILITY") &&
                             table != "stability-coordinates" &&
                             result.value("measure", "l1") != "l1";
  if (words.contains(key)) {
    key = words.at(key);
  } else {
    for (char& c : key)
      c = c == '_' ? ' ' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return {names_measure ? fmt::format("{} ({})", key, result.value("measure", "")) : key};
}

// For any value but an interval.
TabularCell make_value_cell(const Json& value, std::string_view key) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return {value == true ? "yes" : "no"};
  if (value.is_number_integer()) return make_math_cell(value.dump());
  if (key == "point") return {format_json_vector(value)};
  if (value.is_array()) {
    const auto names = value.get<std::vector<std::string>>();
    return {names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))};
  }
  const bool is_infinite = (value == "inf" || value == "-inf") && key != "rule";
  if (value.is_string() && !is_infinite) return {value.get<std::string>()};
  // The least tolerance that explains a solver's answers must not be understated.
  if (key == "least_alpha") return make_math_cell(format_rounded_up(number(value), 4));
  return make_math_cell(make_number_cell(number(value)).text);
}

// The rows to print: all, or the kMaxLatexRows with the worst verdicts, in their original order.
std::vector<std::size_t> select_latex_rows(const RecordTable& table) {
  std::vector<std::size_t> rows(table.size());
  std::ranges::iota(rows, 0);
  if (rows.size() <= kMaxLatexRows) return rows;
  if (table.get_entry(0).contains("verdict")) {
    std::ranges::stable_sort(
        rows, {}, [&](std::size_t row) { return get_verdict_rank(table.get_entry(row)); });
  }
  rows.resize(kMaxLatexRows);
  std::ranges::sort(rows);
  return rows;
}

// Collects the cells of a table. A column is created by its first cell.
class LatexTableBuilder {
 public:
  LatexTableBuilder(const Json& result, const LatexTableSpec& spec) : result_(result), spec_(spec) {
    std::istringstream words(spec.keys);
    for (std::string key; words >> key;) keys_.push_back(key);
  }

  // `entry` is the entry of the section that `record` belongs to.
  void add_row(const Json& record, const Json& entry) {
    const bool is_pointwise = spec_.name == "claims" && is_pointwise_claim(record);
    const std::vector<std::pair<std::string, Estimate>> bounds = read_bounds(record);
    const std::string compared = spec_.compared == nullptr ? "" : spec_.compared;
    int compared_digits = kBaseLatexDigits;
    if (!compared.empty() && !get_record_field(record, compared).is_null()) {
      const Estimate value = read_number_or_interval(get_record_field(record, compared));
      compared_digits = choose_digit_count(value, kBaseLatexDigits);
      const auto is_printed = [&](const auto& bound) {
        return is_order_printed(value, bound.second, compared_digits);
      };
      while (!is_pointwise && !std::ranges::all_of(bounds, is_printed)) ++compared_digits;
    }

    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const std::string& key = keys_[i];
      const Json& value = get_record_field(record, key);
      if (value.is_null()) continue;
      if (is_pointwise && key == "right") {
        set_cell({i, ""}, {.latex = {R"($\dagger$)", 0.5, 0.5}}, true);
        has_pointwise_claim_ = true;
      } else if (spec_.bound != nullptr && key == spec_.bound) {
        for (const auto& [name, bound] : bounds)
          set_cell({i, name}, make_bound_cell(bound, compared_digits), true);
      } else if (value.is_object()) {
        const Estimate estimate = read_number_or_interval(value);
        const int digits =
            key == compared ? compared_digits : choose_digit_count(estimate, kBaseLatexDigits);
        set_cell({i, ""}, make_math_cell(make_number_cell(estimate.estimate, digits).text), true);
        set_cell({i, kIntervalColumn}, make_interval_cell(estimate.interval(), digits), false);
      } else if (key == "verdict") {
        set_cell({i, ""}, {format_verdict(record)}, false);
      } else if ((key == "name" && spec_.name == "claims") || key == "claim") {
        const std::string part = format_field(record, "part").text;
        set_cell({i, ""},
                 {format_claim_title(entry, key.c_str()) + (part.empty() ? "" : ", " + part)},
                 false);
      } else {
        set_cell({i, ""}, make_value_cell(value, key), value.is_number());
      }
    }
    ++row_count_;
  }

  std::string format(std::vector<std::string> notes) {
    if (has_pointwise_claim_) {
      notes.emplace(notes.begin(),
                    R"($\dagger$ A claim about every $\sigma$. Its left side is the probability )"
                    R"(that it fails, and a single $\sigma$ can violate it.)");
    }
    std::vector<TabularColumn> columns;
    for (auto& [id, column] : columns_) {
      const auto& [index, name] = id;
      column.cells.resize(row_count_);
      column.header = make_header_cell(result_, spec_.name, keys_[index]);
      if (keys_[index] == "bounds") column.header = {format_bound_title(result_, name)};
      // A bracket has no estimate, so its interval takes the header.
      if (name == kIntervalColumn && keys_[index] != "least_shift") column.header = {"interval"};
      columns.push_back(std::move(column));
    }
    return format_tabular(std::move(columns), notes);
  }

 private:
  // An index into keys_, and a name that tells apart the columns of one key.
  using ColumnId = std::pair<std::size_t, std::string>;
  static constexpr const char* kIntervalColumn = "interval";

  static Estimate read_number_or_interval(const Json& value) {
    if (!value.is_object()) return {number(value), number(value), number(value)};
    return {number(value.value("estimate", Json())), number(value.at("lower")),
            number(value.at("upper"))};
  }

  // Each with the name of its column.
  std::vector<std::pair<std::string, Estimate>> read_bounds(const Json& record) const {
    if (spec_.bound == nullptr) return {{"", {1, 1, 1}}};
    const Json& field = get_record_field(record, spec_.bound);
    if (field.is_null()) return {};
    if (std::string_view(spec_.bound) != "bounds") return {{"", read_number_or_interval(field)}};
    std::vector<std::pair<std::string, Estimate>> bounds;
    for (const auto& [name, value] : field.items())
      bounds.emplace_back(name, read_number_or_interval(value));
    return bounds;
  }

  void set_cell(const ColumnId& id, TabularCell cell, bool is_right_aligned) {
    TabularColumn& column = columns_[id];
    cell.text = truncate_with_ellipsis(cell.text, kMaxLatexCellLength);
    column.cells.resize(row_count_);
    column.cells.push_back(std::move(cell));
    column.is_right_aligned |= is_right_aligned;
  }

  const Json& result_;
  const LatexTableSpec& spec_;
  std::vector<std::string> keys_;
  std::map<ColumnId, TabularColumn> columns_;
  std::size_t row_count_ = 0;
  bool has_pointwise_claim_ = false;
};

}  // namespace

std::string make_latex_table(const Json& result, std::string_view name) {
  const auto spec = std::ranges::find(kLatexTableSpecs, name, &LatexTableSpec::name);
  const RecordTable table(result, name);
  if (spec == kLatexTableSpecs.end() || table.size() == 0) return "";
  LatexTableBuilder builder(result, *spec);
  const std::vector<std::size_t> rows = select_latex_rows(table);
  for (const std::size_t row : rows) builder.add_row(table.make_record(row), table.get_entry(row));

  std::vector<std::string> notes;
  if (rows.size() < table.size()) {
    notes.push_back(fmt::format("These are {} of {} rows{}.", rows.size(), table.size(),
                                name == "claims" ? ", those with the worst verdicts" : ""));
  }
  if (result.contains("interrupted")) notes.emplace_back("The run was interrupted.");
  std::string text = fmt::format("% The table {} of ftpl. It needs the package booktabs.\n", name);
  if (result.contains("confidence")) {
    text += fmt::format("% Intervals are rounded outward, and hold together with probability {}.\n",
                        number(result.at("confidence")));
  }
  return text + builder.format(std::move(notes));
}

std::string to_latex(const Result& result, std::string_view section) {
  // Parsing the text makes every string valid UTF-8.
  const Json saved = Json::parse(result.json_text());
  const std::string name =
      normalize_table_name(section.empty() ? get_main_section(saved) : std::string(section));
  std::string text = make_latex_table(saved, name == "game" ? "game-curve" : name);
  if (!text.empty()) return text;
  const std::vector<std::string> names = RecordTable::list_names(saved, true);
  if (names.empty()) throw_input_error("the result has no table '{}', nor any other", name);
  throw_input_error("the result has no table '{}'; expected one of {}", name,
                    fmt::join(names, ", "));
}

}  // namespace ftpl
