// Solves one round at a table of noise vectors, for `ftpl oracle`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "combinatorial/solution_set.h"
#include "io/table.h"
#include "model/problem.h"
#include "montecarlo/execution_context.h"

namespace ftpl {

struct QueryRequest {
  const Problem& problem;
  std::size_t round;           // from 1 to T + 1
  const NumericTable& sigmas;  // a row of d numbers per query
  std::uint64_t seed;          // of the tie rule
};

struct QueryMinimizers {
  SolutionCount count;
  std::optional<std::vector<std::uint64_t>> indices{};  // in increasing order
};

struct ChoiceCount {
  std::int64_t choice = 0;
  std::size_t count = 0;
};

// A choice identifies the point that the tie rule picked for a row.
class OracleQueries {
 public:
  virtual ~OracleQueries() = default;

  const QueryRequest& get_request() const { return request_; }
  // Solves the rows in order, and all of them unless interrupted.
  void solve_all(const ExecutionContext& execution);

  // One per solved row.
  std::span<const std::int64_t> get_choices() const { return choices_; }
  std::size_t count_tied_rows() const;
  // Each distinct choice. The first `sorted_count` are the most frequent, in order, with equal
  // counts in the order of their points.
  std::vector<ChoiceCount> count_choices(std::size_t sorted_count) const;

  // Whether the points have indices. If so, each choice is its point's index.
  virtual bool has_indices() const = 0;
  virtual std::vector<double> get_point(std::int64_t choice) const = 0;
  // Searches again if the row ties.
  QueryMinimizers find_minimizers(std::size_t row) const;

 protected:
  explicit OracleQueries(const QueryRequest& request);

  std::vector<double> read_rows(std::size_t first, std::size_t count) const;
  void record_choice(std::size_t row, std::int64_t choice, bool is_tied) {
    choices_[row] = choice;
    is_tied_[row] = is_tied ? 1 : 0;
  }

 private:
  virtual std::size_t get_block_size() const = 0;
  // Calls record_choice for each row. Called concurrently.
  virtual void solve_block(std::size_t first, std::size_t count) = 0;
  virtual QueryMinimizers find_tied_minimizers(std::size_t row) const = 0;
  // Whether the point of choice `a` precedes that of `b`.
  virtual bool precedes(std::int64_t a, std::int64_t b) const { return a < b; }

  QueryRequest request_;
  std::vector<std::int64_t> choices_;
  std::vector<std::uint8_t> is_tied_;
};

// The problem and the table must outlive the result. The problem's tie rule must be causal.
std::unique_ptr<OracleQueries> make_enumerated_queries(const QueryRequest& request);
std::unique_ptr<OracleQueries> make_structured_queries(const QueryRequest& request);

}  // namespace ftpl
