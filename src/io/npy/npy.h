// Reads NumPy's .npy format, versions 1 to 3: any real dtype, in C or Fortran order.
#pragma once

#include <string_view>

#include "io/files.h"
#include "io/table.h"

namespace ftpl {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// A one-dimensional array is one row if its length equals hints.columns, and otherwise one column.
NumericTable parse_npy(const FileBytes& file, const TableHints& hints, const TableLayout& layout);

// Whether `bytes` is exactly the output of write_npy for some vector.
bool is_int64_vector(std::string_view bytes);

// Atomically writes a float64 array with `column_count` columns, in C order.
void write_npy_matrix(const std::filesystem::path& path, std::span<const double> values,
                      std::size_t column_count);
// Whether `bytes` has the header of write_npy_matrix, which no array that NumPy saves has.
bool is_written_matrix(std::string_view bytes);

}  // namespace ftpl
