#include <fmt/format.h>

#include "bad_input.h"
#include "io/config_node.h"

namespace ftpl {
namespace {

NumericTable read_with_layout(std::string_view contents, std::string_view keys) {
  const ScratchDirectory directory;
  directory.write("t.csv", contents);
  const std::string toml =
      fmt::format("t = {{ file = 't.csv'{}{} }}", keys.empty() ? "" : ", ", keys);
  return ConfigNode::parse(toml, "p.toml", directory.path()).require("t").table();
}

TEST_CASE("an ordered first row and index words in every name need no layout key") {
  CHECK(read_with_layout("0,0.5,1\n1,0,0.3\n0.2,0.7,0.1\n", "").rows() == 3);
  CHECK(read_with_layout("0.1,0.2,0.3\n0.25,0.35,0.45\n0.91,0.12,0.47\n", "").rows() == 3);
  CHECK(read_with_layout("run 1,run 2,run 3\n7,0.5,2\n3,4,1\n9,1,7\n", "").columns() == 3);
}

TEST_CASE("the layout key named in an error resolves that error") {
  struct Case {
    const char* contents;
    const char* keys;  // the error message names the first key
    std::vector<double> expected;
  };
  const std::vector<Case> cases{
      {"0,1\n1,0\n", "header = false", {0, 1, 1, 0}},
      {"0,1\n1,0\n", "header = true", {1, 0}},
      {"0,1,2\n1,0,1\n2,1,0\n", "header = false", {0, 1, 2, 1, 0, 1, 2, 1, 0}},
      {"strategy,1,2\nlow,9,5\nhigh,4,10\n", "header = true", {9, 5, 4, 10}},
      {"0.1,0.01,0.001\n0.25,0.71,0.13\n0.92,0.15,0.48\n",
       "header = true",
       {0.25, 0.71, 0.13, 0.92, 0.15, 0.48}},
      {"0.1,0.5\n0.2518,0.7113\n0.9244,0.1507\n",
       "header = false",
       {0.1, 0.5, 0.2518, 0.7113, 0.9244, 0.1507}},
      {"600519,000001\n1.5,2.5\n3.5,0.5\n", "header = true", {1.5, 2.5, 3.5, 0.5}},
      {"userId,a,b\n17,0.5,2\n3,4,1\n99,1,7\n", "columns = ['a', 'b']", {0.5, 2, 4, 1, 1, 7}},
      {"a,b,Run #\n0.5,2,1\n4,1,1\n1,7,2\n", "columns = ['a', 'b']", {0.5, 2, 4, 1, 1, 7}},
      {"time,a,b\n0.5,3,2\n0.7,4,1\n2,1,7\n", "columns = ['a', 'b']", {3, 2, 4, 1, 1, 7}},
      {"a,b\n-,-\n1,5\n0,2\n", "header = 2", {1, 5, 0, 2}},
      {"year,a,b\n2001,2,5\n2002,9,1\n", "columns = ['b', 'a']", {5, 2, 1, 9}},
      {"year,a,b\n2001,2,5\n2002,9,1\n", "columns = [1, 3]", {2001, 5, 2002, 1}},
      {"a,b\n0.5,True\n2,False\n", "columns = ['a', 'b']", {0.5, 1, 2, 0}},
      {"1.5,2,\n3,4,\n", "columns = [1, 2]", {1.5, 2, 3, 4}},
      {"rounds,2\n\na,b,c\n1,5,3\n0,2,1\n", "skip_rows = 1", {1, 5, 3, 0, 2, 1}},
      {"n,a\nx,1\ny,2\nTotal,3\n", "rows = 2", {1, 2}},
      {"n,a\nx,1\ny,2\nTotal,3\n", "rows = 3", {1, 2, 3}},
      {"a,b\n1,5\n0,2\nSource: a survey\n", "rows = 2", {1, 5, 0, 2}},
      {"a,b\n1,5\n4,2\n3,3\n8,10\n", "rows = 3", {1, 5, 4, 2, 3, 3}},
      {"a,b\n1,5\n4,2\n3,3\n8,10\n", "rows = 4", {1, 5, 4, 2, 3, 3, 8, 10}},
      {"a,b,c\n0.2,0.6,0.4\n0.7,0.3,0.5\n0.1,0.5,0.3\n",
       "columns = [1, 2]",
       {0.2, 0.6, 0.7, 0.3, 0.1, 0.5}},
      {"a,b\nm,s\n1,5\n0,2\n", "header = 2", {1, 5, 0, 2}},
      {"a,b\nm,s\n1,5\n0,2\n", "skip_rows = 1", {1, 5, 0, 2}},
      {"loss,loss\n0,1\n0.5,2\n4,3\n", "header = 2", {0.5, 2, 4, 3}},
      {"n,a\nx,1\n% growth,7\nz,2\n", "rows = 3", {1, 7, 2}},
      {"set,0.001,0.01,0.1\np,3,2,4\nq,6,5,7\n", "header = true", {3, 2, 4, 6, 5, 7}},
      {"land,2023,2022\np,3100,2500\nq,900,4100\n", "header = true", {3100, 2500, 900, 4100}},
      {"\"3\" 0.1 2\n\"1\" 0.5 3\n", "columns = [2, 3]", {0.1, 2, 0.5, 3}},
      {"x\n0,5\n3,25\n", "delimiter = ';'", {0.5, 3.25}},
      {"0,5\n3,25\n", "delimiter = ','", {0, 5, 3, 25}},
      {" 1 7\n4  2\n3 8 \n", "delimiter = ' '", {1, 7, 4, 2, 3, 8}},
      {"1.250;5\n2.500;6\n", "decimal = '.'", {1.25, 5, 2.5, 6}},
      {"1.250;5\n2.500;6\n", "decimal = ','", {1250, 5, 2500, 6}},
  };
  for (const Case& test : cases) {
    CAPTURE(std::string(test.contents));
    const std::string keys = test.keys;
    check_input_error([&] { read_with_layout(test.contents, ""); }, keys.substr(0, keys.find(' ')));
    CHECK(read_with_layout(test.contents, keys).matrix().values == test.expected);
  }
}

TEST_CASE("a layout key resolves only its own ambiguity") {
  for (const std::string corner : {"", "bid"}) {
    const std::string game = corner + ",10,20,50\n10,0,1,-1\n20,-1,0,1\n50,1,-1,0\n";
    check_input_error([&] { read_with_layout(game, "skip_rows = 1"); }, "row labels");
    check_input_error([&] { read_with_layout(game, "columns = [2, 3, 4]"); }, "header = true");
    CHECK(read_with_layout(game, "header = true, columns = [2, 3, 4]").matrix().values ==
          std::vector<double>{0, 1, -1, -1, 0, 1, 1, -1, 0});
  }
  check_input_error([] { read_with_layout("x,0.5,1\n0.5,0,2\n1,2,0\n", "header = true"); },
                    "row labels");
  check_input_error([] { read_with_layout("1,0.3,2\n2,0.1,4\n3,0.7,1\n", "header = false"); },
                    "an index");
  check_input_error(
      [] { read_with_layout("n,a\nx,1\ny,2\nTotal,3\n", "header = true, columns = [2]"); },
      "a summary");
}

TEST_CASE("a complete layout overrides every rule") {
  CHECK(read_with_layout("3 runs\nid,0,1\n1,5,x\n2,6,y\n",
                         "skip_rows = 1, header = true, columns = ['id', '0']")
            .matrix()
            .values == std::vector{1.0, 5.0, 2.0, 6.0});
  CHECK(read_with_layout("n,a\nmedian,1\nmean,2\n", "skip_rows = 0, header = true, columns = [2]")
            .rows() == 2);
  CHECK(read_with_layout("# a,b\n1,2\n3,4\n", "header = true, columns = ['b']").matrix().values ==
        std::vector{2.0, 4.0});
}

TEST_CASE("a layout that is inconsistent with its file throws InputError") {
  for (const auto& [keys, message] : std::vector<std::pair<std::string, std::string>>{
           {"columns = ['c']", "one column named \"c\", found 0"},
           {"columns = ['a']", "one column named \"a\", found 2"},
           {"columns = [4]", "there are only 3"},
           {"columns = [0]", "from 1"},
           {"columns = ['b', 3]", "column 3 twice"},
           {"columns = []", "a list of names"},
           {"header = 0", "true, false"},
           {"header = false", "line 1, column 1"},
           {"header = 3", "no rows of data"},
           {"skip_rows = 9", "no rows of data"},
           {"rows = 3", "only 2 rows"},
           {"delimiter = 'x'", "t.delimiter"},
           {"skiprows = 1", "skip_rows"}}) {
    check_input_error([&] { read_with_layout("a,a,b\n1,5,3\n0,2,1\n", keys); }, message);
  }
}

TEST_CASE("the summary gives the shape, and what was used and skipped") {
  const NumericTable table =
      read_with_layout("Title,,,\n# note\nid,a,note,b\n1,5,x,3\n\n2,0,y,1\n,,,\n", "");
  const TableSummary& summary = table.summary();
  CHECK(summary.key == "t");
  CHECK(summary.file == "t.csv");
  CHECK(std::pair(summary.row_count, summary.column_count) == std::pair(2UZ, 2UZ));
  CHECK(summary.header_line == 3);
  CHECK(summary.names == std::vector<std::string>{"id", "a", "note", "b"});
  CHECK(summary.used_columns == std::vector{1UZ, 3UZ});
  CHECK(summary.skipped_columns == std::vector{0UZ, 2UZ});
  CHECK(summary.skipped_row_count == 3);
  CHECK(table.transposed().summary().key == "t");
  CHECK(table.transposed().is_decimal_text());
  CHECK(read_with_layout("# a b\n1 5\n0 2\n", "").summary().skipped_row_count == 0);
}

TEST_CASE("the error for an unsupported file format names the format") {
  using namespace std::string_view_literals;
  for (const auto& [contents, name] : std::vector<std::pair<std::string_view, std::string>>{
           {"PK\3\4\0\0arr_0.npy"sv, ".npz archive"},
           {"PK\3\4\0\0[Content_Types].xml"sv, ".xlsx workbook"},
           {"MATLAB 5.0 MAT-file, Platform: posix\0"sv, "MATLAB .mat"},
           {"\x1F\x8B\x08\0"sv, "gzip -dc"},
           {"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"}}) {
    check_input_error([&] { read_with_layout(contents, ""); }, name);
  }
}

TEST_CASE("only dots between the parts of a key count towards its depth") {
  const auto repeat = [](std::string_view part, int count) {
    std::string text;
    while (count-- > 0) text += part;
    return text;
  };
  const std::string sum = repeat("0.5 - ", 2000) + "1";
  for (const std::string quote : {"\"", "'", "\"\"\"", "'''"}) {
    const std::string toml =
        fmt::format("# {0}\nf = {1}{0}{1}\ng = [{2}]", sum, quote, repeat("0.5, ", 99));
    CHECK(ConfigNode::parse(toml, "p", {}).require("f").text() == sum);
  }
  for (const char* part : {"a.", "\"=\".", "'#' . ", "\"\\\"=\".", "\"\".", "a\u00A0.\u00A0"}) {
    for (const char* form :
         {"{}z = 1", "[{}z]", "s = \"\"\"\"a\"\"\"\"\nt = {{ {}z = 1 }}", "s = '\\'\n{}z = 1"}) {
      const std::string toml = fmt::format(fmt::runtime(form), repeat(part, 100'000));
      check_input_error([&] { ConfigNode::parse(toml, "p", {}); }, "nested too deeply");
    }
  }
  const std::string nested = repeat(repeat("a.", 16) + "a = { ", 250) + repeat("}", 250);
  check_input_error([&] { ConfigNode::parse(nested, "p", {}); }, "nested too deeply");
  // toml++ has undefined behaviour on these unless toml.cpp corrects it.
  for (const char* toml : {"[.a]", "a = 1 \u00E9", "\u03B1 = 1"}) {
    check_input_error([&] { ConfigNode::parse(toml, "p", {}); }, "not valid TOML");
  }
}

}  // namespace
}  // namespace ftpl
