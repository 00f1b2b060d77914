#include "io/edge_list.h"

#include <fmt/format.h>

#include "bad_input.h"

namespace ftpl {
namespace {

// Returns the edges of a file as "from>to from>to ...".
std::string parse_test_edges(std::string_view text, const std::string& layout_keys = "",
                             const std::vector<std::string>& known_nodes = {}) {
  const ScratchDirectory directory;
  directory.write("edges.csv", text);
  const ConfigNode file = ConfigNode::parse("edges = { file = 'edges.csv'" + layout_keys + " }",
                                            "test", directory.path());
  std::string description;
  for (const auto& [from, to] : read_edge_list(file.require("edges"), known_nodes).edges)
    description += fmt::format("{}{}>{}", description.empty() ? "" : " ", from, to);
  return description;
}

TEST_CASE("edge lists with integer nodes are read as common programs write them") {
  for (const char* text : {
           "0,1\n1,2\n0,2\n",
           "\uFEFFfrom,to\r\n0,1\r\n1,2\r\n0,2\r\n\r\n",
           "sep=;\nfrom;to\n0;1\n1;2\n0;2\n",
           "Roads,\nExported in 2024,\n,\nfrom,to\n0,1\n1,2\n0,2\n",
           "from;to\r0;1\r1;2\r0;2",
           "a\tb\n0\t1\n1\t2\n0\t2\n",
           "0, 1\n1, 2\n0, 2\n",
           "0,\t1\n1,\t2\n0,\t2\n",
           "target,source\n1,0\n2,1\n2,0\n",
           "from,to,cost\n0,1,0.5\n1,2,\n0,2,7\n",
           ",from,to\n0,0,1\n1,1,2\n2,0,2\n",                     // pandas
           ",0,1\n0,0,1\n1,1,2\n2,0,2\n",                         // pandas, without names
           "\"V1\" \"V2\"\n\"1\" 0 1\n\"2\" 1 2\n\"3\" 0 2\n",    // R's write.table
           "0 1 {}\n1 2 {'weight': 3, 'a': 1}\n0 2 {}\n",         // NetworkX
           "# to from\n1.000e+00 0.000e+00\n2.0 1.0\n2.0 0.0\n",  // numpy.savetxt
           "# A graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n0\t2\n",
       }) {
    CAPTURE(text);
    CHECK(parse_test_edges(text) == "0>1 1>2 0>2");
  }
}

TEST_CASE("edge lists with named nodes need no header") {
  CHECK(parse_test_edges("s,a\na,t\n") == "s>a a>t");
  CHECK(parse_test_edges("Source,Target\ns,a\na,t\n") == "s>a a>t");
  CHECK(parse_test_edges("s,1\n1,2\n") == "s>1 1>2");
  CHECK(parse_test_edges("s,t\n1,2\n", "", {"s", "t"}) == "s>t 1>2");
  CHECK(parse_test_edges("New York,\"Paris, \"\"TX\"\"\"\nNew York,NA\n") ==
        "New York>Paris, \"TX\" New York>NA");
  CHECK(parse_test_edges("1.1,1.10\n1.10,007\n") == "1.1>1.10 1.10>007");
}

TEST_CASE("an ambiguous edge list is refused until its layout is stated") {
  for (const char* text : {"a,b\nc,d\n", "u,v\nv,w\n", "0,1\n0,1\n1,2\n", "0,1\na,b\n",
                           "0,1\n1,2\n1,3\n", "3 2\n0 1\n1 2\n", "start,end\nstart,a\n"})
    check_input_error([&] { parse_test_edges(text); }, "may be an edge or the header");
  check_input_error([] { parse_test_edges("0,1\n1,2\n2,3\n", "", {"1", "3"}); }, "header = true");
  CHECK(parse_test_edges("a,b\nc,d\n", ", header = true") == "c>d");
  CHECK(parse_test_edges("a,b\nc,d\n", ", header = false") == "a>b c>d");
  check_input_error([] { parse_test_edges("0,1,5\n1,2,6\n"); }, "columns = [...]");
  CHECK(parse_test_edges("0,1,5\n1,2,6\n", ", columns = [2, 1]") == "1>0 2>1");
  CHECK(parse_test_edges("Roads\n3,1\n1,2\nend\n", ", skip_rows = 1, rows = 2") == "3>1 1>2");
}

TEST_CASE("a node of one edge that is spelled nearly like another is refused unless quoted") {
  check_input_error([] { parse_test_edges("home,a\nHome,b\na,b\n", ", header = false", {"home"}); },
                    "line 2: the node \"Home\"");
  check_input_error([] { parse_test_edges("s,mid\nmid,t\nmid.,t\n"); }, "misspelling of \"mid\"");
  CHECK(parse_test_edges("s,mid\nmid,t\n\"Mid\",t\n") == "s>mid mid>t Mid>t");
  CHECK(parse_test_edges("s,a\ns,A\n") == "s>a s>A");
}

TEST_CASE("a defective edge is reported with its line") {
  check_input_error([] { parse_test_edges("5,1\n1,\n"); }, "line 2, column 2: expected a node");
  check_input_error([] { parse_test_edges("5,1\n1,NA\n"); }, "line 2, column 2: expected a node");
  check_input_error([] { parse_test_edges("5,1\n#N/A,2\n"); }, "line 2, column 1: expected a node");
  check_input_error([] { parse_test_edges("5,1\n,\n1,2\n"); }, "line 2: this edge has no nodes");
  check_input_error([] { parse_test_edges("5,1\n1,2\n2,3,4\n"); }, "line 3: expected an edge");
  check_input_error([] { parse_test_edges("5,\n1,2\n2,3\n"); }, "line 1: expected an edge");
  check_input_error([] { parse_test_edges("\n"); }, "contains no edges");
}

}  // namespace
}  // namespace ftpl
