// Tests of gnuplot's output: ticks, escaping of user-supplied text, and independence of the
// environment. They require gnuplot 5.4 or 6.
#include "results/plots/gnuplot.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "bad_input.h"
#include "base/regex.h"
#include "environment_override.h"
#include "results/plots/chart.h"
#include "results/plots/ticks.h"

namespace ftpl::testing {
namespace {

std::string draw_svg(const Series& series, const std::string& note = "") {
  Plot plot = make_chart_plot({.title = "",
                               .caption = "",
                               .x_label = "x",
                               .y_label = "y",
                               .note = note,
                               .integer_x = false,
                               .series = {series}});
  plot.name = "figure";
  return run_gnuplot({&plot, 1}, FigureFormats::kSvg).at(0).svg;
}

// The number that a label such as 0.2, 10^{-1} or 2×10^{5} shows.
double parse_tick_label(const std::string& label) {
  const std::size_t power = label.find("10^{");
  if (power == std::string::npos) return std::stod(label);
  return (power == 0 ? 1 : std::stod(label)) * std::pow(10.0, std::stod(label.substr(power + 4)));
}

struct DrawnTick {
  double pixel = 0;
  double value = 0;
};

// The right-aligned texts of an SVG, which are the labels of the y axis.
std::vector<DrawnTick> find_y_ticks(const std::string& svg) {
  static const std::regex text(
      R"re(translate\([\d.]+, ?([\d.]+)\)[^>]*text-anchor="end">\s*<text>(.*)</text>)re");
  static const std::regex superscript(R"(<tspan[^>]*dy="-[^>]*>)");
  static const std::regex tag("<[^>]*>");
  std::vector<DrawnTick> ticks;
  for (std::sregex_iterator match(svg.begin(), svg.end(), text), end; match != end; ++match) {
    const std::string label =
        std::regex_replace(std::regex_replace(match->str(2), superscript, "^{"), tag, "");
    if (!label.empty()) ticks.push_back({std::stod(match->str(1)), parse_tick_label(label)});
  }
  return ticks;
}

}  // namespace

TEST_CASE("a logarithmic axis has two to eight labels that parse to their tick values") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const double lower = std::pow(10.0, std::uniform_real_distribution(-8.0, 8.0)(random));
    const double decades =
        std::uniform_real_distribution(0.95, trial % 2 == 0 ? 3.0 : 250.0)(random);
    const Interval range{lower, lower * std::pow(10.0, decades)};
    INFO(range.lower, " to ", range.upper);
    int label_count = 0;
    for (const Tick& tick : compute_log_ticks(range, trial % 4 < 2)) {
      REQUIRE(range.contains(tick.value));
      if (tick.label.empty()) continue;
      ++label_count;
      REQUIRE(parse_tick_label(tick.label) / tick.value == doctest::Approx(1));
    }
    REQUIRE(label_count >= 2);
    REQUIRE(label_count <= 8);
  }
}

TEST_CASE("gnuplot draws each label of a logarithmic axis at its value") {
  for (const Interval data : {Interval{0.11, 0.95}, {0.3, 60}, {2e-7, 9e-6}, {1e-3, 1e8}}) {
    CAPTURE(data.lower);
    Series series{"series"};
    series.add(1, data.lower);
    series.add(2, data.upper);
    const std::vector<DrawnTick> ticks = find_y_ticks(draw_svg(series));
    REQUIRE(ticks.size() >= 3);
    // The frame is 210 pixels high, and the data fill all but the margins of the axis.
    const double ratio = data.upper / data.lower;
    const double pixels_per_log =
        210 / std::log(ratio * std::pow(std::max(std::pow(ratio, 0.05), 1.2), 2));
    for (const DrawnTick& tick : ticks) {
      CHECK(std::abs(ticks[0].pixel - tick.pixel -
                     pixels_per_log * std::log(tick.value / ticks[0].value)) < 0.5);
    }
  }
}

TEST_CASE("random strings of gnuplot's special characters are rendered verbatim") {
  const std::vector<std::string> fragments = {"'", "\"", "@name", "`",  "\\", "#", ";", "{",
                                              "}", "^",  "_",     "%s", "$1", "7", "~"};
  std::mt19937 random(2);
  std::vector<std::string> texts = {"Bob's @name"};
  while (texts.size() < 40) {
    std::string& text = texts.emplace_back();
    for (int i = 0; i < 7; ++i) text += fragments[random() % fragments.size()];
  }
  Series series{"series"};
  series.add(1, 1);
  std::vector<Plot> plots;
  for (const std::string& text : texts) {
    plots.push_back(make_chart_plot({.title = "",
                                     .caption = "",
                                     .x_label = "x",
                                     .y_label = "y",
                                     .note = text,
                                     .series = {series}}));
    plots.back().name = fmt::format("figure{}", plots.size());
  }
  const std::vector<FigureImages> outputs = run_gnuplot(plots, FigureFormats::kSvg);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    CHECK_MESSAGE(outputs.at(i).svg.contains('>' + texts[i] + "</text>"), texts[i]);
  }
  // XML forbids the first, and gnuplot 6 would turn the second into a character.
  CHECK(draw_svg(series, "a[b[1]]>0 \\U+221E").contains(">a[b[1]]\u2060>0 \\U\u2060+221E<"));
}

TEST_CASE("GNUTERM, the locale and start-up files do not change a figure") {
  Series series{"η"};
  series.add(0.5, 1.5);
  series.add(1.5, 2.5);
  const std::string expected = draw_svg(series, "η");
  const ScratchDirectory home;
  for (const char* name : {".gnuplot", "gnuplot/gnuplotrc", "figure.gp"})
    home.write(name, "exit status 1\n");
  const EnvironmentOverride terminal("GNUTERM", "no-such-terminal");
  const EnvironmentOverride home_directory("HOME", home.path());
  const EnvironmentOverride config_directory("XDG_CONFIG_HOME", home.path());
  const EnvironmentOverride load_path("GNUPLOT_LIB", home.path());
  const EnvironmentOverride locale("LC_ALL", "POSIX");
  CHECK((draw_svg(series, "η") == expected));
}

}  // namespace ftpl::testing
