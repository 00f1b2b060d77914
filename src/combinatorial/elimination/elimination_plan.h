// The junction tree of a cost layout on a grid, as the steps of bucket elimination. BucketStep
// describes the indices of each step's arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <span>
#include <vector>

#include "combinatorial/min_plus/min_plus.h"
#include "combinatorial/structured_domain.h"

namespace ftpl {

struct BucketFactor {
  std::size_t factor = 0;
  // In `index_maps`: the index in the factor's table for each entry of the step.
  std::size_t map_offset = 0;
};

// What a step needs beside its BucketStep, outside the kernels.
struct BucketScope {
  // The separator and then the step's own coordinate, in the order of the entries' indices.
  std::vector<std::uint32_t> coordinates{};
  std::size_t own_table_offset = 0;     // of the factor of the coordinate alone, or 0
  std::vector<BucketFactor> factors{};  // the others
};

struct EliminationPlan {
  CostLayout layout;
  std::vector<Level> level_counts;

  // One for each coordinate that has several levels and occurs in a factor.
  std::vector<BucketStep> steps{};
  std::vector<BucketScope> scopes{};
  std::vector<std::uint32_t> children{};
  std::vector<std::uint32_t> index_maps{};  // equal maps share their storage
  // The other coordinates that have several levels.
  std::vector<std::uint32_t> linear_coordinates{};
  // Of each coordinate in a row of breakpoints, and then the row's size.
  std::vector<std::size_t> breakpoint_offsets{};

  std::size_t entry_count = 0;  // of all steps
  std::size_t table_size = 0;
  std::size_t scratch_offset = 0;
  std::size_t workspace_size = 0;

  EliminationView get_view() const {
    return {steps, children.data(), index_maps.data(), scratch_offset};
  }
  std::span<const std::uint32_t> get_children(const BucketStep& step) const {
    return std::span(children).subspan(step.first_child, step.child_count);
  }
  const std::uint32_t* get_parent_map(const BucketStep& child) const {
    return &index_maps[child.parent_map_offset];
  }

  // Writes `table_size` values, which each step's table_offset indexes.
  void fill_tables(std::span<const double> costs, std::span<double> tables) const;
};

// Fails if the steps would have more than kMaxTransitions entries. Several factors may have the
// same coordinates with more than one level.
std::expected<EliminationPlan, RejectedFactor> make_elimination_plan(
    const CostLayout& layout, std::vector<Level> level_counts);

}  // namespace ftpl
