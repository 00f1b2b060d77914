#include "montecarlo/block_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/scratch_buffer.h"
#include "montecarlo/sparse_sampler.h"
#include "numeric/simd/array_loops.h"

namespace ftpl {
namespace {

double get_scale(Interval range) { return range.width() > 0 ? range.width() : 1; }

void require_in_range(double value, std::uint64_t draw, Interval range) {
  if (range.contains(value)) return;
  throw std::logic_error(fmt::format("draw {} gave {}, outside its proved range [{}, {}]", draw,
                                     value, range.lower, range.upper));
}

BlockSummary summarize_column(std::span<const double> values, std::uint64_t first, Interval range,
                              double centre) {
  BlockSummary summary;
  summary.sums.count = static_cast<double>(values.size());
  const double scale = get_scale(range);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!range.contains(values[i])) require_in_range(values[i], first + i, range);
    const double scaled = (values[i] - range.lower) / scale;
    summary.sums.sum += scaled;
    summary.sums.squares += (scaled - centre) * (scaled - centre);
    summary.record.update_maximum({values[i], first + i});
  }
  return summary;
}

std::vector<BlockSummary> summarize_rows(const Sampler& sampler, std::uint64_t first,
                                         std::size_t count, std::span<const Interval> ranges,
                                         std::span<const ConfidenceSequence> sequences) {
  const std::size_t width = ranges.size();
  const std::size_t chunk_size = sampler.get_row_chunk_size();
  ScratchBuffer rows(chunk_size * width, ScratchBuffer::Uninitialized{});
  ScratchBuffer storage(ColumnMoments::kArrayCount * width);
  const ColumnMoments moments(storage.values());
  for (std::size_t q = 0; q < width; ++q) {
    moments.lower[q] = ranges[q].lower;
    moments.scale[q] = get_scale(ranges[q]);
    moments.centre[q] = sequences[q].centre();
    moments.minimum[q] = HUGE_VAL;
    moments.maximum[q] = -HUGE_VAL;
  }
  for (std::size_t done = 0; done < count; done += chunk_size) {
    const std::span<double> chunk = rows.values().first(std::min(chunk_size, count - done) * width);
    sampler.draw_by_rows(first + done, chunk);
    add_rows_to_moments(chunk, static_cast<double>(done), moments);
  }
  std::vector<BlockSummary> summaries(width);
  for (std::size_t q = 0; q < width; ++q) {
    const std::uint64_t record_draw = first + static_cast<std::uint64_t>(moments.maximum_row[q]);
    require_in_range(moments.maximum[q], record_draw, ranges[q]);
    require_in_range(std::isnan(moments.sum[q]) ? moments.sum[q] : moments.minimum[q], first,
                     ranges[q]);
    summaries[q] = {{static_cast<double>(count), moments.sum[q], moments.squares[q]},
                    {moments.maximum[q], record_draw}};
  }
  return summaries;
}

std::vector<BlockSummary> summarize_sparse_draws(const SparseSampler& sampler, std::uint64_t first,
                                                 std::size_t count,
                                                 std::span<const Interval> ranges,
                                                 std::span<const ConfidenceSequence> sequences) {
  std::vector<BlockSummary> summaries(ranges.size());
  const auto add_values = [&](std::size_t q, double value, double value_count) {
    const double scaled = (value - ranges[q].lower) / get_scale(ranges[q]);
    const double deviation = scaled - sequences[q].centre();
    summaries[q].sums.count += value_count;
    summaries[q].sums.sum += value_count * scaled;
    summaries[q].sums.squares += value_count * deviation * deviation;
  };
  std::vector<SparseValue> entries = sampler.draw_sparse(first, count);
  if (!std::ranges::is_sorted(entries, {}, &SparseValue::row))
    std::ranges::stable_sort(entries, {}, &SparseValue::row);
  std::vector<std::size_t> first_zero_rows(ranges.size());
  for (const auto& [row, q, value] : entries) {
    if (value == 0) continue;
    require_in_range(value, first + row, ranges[q]);
    add_values(q, value, 1);
    summaries[q].record.update_maximum({value, first + row});
    if (first_zero_rows[q] == row) ++first_zero_rows[q];
  }
  for (std::size_t q = 0; q < ranges.size(); ++q) {
    if (first_zero_rows[q] == count) continue;
    require_in_range(0, first + first_zero_rows[q], ranges[q]);
    add_values(q, 0, static_cast<double>(count) - summaries[q].sums.count);
    summaries[q].record.update_maximum({0, first + first_zero_rows[q]});
  }
  return summaries;
}

}  // namespace

std::vector<BlockSummary> summarize_draws(const Sampler& sampler, std::uint64_t first,
                                          std::size_t count, std::span<const Interval> ranges,
                                          std::span<const ConfidenceSequence> sequences) {
  if (const auto* sparse = dynamic_cast<const SparseSampler*>(&sampler))
    return summarize_sparse_draws(*sparse, first, count, ranges, sequences);
  if (sampler.get_row_chunk_size() > 0)
    return summarize_rows(sampler, first, count, ranges, sequences);
  ScratchBuffer scratch(count * ranges.size());
  sampler.draw(first, count, scratch.values());
  std::vector<BlockSummary> summaries(ranges.size());
  for (std::size_t q = 0; q < ranges.size(); ++q) {
    summaries[q] = summarize_column(scratch.values().subspan(q * count, count), first, ranges[q],
                                    sequences[q].centre());
  }
  return summaries;
}

}  // namespace ftpl
