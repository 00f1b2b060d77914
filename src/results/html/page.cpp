#include "results/html/page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <nlohmann/json.hpp>

#include "base/shell_quoting.h"
#include "results/tables/sections.h"
#include "results/templates.h"

namespace ftpl {
namespace {

using PageData = kainjow::mustache::data;
using PageObject = kainjow::mustache::object;
using PageList = kainjow::mustache::list;

constexpr std::size_t kMaxPageRows = 200;
constexpr std::size_t kMaxUnwrappedCellLength = 28;

bool is_alphanumeric_or(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.contains(c);
  });
}

// An SVG embedded as an image cannot run scripts, and its element IDs cannot collide with those of
// other figures.
std::string make_svg_data_url(std::string_view svg) {
  std::string url = "data:image/svg+xml,";
  for (const char& c : svg) {
    if (is_alphanumeric_or({&c, 1}, " _-.,:;/=()")) {
      url += c;
    } else {
      url += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return url;
}

std::string get_cell_css_class(const std::string& column, const TableCell& cell) {
  if (column == "verdict" || column == "monotonicity") {
    for (const char* verdict : kRankedVerdicts) {
      if (cell.text.starts_with(verdict)) return std::string("verdict ") + verdict;
    }
  }
  return cell.text.size() > kMaxUnwrappedCellLength && !cell.number ? "prose" : "";
}

PageData make_table_data(const Table& table) {
  PageList columns;
  PageList rows;
  PageList notes(table.notes.begin(), table.notes.end());
  std::vector<std::string> alignments;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const bool is_numeric =
        std::ranges::any_of(table.rows, [&](const auto& row) { return row[c].number.has_value(); });
    alignments.emplace_back(is_numeric ? "number " : "");
    columns.emplace_back(PageObject{{"text", table.columns[c]}, {"style", alignments[c]}});
  }
  for (const std::vector<TableCell>& row : table.rows) {
    if (rows.size() == kMaxPageRows) {
      notes.emplace_back(fmt::format("These are the first {} of {} rows; result.json has them all.",
                                     rows.size(), table.rows.size()));
      break;
    }
    PageList cells;
    for (std::size_t c = 0; c < row.size(); ++c) {
      cells.emplace_back(
          PageObject{{"text", row[c].text},
                     {"column", table.columns[c]},
                     {"style", alignments[c] + get_cell_css_class(table.columns[c], row[c])}});
    }
    rows.emplace_back(PageObject{{"cells", cells}});
  }
  return PageObject{{"heading", table.title},
                    {"has_rows", !rows.empty()},
                    {"layout", table.stacked || table.name == "claims" ? "cards" : ""},
                    {"columns", columns},
                    {"rows", rows},
                    {"notes", notes}};
}

// Counts claims by their worst verdict. Each count states how many of its claims are vacuous in all
// entries, have a replaced parameter, or are skipped in some entries.
PageList count_verdicts(const Json& result) {
  struct ClaimSummary {
    int rank = kRankedVerdicts.size() - 1;
    bool vacuous = true;
    bool replaced = false;
    bool skipped = false;
  };
  std::map<std::string, ClaimSummary> claims;
  const auto accumulate_entry = [&](const Json& name, const Json& entry) {
    ClaimSummary& summary = claims[name];
    summary.rank = std::min(summary.rank, get_verdict_rank(entry));
    summary.vacuous &= entry.at("verdict") == "skipped" || entry.value("vacuous", false);
    summary.replaced |= entry.contains("replaced");
    summary.skipped |= entry.at("verdict") == "skipped";
  };
  if (result.contains("hunt")) accumulate_entry(result.at("hunt").at("claim"), result.at("hunt"));
  if (result.contains("claims")) {
    for (const Json& claim : result.at("claims")) accumulate_entry(claim.at("name"), claim);
  }
  PageList counts;
  for (int rank = 0; rank < std::ssize(kRankedVerdicts); ++rank) {
    const std::string verdict = kRankedVerdicts.at(rank);
    std::vector<ClaimSummary> summaries;
    for (const auto& [name, summary] : claims) {
      if (summary.rank == rank) summaries.push_back(summary);
    }
    if (summaries.empty()) continue;
    std::vector<std::string> qualifiers;
    for (const auto& [flag, label] :
         {std::pair(&ClaimSummary::vacuous, "vacuous"),
          std::pair(&ClaimSummary::replaced, "with your shift or delta"),
          std::pair(&ClaimSummary::skipped, "partly skipped")}) {
      const auto flagged_count = std::ranges::count(summaries, true, flag);
      if (flagged_count == 0 || verdict == "skipped") continue;
      qualifiers.push_back(fmt::format("{} {}", flagged_count, label));
    }
    std::string text = std::to_string(summaries.size());
    if (!qualifiers.empty()) text += fmt::format(" ({})", fmt::join(qualifiers, ", "));
    counts.emplace_back(PageObject{{"verdict", verdict}, {"count", text}});
  }
  return counts;
}

void add_run_metadata(PageData& page, const Json& result) {
  const Json& run = result.at("run");
  std::vector<std::string> arguments;
  for (const std::string& argument : run.value("command", std::vector<std::string>())) {
    arguments.push_back(quote_shell_argument(argument));
  }
  page.set("command_line", fmt::format("{}", fmt::join(arguments, " ")));
  page.set("has_command_line", !arguments.empty());
  page.set("in_memory", run.value("in_memory", false));
  page.set("version", format_field(run, "version").text);
  page.set("has_input", run.contains("input"));
  page.set("input", format_field(run, "input").text);
  page.set("has_seed", result.contains("seed"));
  page.set("seed", result.value("seed", Json()).dump());
  page.set("has_time", run.contains("seconds"));
  page.set("seconds", format_field(run, "seconds", 3).text);
  page.set("threads", format_field(run, "threads").text);
}

}  // namespace

std::string render_report_page(const Json& result, std::span<const PageFigure> figures,
                               std::span<const std::string> notices) {
  std::string title;
  PageList summary;
  PageList verdicts;
  PageList other_tables;
  PageList warnings(notices.begin(), notices.end());
  for (const Table& table : make_result_tables(result)) {
    if (table.name == "problem") {
      title = table.title;
      summary.assign(table.notes.begin(), table.notes.end());
    } else if (table.name == "interrupted" || table.name == "strict") {
      warnings.insert(warnings.begin(), table.notes.begin(), table.notes.end());
    } else {
      const bool has_verdicts = table.name == "claims" || table.name == "own-claim" ||
                                table.name == "hunt" || table.name == "witness";
      (has_verdicts ? verdicts : other_tables).push_back(make_table_data(table));
    }
  }
  if (verdicts.empty() && figures.empty()) verdicts.swap(other_tables);
  PageList figure_list;
  for (const PageFigure& figure : figures) {
    figure_list.emplace_back(PageObject{{"name", figure.name},
                                        {"heading", figure.title},
                                        {"caption", figure.caption},
                                        {"address", make_svg_data_url(figure.svg)}});
  }
  const std::string command = "ftpl " + format_field(result, "command").text;
  PageData page = PageObject{{"title", title.empty() ? command : title},
                             {"summary", summary},
                             {"counts", count_verdicts(result)},
                             {"warnings", warnings},
                             {"verdicts", verdicts},
                             {"has_figures", !figure_list.empty()},
                             {"figures", figure_list},
                             {"tables", other_tables}};
  page.set("table", kainjow::mustache::partial(
                        [] { return std::string(get_embedded_template("table.html")); }));
  add_run_metadata(page, result);
  return kainjow::mustache::mustache(std::string(get_embedded_template("report.html")))
      .render(page);
}

}  // namespace ftpl
