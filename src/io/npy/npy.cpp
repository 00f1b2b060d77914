#include "io/npy/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>

#include "base/atomic_write.h"
#include "base/error.h"
#include "io/streamed_file.h"

namespace ftpl {
namespace {

constexpr char kNativeByteOrder = std::endian::native == std::endian::little ? '<' : '>';

// The header is a Python dictionary: {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
class NpyHeader {
 public:
  explicit NpyHeader(const FileBytes& file) : name_(file.name) {
    const std::string_view bytes = file.bytes;
    constexpr std::size_t kLengthOffset = 8;
    if (bytes.size() < kLengthOffset + 4) throw_truncated_header();
    const int version = static_cast<unsigned char>(bytes[kNpyMagic.size()]);
    if (version < 1 || version > 3) {
      throw_input_error("{} is in version {} of the .npy format: expected 1, 2 or 3", name_,
                        version);
    }
    const std::size_t start = kLengthOffset + (version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t i = start; i-- > kLengthOffset;) {
      length = length * 256 + static_cast<unsigned char>(bytes[i]);
    }
    if (bytes.size() - start < length) throw_truncated_header();
    text_ = bytes.substr(start, length);
    data_ = bytes.substr(start + length);
  }

  std::string_view data() const { return data_; }

  std::string_view type() const {
    const std::string_view value = find_value("descr");
    if (value.starts_with('[')) {
      throw_input_error(
          "{0} contains a record array, and a table must be a plain one: run "
          "numpy.save(\"table.npy\", "
          "numpy.lib.recfunctions.structured_to_unstructured(numpy.load({0:?})[FIELDS])) after "
          "import "
          "numpy.lib.recfunctions, where FIELDS is a list of the numeric fields' names",
          name_);
    }
    return value.substr(1, value.find(value[0], 1) - 1);
  }

  bool fortran_order() const {
    const std::string_view value = find_value("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) throw_malformed_header();
    return value.starts_with("True");
  }

  std::vector<std::size_t> shape() const {
    std::string_view remaining = find_value("shape");
    if (!remaining.starts_with('(')) throw_malformed_header();
    std::vector<std::size_t> sizes;
    // Python 2 wrote an L after each size.
    for (remaining = skip_characters(remaining.substr(1), " "); !remaining.starts_with(')');
         remaining = skip_characters(remaining, "L, ")) {
      const auto [end, error] =
          std::from_chars(remaining.begin(), remaining.end(), sizes.emplace_back());
      if (error != std::errc()) throw_malformed_header();
      remaining = {end, remaining.end()};
    }
    return sizes;
  }

 private:
  [[noreturn]] void throw_truncated_header() const {
    throw_input_error("{} is truncated inside its header", name_);
  }
  [[noreturn]] void throw_malformed_header() const {
    throw_input_error("{} has a malformed .npy header: {}", name_, quote_excerpt(text_));
  }

  std::string_view skip_characters(std::string_view text, std::string_view characters) const {
    const std::size_t next = text.find_first_not_of(characters);
    if (next == std::string_view::npos) throw_malformed_header();
    return text.substr(next);
  }

  std::string_view find_value(std::string_view key) const {
    const std::size_t key_offset = text_.find(key);
    if (key_offset == std::string_view::npos) throw_malformed_header();
    return skip_characters(skip_characters(text_.substr(key_offset + key.size()), "'\""), ": ");
  }

  std::string name_;
  std::string_view text_;
  std::string_view data_;
};

void read_npy_type(const std::string& name, std::string_view type, NumericTable::Storage& storage) {
  using enum ElementType;
  constexpr std::array<std::pair<char, ElementType>, 13> kKinds{{{'b', kUint8},
                                                                 {'i', kInt8},
                                                                 {'i', kInt16},
                                                                 {'i', kInt32},
                                                                 {'i', kInt64},
                                                                 {'u', kUint8},
                                                                 {'u', kUint16},
                                                                 {'u', kUint32},
                                                                 {'u', kUint64},
                                                                 {'f', kFloat16},
                                                                 {'f', kFloat32},
                                                                 {'f', kFloat64},
                                                                 {'f', kLongDouble}}};
  for (const char order : {'<', '>', '|', '='}) {
    for (const auto& [kind, element] : kKinds) {
      if (type != fmt::format("{}{}{}", order, kind, get_element_size(element))) continue;
      storage.element = element;
      storage.is_byte_swapped = (order == '<' || order == '>') && order != kNativeByteOrder;
      return;
    }
  }
  throw_input_error(
      "{} contains entries of type {}: expected real numbers, as from array.astype(float)", name,
      quote_excerpt(type));
}

// Version 1.0, padded so that the data begin at byte 128.
std::string make_npy_header(std::string_view fields) {
  constexpr char kHeaderLength = 118;
  return fmt::format("{}{}{:{}}\n", kNpyMagic, std::string{1, 0, kHeaderLength, 0}, fields,
                     kHeaderLength - 1);
}

std::string make_vector_header(std::size_t size) {
  return make_npy_header(fmt::format(
      "{{'descr': '{}i8', 'fortran_order': False, 'shape': ({},), }}", kNativeByteOrder, size));
}

// The format allows any order of the keys. This one differs from NumPy's, and so marks the file.
std::string get_matrix_fields_prefix() {
  return fmt::format("{{'fortran_order': False, 'descr': '{}f8', 'shape': (", kNativeByteOrder);
}

NumericTable apply_layout(NumericTable table, const TableLayout& layout) {
  if (layout.header_rows.value_or(0) > 0 || layout.delimiter || layout.decimal_mark) {
    throw_input_error("{} is a .npy file: expected no header, delimiter or decimal", table.name());
  }
  const std::size_t first_row = layout.skip_rows.value_or(0);
  if (first_row == 0 && !layout.row_count && layout.columns.empty()) return table;
  if (first_row + layout.row_count.value_or(1) > table.rows()) {
    throw_input_error("{} has {} rows, too few for skip_rows and rows", table.name(), table.rows());
  }
  std::vector<std::size_t> used(table.columns());
  std::ranges::iota(used, 0);
  std::vector<std::size_t> skipped;
  if (!layout.columns.empty()) {
    skipped = std::exchange(
        used, layout.find_columns(std::vector<std::string>(table.columns()), table.name()));
    std::erase_if(skipped, [&](std::size_t j) { return std::ranges::contains(used, j); });
  }
  NumericTable selected =
      table.select_entries(first_row, layout.row_count.value_or(table.rows() - first_row), used);
  selected.summary().used_columns = std::move(used);
  selected.summary().skipped_columns = std::move(skipped);
  selected.summary().skipped_row_count = table.rows() - selected.rows();
  return selected;
}

}  // namespace

NumericTable parse_npy(const FileBytes& file, const TableHints& hints, const TableLayout& layout) {
  if (hints.choose_columns) {
    throw_input_error("{} is a .npy file, which names no columns: expected CSV with a header",
                      file.name);
  }
  const NpyHeader header(file);
  NumericTable::Storage storage{.owner = file.owner, .bytes = header.data().data()};
  read_npy_type(file.name, header.type(), storage);

  std::vector<std::size_t> shape = header.shape();
  if (shape.size() == 1) shape.insert(shape[0] == hints.columns ? shape.begin() : shape.end(), 1);
  if (shape.size() != 2) {
    throw_input_error("{} contains an array with {} axes: expected rows and columns", file.name,
                      shape.size());
  }
  storage.rows = shape[0];
  storage.columns = shape[1];
  if (storage.rows == 0 || storage.columns == 0)
    throw_input_error("{} contains an empty array", file.name);
  storage.column_major = header.fortran_order();

  const double expected_bytes = static_cast<double>(storage.rows) *
                                static_cast<double>(storage.columns) *
                                static_cast<double>(get_element_size(storage.element));
  const std::size_t data_offset = file.bytes.size() - header.data().size();
  const std::size_t file_size = file.stream ? file.stream->size() : file.bytes.size();
  if (const auto actual_bytes = static_cast<double>(file_size - data_offset);
      actual_bytes != expected_bytes) {
    throw_input_error(
        "{} {}: {} by {} entries take {} bytes, but it contains {}", file.name,
        actual_bytes < expected_bytes ? "is truncated" : "contains more than one array",
        storage.rows, storage.columns, expected_bytes, actual_bytes);
  }
  if (file.stream && (storage.column_major || storage.is_byte_swapped)) {
    return parse_npy(load_contents(file), hints, layout);
  }
  storage.stream = file.stream;
  storage.stream_offset = data_offset;
  return apply_layout({std::move(storage), file.name, hints}, layout);
}

void write_npy(const std::filesystem::path& path, std::span<const std::int64_t> values) {
  write_atomically(path, {make_vector_header(values.size()),
                          {reinterpret_cast<const char*>(values.data()), values.size_bytes()}});
}

void write_npy_matrix(const std::filesystem::path& path, std::span<const double> values,
                      std::size_t column_count) {
  write_atomically(path, {make_npy_header(fmt::format("{}{}, {})}}", get_matrix_fields_prefix(),
                                                      values.size() / column_count, column_count)),
                          {reinterpret_cast<const char*>(values.data()), values.size_bytes()}});
}

bool is_written_matrix(std::string_view bytes) {
  const std::string header = make_npy_header(get_matrix_fields_prefix());
  return bytes.starts_with(header.substr(0, header.rfind('(')));
}

bool is_int64_vector(std::string_view bytes) {
  const std::size_t start = make_vector_header(0).size();
  return bytes.size() >= start &&
         bytes.starts_with(make_vector_header((bytes.size() - start) / sizeof(std::int64_t)));
}

}  // namespace ftpl
