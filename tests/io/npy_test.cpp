#include <fmt/format.h>

#include <array>
#include <bit>
#include <random>

#include "bad_input.h"
#include "base/serialization.h"
#include "fuzz/readers.h"
#include "vector_targets.h"

namespace ftpl {
namespace {

std::string make_npy_file(const std::string& type, const char* shape, std::string_view data,
                          bool fortran = false, char version = 1) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                         type, fortran ? "True" : "False", shape);
  return "\x93NUMPY" + std::string{version, 0, static_cast<char>(header.size())} +
         std::string(version == 1 ? 1 : 3, '\0') + header + std::string(data);
}

Matrix parse_npy_bytes(const std::string& bytes, std::size_t columns = 0) {
  return parse_table({"f.npy", bytes, nullptr}, {.columns = columns}).matrix();
}

template <typename Stored>
std::string encode_element(Stored value, bool big_endian) {
  auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  if (big_endian != (std::endian::native == std::endian::big)) std::ranges::reverse(bytes);
  return {bytes.begin(), bytes.end()};
}

template <typename Stored>
void check_npy_type(char kind) {
  constexpr std::size_t kRows = 7;
  constexpr std::size_t kColumns = 41;
  const auto entry = [](std::size_t i) {
    return static_cast<double>(i % 101) - (std::is_signed_v<Stored> ? 50 : 0);
  };
  std::vector<double> expected;
  for (std::size_t i = 0; i < kRows * kColumns; ++i) expected.push_back(entry(i));
  for (int form = 0; form < 12; ++form) {
    const bool is_big_endian = form % 2 == 1;
    const bool fortran = form / 2 % 2 == 1;
    std::string data;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      data +=
          encode_element(static_cast<Stored>(entry(fortran ? i % kRows * kColumns + i / kRows : i)),
                         is_big_endian);
    }
    const std::string type =
        fmt::format("'{}{}{}'", is_big_endian ? '>' : '<', kind, sizeof(Stored));
    const std::string file =
        make_npy_file(type, "(7, 41)", data, fortran, static_cast<char>(1 + form / 4));
    CAPTURE(type);
    CHECK(parse_npy_bytes(file).values == expected);
    std::vector<double> part(100);
    parse_table({"f", file, nullptr}).copy(30, part);
    CHECK(part == std::vector(expected.begin() + 30, expected.begin() + 130));
    std::vector<double> column(kRows);
    parse_table({"f", file, nullptr}).transposed().copy(5 * kRows, column);
    for (std::size_t row = 0; row < kRows; ++row) CHECK(column[row] == entry(row * kColumns + 5));
  }
}

TEST_CASE("a .npy table reads the same in every type, order and version") {
  for_each_simd_target([] {
    check_npy_type<std::int8_t>('i');
    check_npy_type<std::int16_t>('i');
    check_npy_type<std::int32_t>('i');
    check_npy_type<std::int64_t>('i');
    check_npy_type<std::uint8_t>('u');
    check_npy_type<std::uint16_t>('u');
    check_npy_type<std::uint32_t>('u');
    check_npy_type<std::uint64_t>('u');
    check_npy_type<float>('f');
    check_npy_type<double>('f');
  });
  std::string halves;
  for (const std::uint16_t bits : {0x3c00, 0xc100, 0x0001, 0x7bff})
    halves += encode_element(bits, true);
  CHECK(parse_npy_bytes(make_npy_file("'>f2'", "(2, 2)", halves)).values ==
        std::vector{1.0, -2.5, 0x1p-24, 65504.0});
  CHECK(parse_npy_bytes(make_npy_file("'|b1'", "(2,)", {"\1\0", 2})).rows == 2);
  CHECK(parse_npy_bytes(make_npy_file("'|b1'", "(2,)", {"\1\0", 2}), 2).rows == 1);
}

TEST_CASE("a truncated, malformed or non-real .npy file throws InputError") {
  const std::string valid_file =
      make_npy_file("'<f8'", "(2, 1)", encode_element(1.0, false) + encode_element(2.0, false));
  for (std::size_t size = 0; size < valid_file.size(); ++size)
    CHECK(!fuzz::try_table(valid_file.substr(0, size)));
  check_input_error([&] { parse_npy_bytes(valid_file + valid_file); }, "more than one array");
  check_input_error([] { parse_npy_bytes(make_npy_file("'<c8'", "(1,)", "12345678")); },
                    "expected real numbers");
  check_input_error([] { parse_npy_bytes(make_npy_file("[('a', '<f8')]", "(1,)", "12345678")); },
                    "a record array");
  check_input_error([] { parse_npy_bytes(make_npy_file("'|u1'", "(1, 1, 1)", "1")); }, "3 axes");
  check_input_error([] { parse_npy_bytes(make_npy_file("'|u1'", "(0, 3)", "")); }, "empty");
  check_input_error([] { parse_npy_bytes(make_npy_file("'|u1'", "(4294967296, 4294967296)", "")); },
                    "truncated");
  check_input_error([] { parse_npy_bytes(make_npy_file("'|u1'", "(1,)", "1", false, 4)); },
                    "version 4");
  check_input_error([] { parse_npy_bytes(make_npy_file("'<f2'", "(1, 2)", {"\0\0\0\x7e", 4})); },
                    "row 1, column 2");

  std::mt19937_64 random(3);
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = valid_file;
    bytes[6 + random() % (bytes.size() - 6)] = static_cast<char>(random());
    accepted += fuzz::try_table(bytes) ? 1 : 0;
  }
  CHECK(accepted > 200);
}

TEST_CASE("NaN and infinity are found at every index of an array") {
  for_each_simd_target([] {
    for (std::size_t index = 0; index < 35; ++index) {
      std::vector<double> values(35, -1e308);
      CHECK(find_first_non_finite(values) == values.size());
      values[index] = index % 2 == 0 ? -HUGE_VAL : NAN;
      CHECK(find_first_non_finite(values) == index);
    }
  });
}

TEST_CASE("a copy of a multi-chunk file is complete and unaffected by a later write") {
  std::string bytes = "0123456789a";
  while (bytes.size() < 20'000'000) bytes += bytes;
  const ScratchDirectory directory;
  const FileBytes copy = read_file(directory.write("large", bytes));
  directory.write("large", "short");
  CHECK((copy.bytes == bytes));
}

TEST_CASE("layout keys select rows and columns of an array, ignoring NaN in other columns") {
  std::string data;
  for (const float value : {1.F, 2.F, 3.F, 4.F, NAN, 6.F, 7.F, 8.F, 9.F})
    data += encode_element(value, false);
  const std::string bytes = make_npy_file("'<f4'", "(3, 3)", data);
  const FileBytes file{"f.npy", bytes, nullptr};
  const NumericTable table = parse_table(file, {}, {.skip_rows = 1, .columns = {2UZ, 0UZ}});
  CHECK(table.matrix().values == std::vector{6.0, 4.0, 9.0, 7.0});
  CHECK(table.summary().skipped_columns == std::vector{1UZ});
  CHECK(!table.is_decimal_text());
  check_input_error([&] { parse_table(file, {}, {.header_rows = 1}); }, "no header");
  check_input_error([&] { parse_table(file, {}, {.skip_rows = 1, .row_count = 3}); }, "has 3 rows");
}

TEST_CASE("a snapshot keeps the first contents of each input") {
  const ScratchDirectory directory;
  const auto path = directory.write("t.csv", "1.5\n");
  {
    const InputSnapshot snapshot;
    CHECK(read_table(path).rows() == 1);
    directory.write("t.csv", "2.5\n3.5\n");
    CHECK(read_table(path).matrix().values == std::vector{1.5});
  }
  CHECK(read_table(path).rows() == 2);
}

TEST_CASE("a streamed array survives a rename over its path, and throws after a rewrite") {
  const ScratchDirectory directory;
  for (const std::size_t columns : {2UZ, 4096UZ}) {
    const std::size_t rows = kMaxCopiedBytes / 8 / columns;
    const std::string header =
        make_npy_file("'<f8'", fmt::format("({}, {})", rows, columns).c_str(), "");
    // A sparse file of zeros that ends with 1.5, 2.5.
    const auto write_array = [&](const char* name) {
      const auto path = directory.write(name, header);
      std::filesystem::resize_file(path, header.size() + kMaxCopiedBytes - 16);
      std::ofstream(path, std::ios::binary | std::ios::app)
          << encode_element(1.5, false) << encode_element(2.5, false);
      return path;
    };
    const auto read_last = [&](const NumericTable& table) {
      std::vector<double> values(3);
      table.copy(rows * columns - 3, values);
      return values;
    };
    const auto path = write_array("t.npy");
    const FileBytes file = read_input(path, FileAccessMode::kStreamed);
    REQUIRE(file.stream != nullptr);
    CHECK(digest_contents(file) == compute_digest(read_file(path).bytes));
    std::filesystem::rename(directory.write("other", "replaced"), path);
    CHECK(read_last(parse_table(file)) == std::vector{0.0, 1.5, 2.5});

    // The time is set back, since a coarse clock may not tick before the rewrite.
    std::filesystem::last_write_time(write_array("t.npy"), {});
    const NumericTable rewritten = read_table(path);
    write_array("t.npy");
    CHECK_THROWS_WITH_AS(read_last(rewritten), doctest::Contains("modified during the run"),
                         std::runtime_error);
    const NumericTable emptied = read_table(path);
    directory.write("t.npy", "");
    CHECK_THROWS_AS(read_last(emptied), std::runtime_error);
  }
}

TEST_CASE("write_npy matches NumPy's bytes and leaves no temporary file") {
  const ScratchDirectory directory;
  const auto path = directory.write("out.npy", "old");
  write_npy(path, std::vector<std::int64_t>{3, -1});
  const FileBytes file = read_file(path);
  CHECK(file.bytes.starts_with(std::string("\x93NUMPY\1\0v\0", 10) +
                               "{'descr': '<i8', 'fortran_order': False, 'shape': (2,), }  "));
  CHECK(file.bytes.size() == 144);
  CHECK(read_table(path).matrix().values == std::vector{3.0, -1.0});
  CHECK(std::distance(std::filesystem::directory_iterator(directory.path()), {}) == 1);
  check_input_error([&] { write_npy(directory.path() / "absent" / "out.npy", {}); },
                    "cannot write");
  check_input_error([&] { read_table(directory.path()); }, "cannot read");
}

}  // namespace
}  // namespace ftpl
