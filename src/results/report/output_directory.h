// The output directory of --out.
//
// Guarantee: a file is replaced or removed only if this class wrote it and it is unchanged, as
// recorded by a manifest of digests in the directory. No existing file is modified until every new
// file has been written completely.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ftpl {

using FileContents = std::map<std::string, std::string>;  // keyed by file name

class OutputDirectory {
 public:
  // `names` lists every file name that a report may use. One of them may be `source`, the report's
  // input file, which is never modified. Throws InputError if the directory is not writable, or if
  // another of `names` exists and is not in the manifest. Creates nothing. Each of
  // `optional_names` joins `names`, unless a file has that name and the manifest never listed it.
  OutputDirectory(std::filesystem::path path, std::vector<std::string> names,
                  const std::vector<std::string>& optional_names,
                  const std::filesystem::path& source = {});

  const std::filesystem::path& path() const { return path_; }
  // The optional names that belong to other files, and that replace() must not be given.
  const std::vector<std::string>& get_foreign_names() const { return foreign_names_; }

  // Writes `files`, and removes the files of an earlier report that are not among them.
  void replace(FileContents files) const;

 private:
  std::filesystem::path path_;
  std::vector<std::string> names_;
  std::vector<std::string> foreign_names_;
  std::string source_name_;
};

}  // namespace ftpl
