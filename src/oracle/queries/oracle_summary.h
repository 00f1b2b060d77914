// The result of `ftpl oracle`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "oracle/queries/oracle_queries.h"

namespace ftpl {

struct ChosenPoint {
  std::optional<std::int64_t> index;
  std::vector<double> coordinates;
};

struct OracleSummary {
  struct FrequentPoint {
    ChosenPoint point;
    std::size_t count = 0;
  };
  struct Row {
    ChosenPoint point;
    QueryMinimizers minimizers;
  };

  std::size_t round = 0;
  std::size_t vector_count = 0;
  std::size_t tied_count = 0;
  std::size_t distinct_count = 0;
  std::vector<FrequentPoint> most_frequent{};
  std::vector<Row> rows{};  // one per vector, or none
  bool rests_on_rounding = false;
};

OracleSummary summarize_queries(const OracleQueries& queries, bool with_rows);

}  // namespace ftpl
