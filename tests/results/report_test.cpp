// Tests of --out and `ftpl report` through run_command. They require gnuplot.
#include "results/report/report.h"

#include <sys/resource.h>

#include <csignal>
#include <set>

#include "bad_input.h"
#include "base/shell_quoting.h"
#include "commands/cases.h"
#include "environment_override.h"
#include "io/files.h"
#include "results/plots/chart.h"
#include "results/plots/gnuplot.h"
#include "results/plots/plots.h"
#include "results/report/csv_tables.h"

namespace ftpl::testing {
namespace {

namespace fs = std::filesystem;

FileContents read_directory(const fs::path& directory) {
  FileContents files;
  for (const auto& entry : fs::directory_iterator(directory)) {
    files[entry.path().filename()] = entry.is_directory() ? "" : read_file(entry.path()).bytes;
  }
  return files;
}

bool contains_text(std::string_view text, std::string_view substring) {
  return text.contains(substring);
}

struct RunOutput {
  Result result;
  std::string notices;
};

RunOutput run_with_output(const fs::path& directory, const std::string& command,
                          const ProblemSource& input, const OptionValues& option_values = {},
                          ExecutionContext execution = {}) {
  std::string notices;
  execution.warn = [&](const Message& notice) { notices += notice.text; };
  BoundRequest request{input, {}, execution};
  for (const auto& [option, text] : option_values) request.arguments.add(option, text);
  if (!directory.empty()) request.arguments.add("out", directory);
  Result result = run_bound_command(find_command(command), request);
  return {std::move(result), notices};
}

RunOutput run_sweep_with_output(const fs::path& directory,
                                const OptionValues& option_values = {{"eta", "0.1,1"}}) {
  return run_with_output(directory, "stability", get_case_path("two-points"), option_values);
}

TEST_CASE("every command renders its figures, and report reproduces them from the saved result") {
  const fs::path analysis = FTPL_SOURCE_DIR "/analysis";
  const std::vector<std::tuple<std::string, fs::path, OptionValues>> runs = {
      {"check",
       analysis / "relu.toml",
       {{"size", "3,5"}, {"round", "2,9"}, {"eta", "0.1,1"}, {"claim", "lemma3"}}},
      {"distribution", get_case_path("gumbel-simplex"), {}},
      {"ties", analysis / "ties-discrete.toml", {{"round", "2"}}},
      {"regret", analysis / "regret-experts.toml", {{"horizon", "20,40"}, {"draws", "64"}}},
      {"stability",
       get_case_path("binary-cube"),
       {{"dimension", "2,30"}, {"round", "1"}, {"draws", "64"}}},
      {"regret", get_case_path("binary-cube"), {{"dimension", "2,30"}, {"draws", "64"}}},
      {"game", analysis / "game-pennies.toml", {{"horizon", "50"}, {"draws", "64"}}},
      {"hunt", "", {{"claim", "stability <= eta*G*D"}, {"dimension", "1,2"}, {"budget", "0.01"}}},
      {"claims", "", {}}};
  std::set<std::string> drawn;
  for (const auto& [command, input, option_values] : runs) {
    INFO(command);
    const ScratchDirectory scratch;
    CHECK(run_with_output(scratch.path() / "new/first", command, input, option_values).notices ==
          "");
    const FileContents first = read_directory(scratch.path() / "new/first");
    const RunOutput regenerated =
        run_with_output({}, "report", scratch.write("saved.json", first.at("result.json")));
    CHECK(regenerated.result.exit_status() == kDone);
    const FileContents second = read_directory(scratch.path() / "saved-report");
    // One gnuplot process renders all plots, so no script may leak state into the next.
    for (const Plot& plot : make_result_plots(regenerated.result.json())) {
      CHECK((run_gnuplot({&plot, 1}, FigureFormats::kSvg).at(0).svg ==
             second.at(plot.name + ".svg")));
    }
    CHECK(first.size() == second.size());
    for (const auto& [name, bytes] : first) {
      INFO(name);
      if (name.ends_with(".pdf")) {  // a PDF contains its creation time
        CHECK(bytes.starts_with("%PDF"));
        drawn.insert(fs::path(name).stem());
      } else if (!name.starts_with('.')) {
        CHECK((second.at(name) == bytes));
      }
    }
  }
  const std::vector<std::string> names = list_plot_names();
  CHECK(drawn == std::set(names.begin(), names.end()));
}

TEST_CASE("a rerun removes stale report files and preserves unmanaged files") {
  const ScratchDirectory directory;
  directory.write("notes.txt", "mine");
  run_sweep_with_output(directory.path());
  REQUIRE(fs::exists(directory.path() / "stability-eta.svg"));
  run_with_output(directory.path(), "claims", {});
  std::set<std::string> names;
  for (const auto& [name, bytes] : read_directory(directory.path())) names.insert(name);
  CHECK(names == std::set<std::string>{".ftpl-files", "catalogue.csv", "catalogue.tex", "notes.txt",
                                       "report.html", "result.json"});
}

TEST_CASE("a LaTeX file that ftpl never wrote is kept, and one that was edited is a conflict") {
  const ScratchDirectory directory;
  directory.write("stability.tex", "mine");
  directory.write("claims.tex", "mine");
  for (int run_number = 0; run_number < 2; ++run_number) {
    const RunOutput run = run_sweep_with_output(directory.path());
    CHECK(run.result.exit_status() == kDone);
    CHECK(contains_text(run.notices, "stability.tex was not written"));
    CHECK(!contains_text(run.notices, "claims.tex"));
    const FileContents files = read_directory(directory.path());
    CHECK(files.at("stability.tex") + files.at("claims.tex") == "minemine");
    CHECK(contains_text(files.at("scaling.tex"), "toprule"));
  }
  directory.write("scaling.tex", "edited");
  check_input_error([&] { run_sweep_with_output(directory.path()); }, "scaling.tex");
}

TEST_CASE("a conflicting output directory is rejected before the run and left unchanged") {
  const ScratchDirectory directory;
  const auto check_rejected = [&](const fs::path& out, const std::string& substring) {
    const FileContents before = read_directory(directory.path());
    // The input is missing, so the output directory must be validated first.
    check_input_error([&] { run_with_output(out, "stability", fs::path("missing.toml")); },
                      substring);
    CHECK((read_directory(directory.path()) == before));
  };
  SUBCASE("an unmanaged file") {
    check_rejected(directory.write("report.html", "mine").parent_path(), "report.html");
  }
  SUBCASE("a script that the user edited") {
    run_sweep_with_output(directory.path());
    check_rejected(directory.write("stability-eta.gp", "plot x").parent_path(), "stability-eta.gp");
  }
  SUBCASE("a symbolic link to identical contents") {
    run_sweep_with_output(directory.path());
    fs::rename(directory.path() / "stability.csv", directory.path() / "kept.csv");
    fs::create_symlink("kept.csv", directory.path() / "stability.csv");
    check_rejected(directory.path(), "stability.csv");
  }
  SUBCASE("a file in place of a parent directory") {
    check_rejected(directory.write("file", "") / "below", "is not a directory");
  }
  SUBCASE("invalid input creates no directory") {
    check_rejected(directory.path() / "new", "missing.toml");
  }
}

TEST_CASE("a failed or interrupted run returns its result and preserves the earlier report") {
  const ScratchDirectory directory;
  run_sweep_with_output(directory.path());
  FileContents before = read_directory(directory.path());
  SUBCASE("a write exceeds the file size limit") {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{4096, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const RunOutput run = run_with_output(directory.path(), "claims", {});
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);
    CHECK(run.result.exit_status() == kFailure);
    CHECK(contains_text(run.result.table_text(), "lemma3"));
    CHECK(contains_text(run.notices, "not saved"));
  }
  SUBCASE("the user edits a file during the run") {
    ExecutionContext execution;
    execution.progress = [&](double /*fraction*/) { directory.write("report.html", "mine"); };
    before["report.html"] = "mine";
    const RunOutput run =
        run_with_output(directory.path(), "stability", get_case_path("two-points"), {}, execution);
    CHECK(run.result.exit_status() == kFailure);
  }
  SUBCASE("the run is interrupted") {
    ExecutionContext execution;
    execution.interrupted = [] { return true; };
    CHECK(contains_text(
        run_with_output(directory.path(), "check", get_case_path("two-points"), {}, execution)
            .notices,
        "kept"));
  }
  CHECK((read_directory(directory.path()) == before));
}

TEST_CASE("without gnuplot the other files are written, and report adds the figures later") {
  const ScratchDirectory directory;
  {
    const EnvironmentOverride empty_path("PATH", directory.path());
    const RunOutput run = run_sweep_with_output(directory.path());
    CHECK(run.result.exit_status() == kDone);
    CHECK(contains_text(run.notices, "gnuplot-nox"));
  }
  const FileContents files = read_directory(directory.path());
  CHECK(files.contains("stability-eta.gp"));
  CHECK(!files.contains("stability-eta.svg"));
  CHECK(contains_text(files.at("report.html"), "gnuplot-nox"));
  // The report's input file is preserved, even if it was edited.
  const std::string edited = files.at("result.json") + "\n";
  const RunOutput report = run_with_output({}, "report", directory.write("result.json", edited));
  CHECK(fs::exists(directory.path() / "stability-eta.svg"));
  CHECK((read_directory(directory.path()).at("result.json") == edited));
  CHECK(report.notices == "");
}

TEST_CASE("a gnuplot failure on one figure does not affect the others") {
  const ScratchDirectory programs;
  const fs::path failing_gnuplot = programs.write(
      "gnuplot",
      fmt::format("#!/bin/sh\ncase \"$*\" in *stability-eta*) echo mock failure; exit 1;; esac\n"
                  "PATH={} exec gnuplot \"$@\"\n",
                  quote_shell_argument(std::getenv("PATH"))));
  fs::permissions(failing_gnuplot, fs::perms::owner_all);
  const EnvironmentOverride mock_path("PATH", programs.path());
  const ScratchDirectory directory;
  const RunOutput run =
      run_sweep_with_output(directory.path(), {{"eta", "0.1,1"}, {"round", "all"}});
  CHECK(run.notices == "gnuplot could not draw stability-eta: mock failure");
  CHECK(!fs::exists(directory.path() / "stability-eta.svg"));
  CHECK(fs::exists(directory.path() / "leader-line.svg"));
}

TEST_CASE("truncated gnuplot output replaces no existing file") {
  const ScratchDirectory directory;
  run_sweep_with_output(directory.path());
  const FileContents before = read_directory(directory.path());
  // Past the file size limit, in blocks, gnuplot's writes fail and it still exits with 0.
  for (const int block_limit : {0, 4}) {
    const ScratchDirectory programs;
    fs::permissions(
        programs.write(
            "gnuplot",
            fmt::format("#!/bin/sh\ntrap '' XFSZ\nulimit -f {}\nPATH={} exec gnuplot \"$@\"\n",
                        block_limit, quote_shell_argument(std::getenv("PATH")))),
        fs::perms::owner_all);
    const EnvironmentOverride path("PATH", programs.path());
    for (const RunOutput& run : {run_with_output({}, "report", directory.path()),
                                 run_sweep_with_output(directory.path(), {{"eta", "0.1,2"}})}) {
      CHECK(run.result.exit_status() == kFailure);
      CHECK(contains_text(run.notices, "TMPDIR"));
      CHECK((read_directory(directory.path()) == before));
    }
    const ScratchDirectory empty;
    CHECK(contains_text(run_sweep_with_output(empty.path()).notices, "TMPDIR"));
    CHECK(fs::exists(empty.path() / "result.json"));
    CHECK(!fs::exists(empty.path() / "stability-eta.svg"));
  }
}

TEST_CASE("without gnuplot an existing figure is kept only if its script and data are unchanged") {
  const ScratchDirectory directory;
  run_sweep_with_output(directory.path());
  const FileContents before = read_directory(directory.path());
  const EnvironmentOverride empty_path("PATH", directory.path());
  CHECK(run_with_output({}, "report", directory.path() / "result.json").notices == "");
  CHECK((read_directory(directory.path()) == before));
  run_sweep_with_output(directory.path(), {{"eta", "0.1,2"}});
  CHECK(!fs::exists(directory.path() / "stability-eta.svg"));
}

TEST_CASE("the HTML summary counts vacuous verdicts") {
  const ScratchDirectory directory;
  // D = 1 is the trivial bound.
  run_with_output(directory.path(), "check", get_case_path("two-points"),
                  {{"claim", "stability <= 5 * D"},
                   {"claim", "stability <= 0.99 * D"},
                   {"claim", "stability <= 0"}});
  const std::string page = read_directory(directory.path()).at("report.html");
  CHECK(contains_text(page, ">holds: 2 (1 vacuous)<"));
  CHECK(page.find(">violated: 1<") < page.find(">holds: "));
}

TEST_CASE("report accepts an output directory as its input") {
  const ScratchDirectory directory;
  run_sweep_with_output(directory.path());
  const std::string page = read_directory(directory.path()).at("report.html");
  for (const fs::path& name : {directory.path(), directory.path() / ""}) {
    fs::remove(directory.path() / "report.html");
    run_with_output({}, "report", name);
    CHECK(read_directory(directory.path()).at("report.html") == page);
  }
  const ScratchDirectory other;
  check_input_error([&] { run_with_output({}, "report", other.path()); }, "result.json");
  run_with_output(other.path(), "report", directory.path());
  CHECK(read_directory(other.path()).at("report.html") == page);
}

TEST_CASE("the regret of gradient descent is drawn with its bound, where that applies") {
  const auto run_ogd_regret = [](const char* formula) {
    const Problem problem = parse_problem(fmt::format(
        "[domain]\npoints = [[-1], [3]]\n[losses]\nrounds = 2\nformula = '{}'", formula));
    return run_with_options("regret", problem, {{"learner", "ogd"}, {"step", "0.5"}}).json();
  };
  // After one round x* = -1 and L = 1. After two, x* = 3 and L = 5.
  const Json linear = run_ogd_regret("(t == 1 ? 1 : -5) * w1");
  const Json& curve = linear.at("regret")[0].at("curve");
  CHECK(near(curve[0].at("bounds").at("ogd"), 0.5 * 1 * 1 / 2 + 1));
  CHECK(near(curve[1].at("bounds").at("ogd"), 0.5 * 25 * 2 / 2 + 9));
  CHECK(contains_text(make_regret_plot(linear).value().rows.dump(), "OGD bound"));

  // The first loss is convex from 0 towards 3, and not towards -1.
  const Json nonconvex = run_ogd_regret("t == 1 ? w1^3 : -50 * w1").at("regret")[0].at("curve");
  CHECK(nonconvex[0].at("bounds").empty());
  CHECK(nonconvex[1].at("bounds").contains("ogd"));
}

TEST_CASE("report rejects malformed results") {
  const ScratchDirectory directory;
  const Result valid = run_sweep_with_output({}).result;
  const auto apply_patch = [&](const char* patch) {
    Json json = valid.json();
    json.merge_patch(Json::parse(patch));
    return json.dump();
  };
  for (const auto& item : std::vector<std::pair<std::string, std::string>>{
           {"", "not JSON"},
           {valid.json_text().substr(0, 300), "truncated"},
           {"[1, 2]", "no format number"},
           {std::string(100'000, '['), "nests too deeply"},
           {R"({"format": 1})", "damaged"},
           {apply_patch(R"({"format": 2})"), "has format 2"},
           {apply_patch(R"({"stability": null})"), "damaged"},
           {apply_patch(R"({"stability": [{"round": "x"}]})"), "damaged"},
           {apply_patch(R"({"run": 3})"), "damaged"}}) {
    check_input_error(
        [&] { run_with_output({}, "report", directory.write("result.json", item.first)); },
        item.second);
    CHECK(read_directory(directory.path()).size() == 1);
  }
}

TEST_CASE("gnuplot renders user-supplied text verbatim") {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"`echo ran`", "`echo ran`"},
           {"\"`echo ran`\"", "\"`echo ran`\""},
           {"''.`echo ran`.'", "''.`echo ran`.'"},
           {"a\nprint 1 # b\\", "a print 1 # b\\"},
           {"w_1^2 {/Symbol a} @name %s;", "w_1^2 {/Symbol a} @name %s;"},
           {"</text> &amp; &#x", "&lt;/text> &amp;amp; &amp;\u2060#x"}}) {
    Series series{text};
    series.add(1, 1);
    Plot plot = make_chart_plot(
        {"", "", "x", "y", "x", text, false, false, false, false, {series, series}});
    plot.name = "text";
    const std::string svg = run_gnuplot({&plot, 1}, FigureFormats::kSvg).at(0).svg;
    std::size_t count = 0;
    for (std::size_t offset = 0; (offset = svg.find('>' + expected + '<', offset + 1)) != svg.npos;)
      ++count;
    CHECK_MESSAGE(count == 3, text);
  }
}

TEST_CASE("HTML and CSV output escape user-supplied text") {
  const ScratchDirectory directory;
  Problem problem = load_case("two-points");
  problem.title = "<b>\"{{title}}\" & \xff";
  problem.claims = {{"=SUM(1,\"<i>\")", "-stability >= -1"}};
  const RunOutput run =
      run_with_output(directory.path(), "check", problem, {{"shift", "(G)"}, {"eta", "0.1,1"}});
  CHECK(run.notices == "");
  const FileContents files = read_directory(directory.path());
  const std::string& page = files.at("report.html");
  CHECK(contains_text(page, "<h1>&lt;b&gt;&quot;{{title}}&quot; &amp; \uFFFD</h1>"));
  CHECK(!contains_text(page, "<i>"));
  CHECK(contains_text(page, "--shift &apos;(G)&apos;"));
  CHECK(page.find("lemma3-1d") < page.find("<figure>"));
  CHECK(contains_text(files.at("claims.csv"), "\n\"'=SUM(1,\"\"<i>\"\")\",1,"));
  CHECK(contains_text(files.at("claims.csv"), ",\"'-stability >= -1\","));
}

TEST_CASE("CSV output has one column per scalar, at full precision") {
  const auto tables = make_csv_tables(Json::parse(R"({"stability": [
      {"round": 1, "estimate": -0.30000000000000004, "enclosure": null, "coordinates": [{"lower": "-inf"}]},
      {"round": 2, "estimate": 1e-300, "enclosure": {"upper": 2}, "coordinates": [{"lower": 3}]}]})"));
  CHECK(tables.at("stability.csv") ==
        "\"round\",\"estimate\",\"enclosure_upper\"\n1,-0.30000000000000004,\n2,1e-300,2\n");
  CHECK(tables.at("stability-coordinates.csv") ==
        "\"round\",\"coordinate\",\"lower\"\n1,1,-inf\n2,1,3\n");
}

TEST_CASE("a logarithmic axis marks values outside its range") {
  const auto drawn = [](Estimate first) {
    Plot plot =
        make_chart_plot({.title = "",
                         .caption = "",
                         .x_label = "x",
                         .y_label = "y",
                         .series = {{"s", {{1, first}, {2, {1, 0.9, 1.1}}, {3, {100, 90, 110}}}}}});
    plot.name = "axis";
    return fmt::format("y_min = {}, y_log = {:d}", plot.y.range.lower, plot.y.is_logarithmic) +
           run_gnuplot({&plot, 1}, FigureFormats::kSvg).at(0).svg;
  };
  CHECK(contains_text(drawn({0.1, 0, 0.3}), "interval reaches 0"));
  CHECK(contains_text(drawn({0, 0, 0}), "0, or below the axis"));
  CHECK(contains_text(drawn({0, 0, 1e-300}), "y_min = 0.1"));
  CHECK(contains_text(drawn({1, -2, 4}), "y_log = 0"));
  const std::string positive_interval = drawn({0.1, 0.05, 0.3});
  CHECK((contains_text(positive_interval, "y_log = 1") &&
         !contains_text(positive_interval, "reaches 0") &&
         !contains_text(positive_interval, "below the axis")));
}

TEST_CASE("figures select the round in which a bound is violated") {
  const Json result = run_with_options("check", fs::path(FTPL_SOURCE_DIR "/analysis/relu.toml"),
                                       {{"size", "5"},
                                        {"round", "1:3"},
                                        {"eta", "0.1,1"},
                                        {"claim", "stability <= 9 * abs(t - 2)"}})
                          .json();
  CHECK(make_eta_plot(result).value().note.ends_with("round 2"));
  CHECK(contains_text(make_coordinates_plot(result).value().note, "round 2,"));
}

TEST_CASE("only bounds whose left side is the stability are plotted with it") {
  const Json result = run_case(
      "check", "two-points",
      {{"eta", "0.1,1"}, {"claim", "stability <= 7 * eta"}, {"claim", "2 * stability <= 9 * eta"}});
  const Plot plot = make_eta_plot(result).value();
  CHECK(std::ranges::contains(plot.rows, Json{"stability <= 7 * eta", "bound", 1, 7, 7, 7}));
  CHECK(!contains_text(plot.rows.dump(), "9 * eta"));
}

}  // namespace
}  // namespace ftpl::testing
