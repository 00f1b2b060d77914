#include <fmt/format.h>

#include <bit>
#include <random>

#include "bad_input.h"
#include "fuzz/readers.h"

namespace ftpl {
namespace {

Matrix parse_csv_text(std::string_view text, std::size_t columns = 0) {
  return parse_table({"f.csv", text, nullptr}, {.columns = columns}).matrix();
}

// Each is the table {{1.5, -2}, {1000.25, 0.125}, {3, 4}}.
const std::vector<std::string> kCsvDialects{
    "1.5,-2\n1000.25,0.125\n3,4",
    "\uFEFF1.5,-2\r\n1000.25,0.125\r\n3,4\r\n",
    "a,b\r1.5,-2\r1000.25,0.125\r3,4\r",
    "1.5\t-2\n1000.25\t0.125\n3\t4\n",
    "  1.5     -2\n1000.25 0.125\n    3    4  \n",
    "1.5 | -2\n1000.25 | 0.125\n3 | 4\n",
    "1.5,\t-2\n1000.25,\t0.125\n3,\t4\n",
    "a;b\n1,5;-2\n1.000,25;0,125\n3;4\n",
    "sep=;\n1,5;\u22122;\n1\u00A0000,25;0,125;\n3;4;\n",
    "1,5 -2\n1000,25 0,125\n3,0 4,0\n",
    "\"a, first\",\"b\nsecond\"\n\"1.5\",\"-2\"\n\"1,000.25\",\"0.125\"\n\"3\",\"4\"\n",
    "\"1,5\",-2\n\"1000,25\",\"0,125\"\n3,4\n",
    "# a b\n1.500000e+00 -2.000000e+00\n1.00025D+03 +.125\n3. 4 # last\n",
    "\n# 5\" note\n1.5,-2\n\n \n1000.25,0.125\n# more\n3,4\n,\n\n,\n",
    "Some losses,,\n,,\n1.5,-2,\n1000.25,0.125,\n3,4,\n",
    "a,b,\n1.5,-2,\n1000.25,0.125,\n3,4,\n",
    "Losses of 2024,\n,\nExported by hand\na,b\n1.5,-2\n1000.25,0.125\n3,4\n",
    "Some losses\n1.5,-2\n1000.25,0.125\n3,4\n",
    ",,\n,a,b\n,1.5,-2\n,1000.25,0.125\n,3,4\n",
    ",a,b\n0,1.5,-2\n1,1000.25,0.125\n2,3,4\n",
    ",0,1\n7,1.5,-2\n2,1000.25,0.125\n9,3,4\n",
    ",Unnamed: 0,a,b\n0,0,1.5,-2\n1,1,1000.25,0.125\n2,2,3,4\n",
    "round,0,1\n1,1.5,-2\n2,1000.25,0.125\n3,3,4\n",
    "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",1000.25,0.125\n\"3\",3,4\n",
    "\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 1000.25 0.125\n\"3\" 3 4\n",
    "name,a,b\nAnn,1.5,-2\nBo Li,1000.25,0.125\nC3,3,4\n",
    "Date,a,b\n2024-01-01 09:30,1.5,-2\n2024-01-02 09:30,1000.25,0.125\n2024-01-03 09:30,3,4\n",
    "1,5;-2;31.01.2024\n1000,25;0,125;01.02.2024\n3;4;02.02.2024\n",
    "a,b,remarks\n1.5,-2,\n1000.25,0.125,see above\n3,4,\n",
    "date,a,b\n20240101,1.5,-2\n20240102,1000.25,0.125\n20240105,3,4\n",
    "% a b\n%comment\n1.5 -2\n% more\n1000.25 0.125\n3 4\n",
    "#a,b\n1.5,-2\n#7,8\n1000.25,0.125\n3,4\n",
    "note,a,b\n,1.5,-2\nholiday,1000.25,0.125\nrain,3,4\n",
    "note,a,b\n,1.5,-2\n,1000.25,0.125\nrain,3,4\n",
    "note,a,b\nNA,1.5,-2\nEU,1000.25,0.125\n,3,4\n",
    "name,a,b\nfirst,1.5,-2\n#2,1000.25,0.125\n%3,3,4\n",
    "rank,a,b\n#1,1.5,-2\n#2,1000.25,0.125\n#3,3,4\n",
    "#,a,b\n1,1.5,-2\n2,1000.25,0.125\n3,3,4\n",
    "round,a,b\n1.0,1.5,-2\n2.0,1000.25,0.125\n3.0,3,4\n",
    "a,b,ID\n1.5,-2,17\n1000.25,0.125,5\n3,4,9\n",
    "\"7203\",\"6758\"\n1.5,-2\n1000.25,0.125\n3,4\n",
    "1-NN,3-NN\n1.5,-2\n1000.25,0.125\n3,4\n",
    "5d,10d\n1.5,-2\n1000.25,0.125\n3,4\n",
    "NA,EU\n1.5,-2\n1000.25,0.125\n3,4\n",
    ("Price,Close,Close\nTicker,A,B\nDate,,\n2024-01-01,1.5,-2\n2024-01-02,1000.25,0.125\n"
     "2024-01-03,3,4\n"),
    ",heads,tails\nno,1.5,-2\nyes,1000.25,0.125\nnone,3,4\n",
    "age,p,q\n<50,1.5,-2\n50-54,1000.25,0.125\n55-59,3,4\n",
    "\"\",\"1\",\"2\"\n\"1\",1.5,-2\n\"2\",1000.25,0.125\n\"3\",3,4\n",
    ",2020,2021\nAnn,1.5,-2\nBo,1000.25,0.125\nCy,3,4\n",
    " a b\n7 1.5 -2\n2 1000.25 0.125\n9 3 4\n",
    "名,α,β\n日1,1.5,-2\n日2,1000.25,0.125\n日3,3,4\n",
    "a,b\n0,1.5,-2\n1,1000.25,0.125\n2,3,4\n",
    R"("n","a","b")"
    "\n"
    R"("say \"hi\", ok",1.5,-2)"
    "\n"
    R"("C:\",1000.25,0.125)"
    "\n"
    R"("5\" ""x""",3,4)",
};

TEST_CASE("every CSV dialect parses to the same matrix") {
  for (const std::string& text : kCsvDialects) {
    CAPTURE(text);
    Matrix table;
    CHECK_NOTHROW(table = parse_csv_text(text));
    CHECK(table.columns == 2);
    CHECK(table.values == std::vector{1.5, -2.0, 1000.25, 0.125, 3.0, 4.0});
  }
  CHECK(parse_csv_text("Title\n\"\"\nx\n1\n2.5\n").values == std::vector{1.0, 2.5});
  CHECK(parse_csv_text("a,b\nTrue,False\nFALSE,true\n").values == std::vector{1.0, 0.0, 0.0, 1.0});
  CHECK(parse_csv_text("1e-400,-1E-5000\n4.9e-324,2\n").values ==
        std::vector{0.0, 0.0, 0x1p-1074, 2.0});
  CHECK(parse_csv_text("  0.6 -0.7\n -0.4  0.2\n").values == std::vector{0.6, -0.7, -0.4, 0.2});
  CHECK(parse_csv_text("0\n0.5\n1\n1.5\n").rows == 4);
  CHECK(parse_csv_text("0.0,1\n1,-3\n").values == std::vector{0.0, 1.0, 1.0, -3.0});
  CHECK(parse_csv_text("# a note\n\n1\n2.5\n").values == std::vector{1.0, 2.5});
  CHECK(parse_csv_text("1,\n2.5,\n", 1).values == std::vector{1.0, 2.5});
  CHECK(parse_csv_text("1\n2.5\n\n").values == std::vector{1.0, 2.5});
  CHECK(parse_csv_text("t,a\n1,5\n2,7\n3,6\n", 1).values == std::vector{5.0, 7.0, 6.0});
}

TEST_CASE("small integers in order are data in a game with labels") {
  CHECK(parse_csv_text(",L,R\nU,0,3\nM,1,0\nD,2,1\n").values ==
        std::vector<double>{0, 3, 1, 0, 2, 1});
  for (const char* text :
       {"Al,rock,0,1\nAl,paper,-1,0\n", ",\"(2,0)\",\"(1,1)\"\n\"(2,0)\",0,1\n\"(1,1)\",-1,0\n"})
    CHECK(parse_csv_text(text).values == std::vector<double>{0, 1, -1, 0});
  CHECK(parse_csv_text("1st,1,-1\n2nd,-1,1\n").values == std::vector<double>{1, -1, -1, 1});
}

TEST_CASE("a row that matches a sum or mean by plausible coincidence is data") {
  CHECK(parse_csv_text("a,b\n10,0\n0,10\n10,10\n").rows == 3);
  CHECK(parse_csv_text("a,b,c\n0,9,-9\n-9,0,9\n9,-9,0\n0,0,0\n").rows == 4);
  CHECK(parse_csv_text("a,b\n0.5,0\n0,1\n1,0\n0,1\n1,0\n0,1\n1,0\n0,1\n1,0\n0,1\n").rows == 10);
}

TEST_CASE("the expected column count or one unambiguous row resolves a decimal comma") {
  for (const char* text : {"0,5\n3,25\n", "0,5,\n3,25,\n", ",0,5\n,3,25\n"}) {
    CHECK(parse_csv_text(text, 2).values == std::vector{0.0, 5.0, 3.0, 25.0});
  }
  CHECK(parse_csv_text("1,0\n0,1\n1,1\n").columns == 2);
  CHECK(parse_csv_text("# a b\n0,5\n3,25\n").columns == 2);
  std::string rows;
  for (int i = 0; i < 300; ++i) rows += "3,25\n";
  CHECK(parse_csv_text(rows + "3,-25\n").columns == 2);
  check_input_error([] { parse_csv_text("x\n1,5\n2,25\n3,75\n", 1); }, "decimal comma");
}

TEST_CASE("interpretations below min_row_count or min_column_count are not considered") {
  const auto read = [](std::string_view text, std::size_t rows, std::size_t columns) {
    return parse_table({"f.csv", text, nullptr},
                       {.min_row_count = rows, .min_column_count = columns});
  };
  constexpr std::string_view kThreeRows = "0,1,2\n5,0,1\n1,2,0\n";
  CHECK(read(kThreeRows, 3, 0).rows() == 3);
  check_input_error([&] { read(kThreeRows, 2, 0); }, "column numbers that pandas writes");
  CHECK(read("3,1\n0,2\n", 0, 2).columns() == 2);
  CHECK(read("0,4\n1,2\n", 0, 2).columns() == 2);
  check_input_error([&] { read("0,4,1\n1,2,1\n", 0, 2); }, "may be data or an index");
}

TEST_CASE("the error for a missing, malformed or ambiguous cell gives its location") {
  const std::vector<std::pair<std::string, std::string>> error_cases{
      {"", "contains no rows"},
      {"a,b\n", "expected a row of numbers"},
      {"1,2\n3,\n5,6\n", "line 2, column 2: expected a finite number, found an empty cell"},
      {"1,2,3\n4,5,6\n7,8,\n", "line 3, column 3"},
      {"1,2,\n4,5,\n7,8,9\n", "line 1, column 3"},
      {"x\nabout 0.5\n1\n2\n", "line 2"},
      {"x\n\uFF15\n1\n2\n", "line 2, column 1"},
      {"1\t\t2\n3\t4\t5\n", "line 1, column 2"},
      {",2\n3,4\n5,6\n", "line 1, column 1"},
      {"x\n1\n\"\"\n2\n", "line 3, column 1"},
      {"\"\"\n1\n2\n", "line 1, column 1"},
      {"a,b\n1,2\n3,NaN\n", "line 3, column 2 \"b\""},
      {"nan,nan\n1,2\n3,4\n", "line 1, column 1"},
      {"a,b\nNA,NA\n1,2\n3,4\n", "line 2, column 1"},
      {"1,2\n#N/A,4\n5,6\n", "line 2, column 1"},
      {"1,2\n#DIV/0!,4\n5,6\n", "line 2, column 1"},
      {"d,a,b\n2024-01-01,,\n2024-01-02,1,2\n2024-01-03,3,4\n", "line 2, column 2"},
      {"a,b,c\n1,2,\n3,4,\n", "line 2, column 3"},
      {"O.5,2\n3,4\n5,6\n", "line 1, column 1"},
      {"1,2\n3,4\nx,5\ny,6\n", "line 3, column 1"},
      {"5%,1\n6%,2\n", "found \"5%\""},
      {"1,2\n3,1e999\n", "found \"1e999\""},
      {"1.5,2\n3\n5,6\n7,8\n", "line 2: expected 2 cells"},
      {"1,2\n3,4,5\n5,6\n7,8\n", "line 2: expected 2 cells"},
      {"a,b\n1,2\na,b\n3,4\n5,6\n", "line 3"},
      {"1,2\n3,4\n5,6\n7,\"8\n9,1\n", "line 4"},
      {"n,a\nx,1\ny,2\nTotal,3\n", "a summary"},
      {"0,5;1\n0.25;2\n", "decimal mark ','"},
      {"1.234;5\n2.500;6\n", "may mean 1.234 or 1234"},
      {"1,234\t5\n2,500\t6\n", "may mean 1234 or 1.234"},
      {"x\n0,5\n3,25\n", "decimal comma"},
      {"0,5\n-3,25\n1,5e-05\n", "line 1: \"0,5\" may be two columns"},
      {"1,0\r\n2\r\n0,75\r\n", "line 2"},
      {"a,b\n1,2\n,\n3,4\n", "line 3: this empty row"},
      {"a,b\n,\n1,2\n3,4\n", "line 2: this empty row"},
      {",\n1.5,2\n3,4\n", "line 1: this empty row"},
      {"1.5;2\r\n;\r\n\r\n3;4\r\n", "line 2: this empty row"},
      {"1.5\t2\n\t\n3\t4\n", "line 2: this empty row"},
      {"1.5 2\n \n3 4\n", "line 2: this empty row"},
      {"\"1.5\",\"2\"\n\"\",\"\"\n\"3\",\"4\"\n", "line 2: this empty row"},
      {"x\n1.5\n\n2\n", "line 3: this empty row"},
      {"a,b,c\n,1,2\n,3,4\n", "line 2, column 1 \"a\""},
      {",a,b\n0,,1.5\n1,,2\n", "line 2, column 2 \"a\""},
      {"\n1.5\n2\n", "line 1: this empty row"},
      {"1.5,2,\n3,4,\n", "line 1: column 3 is empty"},
      {",1.5,2\n,3,4\n", "line 1: column 1 is empty"},
      {"0,1,2\n0.5,1.0,2.0\n", "column numbers that pandas writes"},
      {"0,1,2\n0,1,-1\n-1,0,1\n", "column numbers that pandas writes"},
      {"0,1,2\n0.5,1,2\n1,0.5,0\n", "column numbers that pandas writes"},
      {"0,1\n1,0\n1,1\n", "column numbers that pandas writes"},
      {"0\n4\n2\n", "column numbers that pandas writes"},
      {"0,1\n0.5,1\n1,0.25\n2,3\n", "column numbers that pandas writes"},
      {"0\n0.5\n1\n2\n", "column numbers that pandas writes"},
      {"0\n0.5\n1.0\n1.5\n", "column numbers that pandas writes"},
      {"0\n1\n2\n3\n", "column numbers that pandas writes"},
      {"0\n1e-05\n2e-05\n", "column numbers that pandas writes"},
      {"0,3,1\n1,0,2\n", "may be data or an index"},
      {"1,3,1\n2,0,2\n3,0,2\n", "may be data or an index"},
      {"0,0.5\n1,0.25\n2,1.0\n3,0.75\n", "may be data or an index"},
      {"t,a\n1,5\n2,7\n3,6\n", "may be data or an index"},
      {"rownames,a,b\n1,0.2,0.5\n2,0.9,0.1\n3,0.4,0.3\n", "\"rownames\" is in order"},
      {"year,a,b\n2001,0.2,0.5\n2002,0.9,0.1\n", "\"year\" is in order"},
      {"a,b,year\n1,0,2010\n0,1,2004\n1,1,2001\n", "\"year\" is in order"},
      {"epoch,a,b\n10,0.2,0.5\n20,0.9,0.1\n30,0.4,0.3\n", "\"epoch\" is in order"},
      {"n,a\n1,1\n2,0\n4,1\n8,1\n16,0\n32,1\n", "\"n\" is in order"},
      {"s,a\n0.1,1\n0.2,0\n0.3,1\n0.4,1\n0.5,0\n0.6,1\n", "\"s\" is in order"},
      {"0.0e0 0.2 0.5\n1.0e0 0.9 0.1\n2.0e0 0.4 0.3\n", "column 1 is in order"},
      {"round,square\n3,-1\n-2,4\n", "\"round\" may be data or an index"},
      {"step,a\n0.1,1\n0.5,4\n", "\"step\" may be data or an index"},
      {"a,b,Total\n1,2,3\n0,1,1\n", "\"Total\" may be data or a summary"},
      {"a,b,c\n0.2,0.5,tensor(0.1)\n0.9,0.1,tensor(0.0)\n", "column 3 \"c\""},
      {"a,b\nnp.int64(3),0.5\nnp.int64(1),0.1\n", "column 1 \"a\""},
      {"a,b\n0.5,1/3\n0.1,2/3\n", "column 2 \"b\""},
      {"a,b\n0.5,3 kg\n0.1,2 kg\n", "column 2 \"b\""},
      {"a,b\n0.5,True\n0.1,False\n", "column 2 \"b\""},
      {"a,b\n5%,6%\n1,2\n3,4\n", "line 2, column 1"},
      {"d,a\n2024-01-01,0.2\n2024-01-02,0.9\nStd,0.5\n", "rows = 2 to end the data"},
      {",a\n0,0.2\n1,0.9\nGesamt,1.1\n", "the row \"Gesamt\""},
      {"d,a\n2024-01-01,0.2\n#2024-01-02,0.9\n2024-01-03,0.5\n", "line 3: the row"},
      {"P,C,C\nT,A,B\n2024-01-01,,\n2024-01-02,1,2\n", "line 3, column 2"},
      {"Ann,,\nBo,1,2\nCy,3,1\n", "line 1, column 2"},
      {",x,x\n,1,2\n0,0.5,0.2\n1,0.1,0.7\n", "line 2: the row"},
      {"1,2,3\n0.5,0.1,0.2\n0.3,0.9,0.4\n", "header = true"},
      {"7203,6758\n0.2,0.5\n0.9,0.1\n", "header = true"},
      {"strategy,10,20\nlow,9,5\nhigh,4,10\n", "header = true"},
      {",0.1,0.5\nlow,9,5\nhigh,4,10\n", "header = true"},
      {"rounds,2\na,b,c\n1,5,3\n0,2,1\n", "skip_rows"},
      {"a,b\n1,5,2,5\n3,25,0,5\n", "a header of another width"},
      {" 0.6 0.7\n0.4  0.2\n0.3 0.8 \n", "a cell is missing in each row"},
      {"      0.6  0.7\n0.4        0.2\n0.3  0.8      \n", "a cell is missing in each row"},
      {"a b c\n0.5  1\n0.25  3\n", "a cell is missing in each row"},
      {"a,b\n0.5,€3\n0.1,€2\n", "column 2 \"b\""},
      {"id,n,a\n1,x,1\n2,y,4\n3,Total,5\n", "line 4: the row"},
      {"n,a\nJan,1\nFeb,4\nQ1 total,5\nApr,3\n", "line 4: the row"},
      {"n,a\nx,1\ny,4\nz,2\n,3\n", "line 5: the row"},
      {"n,a,b\nx,0.12,0.5\ny,0.4,0.31\nz,0.9,0.22\nGesamt,1.42,1.03\n",
       "line 5: this row is the sum"},
      {"n,a,b\nx,0.12,0.5\ny,0.4,0.31\nz,0.9,0.22\nMittel,0.473,0.343\n",
       "line 5: this row is the sum"},
      {"a,b,c\n1,5,6\n4,1,5\n3,4,7\n", "\"c\" may be data or a summary"},
      {"t,a\n0.04,1\n0.3,0\n1.2,1\n1.3,0.5\n2.9,0\n3.1,1\n4.7,0\n5,0\n", "\"t\" is in order"},
      {"t,a\n1700000000.1,1\n1700000003.5,0\n1700000009.2,1\n", "\"t\" is in order"},
      {"y,a\n2020,0.1\n2021,0.4\n2020,0.9\n2021,0.3\n", "\"y\" is in order"},
      {"h,a\n1,0.1\n2,0.4\n3,0.9\n4,0.3\n1,0.2\n2,0.8\n3,0.1\n", "\"h\" is in order"},
      {"d,a,b\n2024-01-01,n.a.,n.a.\n2024-01-02,0.5,0.2\n", "units or missing values"},
      {"n,a\nx,0.1\n#y,0.2\nz,0.6\n", "line 3: the row \"#y\" may be data, or a comment"},
      {"step,a,b\n5,3,1\n1,1,8\n2,7,4\n", "\"step\" may be data or an index"},
      {"a,b\n0.1,USD 5\n0.4,USD 3\n", "column 2 \"b\""},
      {"Error 404 not found\n", "only one number"},
      {std::string("1\0,\0002\0", 6), "not UTF-8"},
  };
  for (const auto& error_case : error_cases) {
    CAPTURE(error_case.first);
    check_input_error([&] { parse_csv_text(error_case.first); }, error_case.second);
  }
}

TEST_CASE("a number in a label column throws InputError beyond the sampled rows") {
  std::string text = "a,b,c\n";
  for (int i = 0; i < 1200; ++i) text += "0.5,late,0.25\n";
  CHECK(parse_csv_text(text).columns == 2);
  check_input_error([&] { parse_csv_text(text + "0.5,3,0.25\n"); },
                    "line 1202: column 2 \"b\" has a number");
}

TEST_CASE("coordinates are ordered by their names, and pairs of integers are points") {
  const auto read_points = [](std::string_view text, std::size_t dimension = 0) {
    const TableHints hints{.columns = dimension,
                           .min_row_count = 2,
                           .columns_are_coordinates = true,
                           .rows_are_points = true};
    return parse_table({"f.csv", text, nullptr}, hints).matrix().values;
  };
  const std::vector expected{0.0, 0.0, 2.0, 1.0, 1.0, 3.0};
  for (const char* text : {"0,0\n2,1\n1,3\n", "w2,w1\n0,0\n1,2\n3,1\n", "x1,x0\n0,0\n1,2\n3,1\n",
                           "x,y\n0,0\n2,1\n1,3\n", "w2,name,w1\n0,p,0\n1,q,2\n3,r,1\n"}) {
    CAPTURE(text);
    CHECK(read_points(text) == expected);
  }
  CHECK(read_points("x,y\n0,0\n1,0\n2,5\n") == std::vector<double>{0, 0, 1, 0, 2, 5});
  CHECK(read_points("row,col\n0,0\n0,1\n1,2\n") == std::vector<double>{0, 0, 0, 1, 1, 2});
  constexpr std::string_view kWeighted = "weight,w2,w1\n5,0,0\n4,1,2\n9,3,1\n";
  CHECK(read_points(kWeighted, 2) == expected);
  check_input_error([&] { read_points(kWeighted); }, "only some columns are named");
  check_input_error([&] { read_points("w1,w3\n0,0\n2,1\n"); }, "only some columns are named");
}

TEST_CASE("selection by name does not parse the other columns") {
  for (const char* text : {"x,note,y\n1,,2\n3,n/a,4\n", "# x note y\n1 nan 2\n3 nan 4\n",
                           "x;note;y\n1;\"a;b\";2,0\n3;c.d;4\n"}) {
    const auto select_by_name = [](const auto& names) {
      CHECK(names == std::vector<std::string>{"x", "note", "y"});
      return std::vector<std::size_t>{2, 0};
    };
    const Matrix table =
        parse_table({"f", text, nullptr}, {.choose_columns = select_by_name}).matrix();
    CHECK(table.values == std::vector{2.0, 1.0, 4.0, 3.0});
  }
  check_input_error(
      [] {
        parse_table({"f", "1.5,2\n3,4\n", nullptr},
                    {.choose_columns = [](const auto&) { return std::vector<std::size_t>{}; }});
      },
      "expected a header");
}

TEST_CASE("random doubles round-trip exactly in every dialect, across parallel chunks") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const std::size_t columns = 2 + random() % 4;
    const std::size_t rows = trial < 2 ? 9000 : 2 + random() % 8;
    const char delimiter = ",;\t "[random() % 4];
    const bool commas = delimiter != ',' && random() % 2 == 0;
    const bool indexed = delimiter != ' ' && random() % 2 == 0;
    const char* quote = random() % 3 == 0 ? "\"" : "";
    const char* newline = random() % 2 == 0 ? "\n" : "\r\n";
    std::string text;
    for (std::size_t j = 0; indexed && j < columns; ++j) text += fmt::format("{}c{}", delimiter, j);
    std::vector<double> values;
    for (std::size_t i = 0; i < rows * columns; ++i) {
      if (i % columns == 0) text += newline + (indexed ? std::to_string(i / columns) : "");
      if (indexed || i % columns > 0) text += delimiter;
      values.push_back(std::bit_cast<double>(random() & ~(std::uint64_t{1} << 52U)));
      std::string cell = fmt::format("{0}{1}{0}", quote, values.back());
      if (commas) std::ranges::replace(cell, '.', ',');
      text += cell;
    }
    CAPTURE(text.substr(0, 300));
    CHECK(parse_csv_text(text).values == values);
    const std::size_t line = rows + 2;
    check_input_error([&] { parse_csv_text(text + newline + "nan"); },
                      fmt::format("line {}:", line));
  }
}

TEST_CASE("mutated CSV text throws InputError or gives a valid matrix") {
  constexpr std::string_view kAlphabet = "\",;\t \n\r#.-e019a\xC2\xFF";
  std::mt19937_64 random(2);
  int accepted = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string text = kCsvDialects[random() % kCsvDialects.size()];
    for (std::size_t edits = 1 + random() % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, 1, kAlphabet[random() % kAlphabet.size()]);
    }
    accepted += fuzz::try_table(text) ? 1 : 0;
  }
  CHECK(accepted > 100);
  CHECK(accepted < 1400);
}

}  // namespace
}  // namespace ftpl
