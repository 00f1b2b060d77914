#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/limits.h"
#include "io/streamed_file.h"
#include "io/table.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

NumericTable::Storage make_storage(Matrix matrix) {
  const auto owner = std::make_shared<const Matrix>(std::move(matrix));
  return {.owner = owner,
          .bytes = reinterpret_cast<const char*>(owner->values.data()),
          .rows = owner->rows,
          .columns = owner->columns};
}

// A compile-time element size makes each copy one instruction.
template <std::size_t kSize = sizeof(long double)>
void copy_strided(const char* from, std::size_t stride, std::size_t size, std::span<char> to) {
  if constexpr (kSize > 1) {
    if (size != kSize) return copy_strided<std::bit_ceil(kSize) / 2>(from, stride, size, to);
  }
  for (std::size_t i = 0; i * kSize < to.size(); ++i)
    std::memcpy(&to[i * kSize], from + i * stride, kSize);
}

}  // namespace

std::string TableHints::format_cell_context(std::size_t row, std::size_t column) const {
  return describe_cell ? fmt::format(" ({})", describe_cell(row, column)) : "";
}

NumericTable::NumericTable(Storage storage, std::string name, TableHints hints)
    : storage_(std::move(storage)),
      name_(std::move(name)),
      hints_(std::move(hints)),
      summary_{.row_count = rows(), .column_count = columns()} {
  hints_.choose_columns = nullptr;  // it may refer to the caller's locals
}

NumericTable::NumericTable(Matrix matrix, std::string name, TableHints hints)
    : NumericTable(make_storage(std::move(matrix)), std::move(name), std::move(hints)) {}

void NumericTable::copy(std::size_t offset, std::span<double> values) const {
  copy_unchecked(offset, values);
  if (const std::size_t invalid_index = find_first_non_finite(values);
      invalid_index < values.size()) {
    const std::size_t row = (offset + invalid_index) / columns();
    const std::size_t column = (offset + invalid_index) % columns();
    throw_input_error("{}, row {}, column {}{}: expected a finite number, found {}", name_, row + 1,
                      column + 1, hints_.format_cell_context(row, column), values[invalid_index]);
  }
}

void NumericTable::copy_unchecked(std::size_t offset, std::span<double> values) const {
  if (storage_.stream) {
    copy_streamed(offset, values);
  } else if (storage_.column_major || storage_.is_byte_swapped) {
    gather(offset, values);
  } else {
    convert_to_doubles(storage_.element,
                       storage_.bytes + offset * get_element_size(storage_.element), values);
  }
}

void NumericTable::copy_streamed(std::size_t offset, std::span<double> values) const {
  constexpr std::size_t kBufferBytes = 1U << 16U;
  const std::size_t size = get_element_size(storage_.element);
  std::size_t position = storage_.stream_offset + offset * size;
  // Threads split long rows between them, so read-ahead helps only for short rows.
  const std::size_t read_ahead = 8 * columns() * size <= kBufferBytes ? kBufferBytes : 0;
  if (storage_.element == ElementType::kFloat64 && 2 * values.size_bytes() >= read_ahead) {
    return storage_.stream->read_bytes(
        position, {reinterpret_cast<char*>(values.data()), values.size_bytes()});
  }
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), kBufferBytes / size);
    convert_to_doubles(storage_.element,
                       storage_.stream->read_buffered(position, count * size, read_ahead),
                       values.first(count));
    position += count * size;
    values = values.subspan(count);
  }
}

void NumericTable::gather(std::size_t offset, std::span<double> values) const {
  constexpr std::size_t kBatchSize = 256;
  std::array<char, kBatchSize * sizeof(long double)> batch;
  const std::size_t size = get_element_size(storage_.element);
  const std::size_t row_stride = size * (storage_.column_major ? 1 : columns());
  const std::size_t column_stride = size * (storage_.column_major ? rows() : 1);
  std::size_t row = offset / columns();
  std::size_t column = offset % columns();
  for (std::size_t done = 0; done < values.size(); done += kBatchSize) {
    const std::size_t count = std::min(kBatchSize, values.size() - done);
    for (std::size_t filled = 0; filled < count;) {
      const std::size_t run_length = std::min(count - filled, columns() - column);
      copy_strided(storage_.bytes + row * row_stride + column * column_stride, column_stride, size,
                   std::span(batch).subspan(filled * size, run_length * size));
      filled += run_length;
      column += run_length;
      if (column < columns()) continue;
      column = 0;
      ++row;
    }
    for (std::size_t i = 0; storage_.is_byte_swapped && i < count; ++i) {
      std::ranges::reverse(std::span(batch).subspan(i * size, size));
    }
    convert_to_doubles(storage_.element, batch.data(), values.subspan(done, count));
  }
}

Matrix NumericTable::matrix() const {
  const std::size_t entries = rows() * columns();
  require_memory(8.0 * static_cast<double>(entries), name_);
  Matrix all{rows(), columns(), std::vector<double>(entries)};
  parallel_for_chunks(entries, 1U << 15U, [&](std::size_t first, std::size_t size) {
    copy(first, std::span(all.values).subspan(first, size));
  });
  return all;
}

void NumericTable::require_finite() const {
  parallel_for_chunks(rows() * columns(), 1U << 14U, [&](std::size_t first, std::size_t size) {
    std::vector<double> values(size);
    copy(first, values);
  });
}

NumericTable NumericTable::select_entries(std::size_t first_row, std::size_t row_count,
                                          const std::vector<std::size_t>& column_indices) const {
  const std::size_t width = column_indices.size();
  require_memory(8.0 * static_cast<double>(row_count) * static_cast<double>(width), name_);
  Matrix selected{row_count, width, std::vector<double>(row_count * width)};
  std::vector<double> row(columns());
  for (std::size_t i = 0; i < row_count; ++i) {
    copy_unchecked((first_row + i) * columns(), row);
    for (std::size_t j = 0; j < width; ++j) selected.row(i)[j] = row[column_indices[j]];
  }
  return {std::move(selected), name_, hints_};
}

NumericTable NumericTable::transposed() const {
  if (storage_.stream) throw std::logic_error("transposed() needs a table in memory");
  Storage transposed_storage = storage_;
  std::swap(transposed_storage.rows, transposed_storage.columns);
  transposed_storage.column_major = !transposed_storage.column_major;
  NumericTable table(std::move(transposed_storage), name_);
  table.decimal_text_ = decimal_text_;
  table.summary_ = summary_;  // it describes the table as it was read
  return table;
}

}  // namespace ftpl
