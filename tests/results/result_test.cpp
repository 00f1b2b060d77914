#include "results/result.h"

#include <doctest/doctest.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "results/tables/table.h"

namespace ftpl {
namespace {

TEST_CASE("printed interval bounds round outward") {
  CHECK(format_estimate_with_interval({0.12345, 0.12199, 0.12501}) == "0.1235 [0.1219, 0.1251]");
  CHECK(format_estimate_with_interval({-0.12345, -0.12501, -0.12199}) ==
        "-0.1235 [-0.1251, -0.1219]");
  // The double 0.1 lies above one tenth, and 0.3 below three tenths.
  CHECK(format_estimate_with_interval({0.1, 0.1, 0.1}) == "0.1 [0.1, 0.100000001]");
  CHECK(format_estimate_with_interval({0.3, 0.3, 0.3}) == "0.3 [0.299999999, 0.3]");
  CHECK(format_estimate_with_interval({0, 0, 0}) == "0 [0, 0]");
  CHECK(format_estimate_with_interval({1, -HUGE_VAL, 2}) == "1 [-inf, 2]");
}

TEST_CASE("JSON text encodes infinity, NaN and invalid UTF-8") {
  const Result result(
      Json{{"a", Json::array({{{"b", -HUGE_VAL}, {"c", NAN}}, {{"b", 0.1}}})}, {"title", "\xff"}});
  const Json parsed = Json::parse(result.json_text());
  CHECK(parsed.at("a")[0].at("b") == "-inf");
  CHECK(number(parsed.at("a")[0].at("b")) == -HUGE_VAL);
  CHECK(std::isnan(number(parsed.at("a")[0].at("c"))));
  CHECK(number(parsed.at("a")[1].at("b")) == 0.1);
  CHECK(parsed.at("title") == "\uFFFD");
}

TEST_CASE("table text is aligned and has no control characters") {
  Table table{.title = "`a` <b> \033[2J",
              .columns = {"name", "unused", "n"},
              .rows = {{{"x"}, {}, make_count_cell(100)}, {{"longer"}, {}, make_count_cell(7)}}};
  table.drop_empty_columns();
  CHECK(format_tables({&table, 1}) ==
        "`a` <b>  [2J\n  name      n\n  x       100\n  longer    7\n");
}

TEST_CASE("long sentences are wrapped and long commands are not") {
  const std::string word(98, 'a');
  const std::string command = "Replay: ftpl check '" + word + "  b.toml' --round 2";
  const Table table{.notes = {word + " ends here.", command}};
  CHECK(format_tables({&table, 1}) == word + "\n  ends here.\n" + command + "\n");
}

}  // namespace
}  // namespace ftpl
