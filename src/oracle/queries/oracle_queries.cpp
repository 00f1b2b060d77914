#include "oracle/queries/oracle_queries.h"

#include <algorithm>

#include "runtime/cancellation.h"
#include "runtime/parallel.h"

namespace ftpl {

OracleQueries::OracleQueries(const QueryRequest& request)
    : request_(request), choices_(request.sigmas.rows()), is_tied_(request.sigmas.rows()) {}

void OracleQueries::solve_all(const ExecutionContext& execution) {
  constexpr std::size_t kBlocksPerThread = 32;  // between polls of the execution context
  const std::size_t row_count = request_.sigmas.rows();
  const std::size_t block_size = get_block_size();
  const std::size_t stride = block_size * kBlocksPerThread * get_thread_count();
  std::size_t solved_count = 0;
  Phase phase("answering queries", row_count);
  do {
    const std::size_t count = std::min(stride, row_count - solved_count);
    try {
      parallel_for_chunks(count, block_size, [&](std::size_t first, std::size_t size) {
        solve_block(solved_count + first, size);
        phase.advance(size);
      });
    } catch (const Cancelled&) {
      break;
    }
    solved_count += count;
    if (execution.progress)
      execution.progress(static_cast<double>(solved_count) / static_cast<double>(row_count));
  } while (solved_count < row_count && !is_interrupted(execution));
  choices_.resize(solved_count);
  is_tied_.resize(solved_count);
}

std::size_t OracleQueries::count_tied_rows() const { return std::ranges::count(is_tied_, 1); }

std::vector<ChoiceCount> OracleQueries::count_choices(std::size_t sorted_count) const {
  std::vector<ChoiceCount> distinct;
  if (choices_.empty()) return distinct;
  const auto choice_count = static_cast<std::size_t>(std::ranges::max(choices_)) + 1;
  if (choice_count / 16 <= choices_.size()) {
    std::vector<std::size_t> counts(choice_count);
    for (const std::int64_t choice : choices_) {
      if (counts[choice]++ == 0) distinct.push_back({choice});
    }
    for (ChoiceCount& entry : distinct) entry.count = counts[entry.choice];
  } else {
    std::vector<std::int64_t> sorted = choices_;
    std::ranges::sort(sorted);
    for (const std::int64_t choice : sorted) {
      if (distinct.empty() || distinct.back().choice != choice) distinct.push_back({choice});
      ++distinct.back().count;
    }
  }
  const auto sorted_size = static_cast<std::ptrdiff_t>(std::min(sorted_count, distinct.size()));
  std::partial_sort(distinct.begin(), distinct.begin() + sorted_size, distinct.end(),
                    [this](const ChoiceCount& a, const ChoiceCount& b) {
                      return a.count != b.count ? a.count > b.count : precedes(a.choice, b.choice);
                    });
  return distinct;
}

QueryMinimizers OracleQueries::find_minimizers(std::size_t row) const {
  if (is_tied_[row] != 0) return find_tied_minimizers(row);
  QueryMinimizers minimizers{{1}};
  if (has_indices()) minimizers.indices.emplace(1, static_cast<std::uint64_t>(choices_[row]));
  return minimizers;
}

std::vector<double> OracleQueries::read_rows(std::size_t first, std::size_t count) const {
  std::vector<double> values(count * request_.sigmas.columns());
  request_.sigmas.copy(first * request_.sigmas.columns(), values);
  return values;
}

}  // namespace ftpl
