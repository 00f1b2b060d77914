#include "results/report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "io/files.h"
#include "results/html/page.h"
#include "results/latex/latex_tables.h"
#include "results/plots/gnuplot.h"
#include "results/plots/gnuplot_script.h"
#include "results/plots/plots.h"
#include "results/report/csv_tables.h"
#include "results/tables/record_table.h"
#include "results/tables/sections.h"

namespace ftpl {
namespace {

constexpr const char* kPageFile = "report.html";
constexpr int kMaxJsonDepth = 32;

constexpr const char* kGnuplotMissingMessage =
    "The figures were not drawn, because gnuplot is not on the PATH. Install it (gnuplot-nox on "
    "Debian or Ubuntu, gnuplot elsewhere), then run `ftpl report` on result.json.";

constexpr const char* kRenderingInterruptedMessage =
    "The figures were not drawn, because of an interruption. Run `ftpl report` on result.json.";

// Returns the existing SVG and PDF, if they were rendered from the same script and data.
std::optional<FigureImages> find_cached_figure(const Plot& plot, const OutputDirectory& directory) {
  const auto read_existing = [&](const char* extension) {
    const std::filesystem::path path = directory.path() / (plot.name + extension);
    return std::filesystem::exists(path) ? std::string(read_file(path).bytes) : "";
  };
  if (read_existing(".gp") != make_gnuplot_script(plot) ||
      read_existing(".dat") != make_gnuplot_data(plot))
    return std::nullopt;
  FigureImages output{read_existing(".svg"), read_existing(".pdf")};
  if (output.svg.empty() || output.pdf.empty()) return std::nullopt;
  return output;
}

// Adds each figure's files to `files`, and returns the rendered figures. Throws if gnuplot fails on
// a figure that the earlier report contains, which preserves that report.
std::vector<PageFigure> add_figures(const std::vector<Plot>& plots,
                                    const OutputDirectory& directory, Cancellation* cancellation,
                                    const FigureRenderer& fallback_renderer, FileContents& files,
                                    std::vector<std::string>& notices) {
  std::vector<std::optional<FigureImages>> outputs(plots.size());
  std::vector<std::string> errors(plots.size(), kGnuplotMissingMessage);
  const auto try_render = [&](std::size_t first, std::size_t count) {
    try {
      const Cancellation::Scope scope(cancellation);
      const Phase phase("drawing figures");
      std::vector<FigureImages> images =
          run_gnuplot(std::span(plots).subspan(first, count), FigureFormats::kSvgAndPdf);
      while (fallback_renderer && images.size() < count)
        images.push_back(fallback_renderer(plots[first + images.size()]));
      std::ranges::move(images, outputs.begin() + static_cast<std::ptrdiff_t>(first));
      return true;
    } catch (const std::exception& error) {
      errors[first] = error.what();
      return false;
    } catch (const Cancelled&) {
      std::fill_n(&errors[first], count, kRenderingInterruptedMessage);
      return true;
    }
  };
  if (!try_render(0, plots.size())) {
    // Retry individually, so that one failing plot does not discard the others.
    for (std::size_t i = 0; i < plots.size(); ++i) try_render(i, 1);
  }
  std::vector<PageFigure> figures;
  for (std::size_t i = 0; i < plots.size(); ++i) {
    const Plot& plot = plots[i];
    files[plot.name + ".gp"] = make_gnuplot_script(plot);
    files[plot.name + ".dat"] = make_gnuplot_data(plot);
    if (!outputs[i] && errors[i] != kGnuplotMissingMessage &&
        errors[i] != kRenderingInterruptedMessage &&
        exists(directory.path() / (plot.name + ".svg"))) {
      throw std::runtime_error(errors[i]);
    }
    if (!outputs[i]) outputs[i] = find_cached_figure(plot, directory);
    if (const std::optional<FigureImages>& output = outputs[i]) {
      files[plot.name + ".svg"] = output->svg;
      files[plot.name + ".pdf"] = output->pdf;
      figures.push_back({plot.name, plot.title, plot.caption, output->svg});
    } else if (!std::ranges::contains(notices, errors[i])) {
      notices.push_back(errors[i]);
    }
  }
  return figures;
}

bool contains_complete_result(const OutputDirectory& directory) {
  const std::filesystem::path path = directory.path() / kResultFile;
  return std::filesystem::exists(path) && !read_result(path).json().contains("interrupted");
}

void add_latex_tables(const Json& result, FileContents& files) {
  for (const std::string& name : RecordTable::list_names(true)) {
    if (std::string text = make_latex_table(result, name); !text.empty())
      files[name + ".tex"] = std::move(text);
  }
}

Json parse_result(const FileBytes& file) {
  const auto check_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    Cancellation::check();
    if (depth > kMaxJsonDepth)
      throw_input_error("{} is not a result of ftpl: it nests too deeply", file.name);
    return true;
  };
  try {
    return Json::parse(get_file_text(file), check_depth);
  } catch (const Json::exception& error) {
    throw_input_error("{} is not JSON, or is truncated; expected what {} or {} wrote. {}",
                      file.name, quote_option("out"), quote_option("json"),
                      truncate_with_ellipsis(error.what(), 160));
  }
}

}  // namespace

OutputDirectory open_report_directory(const std::filesystem::path& path,
                                      const std::filesystem::path& source) {
  std::vector<std::string> names = {kResultFile, kPageFile};
  // A directory of a paper may have its author's claims.tex.
  std::vector<std::string> optional_names;
  for (const std::string& name : RecordTable::list_names(true)) {
    names.push_back(name + ".csv");
    optional_names.push_back(name + ".tex");
  }
  for (const std::string& name : list_plot_names()) {
    for (const char* extension : {".gp", ".dat", ".svg", ".pdf"}) names.push_back(name + extension);
  }
  return {path, std::move(names), optional_names, source};
}

std::vector<std::string> write_report(const Result& result, const OutputDirectory& directory,
                                      Cancellation* cancellation,
                                      const FigureRenderer& fallback_renderer) {
  if (result.json().contains("interrupted") && contains_complete_result(directory)) {
    return {fmt::format("The run was interrupted, so the complete result in {} was kept.",
                        directory.path().string())};
  }
  // Reparse the text, so that a saved result gives the same report and all strings are valid UTF-8.
  std::string text = result.json_text();
  const Json saved = Json::parse(text);
  FileContents files = make_csv_tables(saved);
  files[kResultFile] = std::move(text);
  add_latex_tables(saved, files);
  std::vector<std::string> notices;
  for (const std::string& name : directory.get_foreign_names()) {
    if (files.erase(name) == 0) continue;
    notices.push_back(
        fmt::format("The table {} was not written, because a file of that name exists that ftpl "
                    "did not write. Move it, then run `ftpl report` on result.json.",
                    name));
  }
  const std::vector<PageFigure> figures = add_figures(
      make_result_plots(saved), directory, cancellation, fallback_renderer, files, notices);
  files[kPageFile] = render_report_page(saved, figures, notices);
  directory.replace(std::move(files));
  return notices;
}

Result read_result(const std::filesystem::path& path) {
  const FileBytes file = read_file(path);
  Json json = parse_result(file);
  if (!json.contains("format") || !json.at("format").is_number_integer()) {
    throw_input_error("{} is not a result of ftpl: it has no format number", file.name);
  }
  if (json.at("format") != Result::kFormat) {
    throw_input_error("{} has format {}; ftpl {} reads format {}", file.name,
                      json.at("format").dump(), version(), Result::kFormat);
  }
  try {
    const std::string section = get_main_section(json);
    if (!json.value("interrupted", false) && json.at(section).empty()) {
      throw std::length_error(section + " is empty");
    }
    // Validate by rendering, which throws if a key is missing or has the wrong type.
    render_report_page(json, {}, {});
    make_result_plots(json);
    FileContents tables = make_csv_tables(json);
    add_latex_tables(json, tables);
    Result result(std::move(json));
    result.exit_status();
    return result;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw_input_error("{} is damaged, or not a result of ftpl: {}", file.name, error.what());
  }
}

}  // namespace ftpl
