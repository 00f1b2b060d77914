#include "ftpl/latex.h"

#include <cmath>
#include <random>

#include "bad_input.h"
#include "base/regex.h"
#include "commands/cases.h"
#include "io/files.h"
#include "results/latex/latex_tables.h"
#include "results/latex/latex_text.h"
#include "results/tables/record_table.h"

namespace ftpl::testing {
namespace {

Json make_compared_claim(Interval left, double right, const char* verdict) {
  return {{"name", "c"},
          {"left", Estimate{std::midpoint(left.lower, left.upper), left.lower, left.upper}},
          {"right", Estimate{right, right, right}},
          {"verdict", verdict}};
}

// The numbers in the rows of `table`, in order. The wider type separates them from nearby doubles.
std::vector<long double> parse_latex_numbers(const std::string& table) {
  static const std::regex pattern(R"([$\[ ](-?[0-9.]+)(?:\{\\times\}10\^\{(-?[0-9]+)\})?)");
  const std::string rows = table.substr(table.find("midrule"));
  std::vector<long double> numbers;
  for (std::sregex_iterator match(rows.begin(), rows.end(), pattern), end; match != end; ++match)
    numbers.push_back(std::stold(match->str(1) + ((*match)[2].matched ? "e" + match->str(2) : "")));
  return numbers;
}

}  // namespace

TEST_CASE("a printed interval contains the computed one, and keeps its order with the bound") {
  std::mt19937 random(3);
  const auto draw_power = [&](double least, double greatest) {
    return std::pow(10.0, std::uniform_real_distribution(least, greatest)(random));
  };
  for (int trial = 0; trial < 300; ++trial) {
    const double lower = (trial % 2 == 0 ? 1 : -1) * draw_power(-9, 9);
    const Interval left{lower, lower + std::abs(lower) * draw_power(-12, 0)};
    const double gap = std::abs(lower) * draw_power(-14, -1);
    const double right = trial % 3 == 0   ? left.upper + gap
                         : trial % 3 == 1 ? left.lower - gap
                                          : left.lower + std::min(gap, left.width() / 2);
    const std::string table =
        make_latex_table({{"claims", {make_compared_claim(left, right, "v")}}}, "claims");
    INFO(table);
    const std::vector<long double> printed = parse_latex_numbers(table);
    REQUIRE(printed.size() == 4);  // the estimate, its ends and the bound
    REQUIRE((printed[1] <= left.lower && left.upper <= printed[2]));
    REQUIRE((printed[1] <= printed[0] && printed[0] <= printed[2]));
    REQUIRE((printed[2] < printed[3]) == (trial % 3 == 0));
    REQUIRE((printed[3] < printed[1]) == (trial % 3 == 1));
  }
}

TEST_CASE("a LaTeX table prints infinite and missing values") {
  const std::string table = make_latex_table(Json::parse(R"({"stability": [
      {"round": 1, "eta": 1e-7, "estimate": null, "lower": "-inf", "upper": "inf"},
      {"round": 2, "estimate": 0.5, "lower": 0.25, "upper": 0.75}]})"),
                                             "stability");
  CHECK(table.contains(R"($1$ & $1{\times}10^{-7}$ & -- & $[-\infty,\allowbreak \infty]$ \\)"));
  CHECK(table.contains(R"($2$ & -- & $0.5$ & $[0.25,\allowbreak 0.75]$ \\)"));
}

TEST_CASE("escaped text has no LaTeX syntax") {
  for (const auto& [text, expected] :
       {std::pair{R"(\input{x}%)", R"(\textbackslash{}input\{x\}\%)"},
        {"$a_1^2$ & #~", R"(\$a\_1\textasciicircum{}2\$ \& \#\textasciitilde{})"},
        {"a---b'',,", "a-{}-{}-b'{}',{},"},
        {"<<|!`", R"(\textless{}\textless{}\textbar{}!\textasciigrave{})"},
        {" [1] *", " {}[1] *"},
        {"*\n\nx", "{}*  x"},
        {"é η≤ 中😀", R"(é \ensuremath{\eta}\ensuremath{\leq} {[}U+4E2D]{[}U+1F600])"}}) {
    CHECK(escape_latex(text).source == expected);
  }
  CHECK(escape_latex("00000 00", 1).source == R"(00\allowbreak{}00\allowbreak{}0 00)");
}

TEST_CASE("a long LaTeX table is split, and keeps a violation when it is cut") {
  Json claims(2001, make_compared_claim({1, 2}, 3, "holds"));
  claims.back() = make_compared_claim({4, 5}, 3, "violated");
  const std::string table = make_latex_table({{"claims", claims}}, "claims");
  CHECK(table.contains("violated"));
  CHECK(table.contains("2000 of 2001 rows"));
  CHECK(table.find("toprule") != table.rfind("toprule"));
}

TEST_CASE("a stored result of version 0.1.0 has LaTeX tables") {
  const Result result(Json::parse(read_file(FTPL_SOURCE_DIR "/tests/stored/format-1.json").bytes));
  CHECK(to_latex(result).contains("Lemma 3"));
  for (const std::string& name : RecordTable::list_names(result.json(), true))
    CHECK_MESSAGE(to_latex(result, name).contains("bottomrule"), name);
  check_input_error([&] { to_latex(result, "problem"); }, "expected one of stability");
}

}  // namespace ftpl::testing
