#include "base/spelling_suggestion.h"

#include <doctest/doctest.h>

#include <vector>

namespace ftpl {

TEST_CASE("format_suggestion returns the nearest name within the edit distance threshold") {
  const std::vector<std::string> known{"dimension", "lower", "upper", "eta", "beta", "T"};
  CHECK(format_suggestion("dimensions", known) == " (did you mean 'dimension'?)");
  CHECK(format_suggestion("lwoer", known) == " (did you mean 'lower'?)");
  CHECK(format_suggestion("Eta", known) == " (did you mean 'eta'?)");
  CHECK(format_suggestion("t", known) == " (did you mean 'T'?)");
  CHECK(format_suggestion("x", known).empty());
  CHECK(format_suggestion("colour", known).empty());
  CHECK(format_suggestion("eta", {}).empty());
}

}  // namespace ftpl
