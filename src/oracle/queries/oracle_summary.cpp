#include "oracle/queries/oracle_summary.h"

#include <algorithm>

namespace ftpl {

OracleSummary summarize_queries(const OracleQueries& queries, bool with_rows) {
  constexpr std::size_t kMaxFrequentPoints = 10;
  const auto describe_choice = [&](std::int64_t choice) {
    return ChosenPoint{queries.has_indices() ? std::optional(choice) : std::nullopt,
                       queries.get_point(choice)};
  };
  const std::span<const std::int64_t> choices = queries.get_choices();
  const std::vector<ChoiceCount> distinct = queries.count_choices(kMaxFrequentPoints);
  OracleSummary summary{queries.get_request().round, choices.size(), queries.count_tied_rows(),
                        distinct.size()};
  for (std::size_t i = 0; i < std::min(distinct.size(), kMaxFrequentPoints); ++i)
    summary.most_frequent.push_back({describe_choice(distinct[i].choice), distinct[i].count});
  for (std::size_t row = 0; with_rows && row < choices.size(); ++row)
    summary.rows.push_back({describe_choice(choices[row]), queries.find_minimizers(row)});
  const auto& undecided_tie = queries.get_request().problem.oracle.undecided_tie;
  summary.rests_on_rounding = undecided_tie && *undecided_tie;
  return summary;
}

}  // namespace ftpl
