#include "io/table.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/shell_quoting.h"
#include "io/config_table.h"
#include "io/csv/csv.h"
#include "io/npy/npy.h"

namespace ftpl {
namespace {

struct UnsupportedFormat {
  std::string_view signature;  // the first bytes
  std::string_view member;     // also occurs in the file
  const char* description;
  const char* conversion;  // {0} is the file's name, and {1} that name quoted for a shell
};

constexpr const char* kSpreadsheetConversion =
    "save the sheet as CSV, or run pandas.read_excel({0:?}, header=None).to_csv(\"table.csv\", "
    "header=False, index=False)";

constexpr auto kUnsupportedFormats = std::to_array<UnsupportedFormat>({
    {"PK\x03\x04", ".npy", "a NumPy .npz archive",
     "run numpy.save(\"table.npy\", numpy.load({0:?})[NAME]), where NAME is the array's name, such "
     "as \"arr_0\""},
    {"PK\x03\x04", "[Content_Types].xml", "an Excel .xlsx workbook", kSpreadsheetConversion},
    {"PK\x03\x04", "opendocument", "an OpenDocument .ods workbook", kSpreadsheetConversion},
    {"PK\x03\x04", "data.pkl", "a PyTorch file",
     "run numpy.save(\"table.npy\", torch.load({0:?}).numpy())"},
    {"PK\x03\x04", "", "a zip archive", "unpack it with unzip"},
    {"\xD0\xCF\x11\xE0", "", "an Excel .xls workbook", kSpreadsheetConversion},
    {"MATLAB 5.0 MAT-file", "", "a MATLAB .mat file",
     "run numpy.save(\"table.npy\", scipy.io.loadmat({0:?})[NAME]), where NAME is the variable's "
     "name, or writematrix(NAME, \"table.csv\") in MATLAB"},
    {"MATLAB 7.3 MAT-file", "", "a MATLAB .mat file of version 7.3",
     "run writematrix(NAME, \"table.csv\") in MATLAB, where NAME is the variable's name"},
    {"\x89HDF", "", "an HDF5 file",
     "run numpy.save(\"table.npy\", h5py.File({0:?})[NAME][()]), where NAME is the dataset's name"},
    {"PAR1\x15", "", "a Parquet file",
     "run pandas.read_parquet({0:?}).to_csv(\"table.csv\", index=False)"},
    {"\x1F\x8B", "", "compressed with gzip", "run gzip -dc {1} > table.csv"},
    {"BZh", "1AY&SY", "compressed with bzip2", "run bzip2 -dc {1} > table.csv"},
    {"\3757zXZ", "", "compressed with xz", "run xz -dc {1} > table.csv"},
    {"\x28\xB5\x2F\xFD", "", "compressed with zstd", "run zstd -dc {1} > table.csv"},
    {"version https://git-lfs.", "", "a Git LFS pointer", "fetch its contents with git lfs pull"},
});

}  // namespace

FileBytes load_text_table(const FileBytes& file) {
  FileBytes loaded = load_contents(file);
  for (const UnsupportedFormat& format : kUnsupportedFormats) {
    if (!loaded.bytes.starts_with(format.signature) || !loaded.bytes.contains(format.member))
      continue;
    throw_input_error(
        "{} is {}, and a table must be CSV or .npy: {}", file.name, format.description,
        fmt::format(fmt::runtime(format.conversion), file.name, quote_shell_argument(file.name)));
  }
  return loaded;
}

NumericTable parse_table(const FileBytes& file, const TableHints& hints,
                         const TableLayout& layout) {
  if (file.bytes.starts_with(kNpyMagic)) return parse_npy(file, hints, layout);
  return parse_csv(load_text_table(file), hints, layout);
}

NumericTable read_table(const std::filesystem::path& path, const TableHints& hints) {
  NumericTable table = parse_table(read_input(path, FileAccessMode::kStreamed), hints);
  table.summary().file = path.string();
  return table;
}

}  // namespace ftpl
