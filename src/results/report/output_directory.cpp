#include "results/report/output_directory.h"

#include <dirent.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <memory>
#include <set>
#include <sstream>

#include "base/atomic_write.h"
#include "base/error.h"
#include "base/serialization.h"
#include "base/temporary_directory.h"
#include "io/files.h"

namespace ftpl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestName = ".ftpl-files";
constexpr std::string_view kManifestHeader =
    "# The files that ftpl wrote here. It replaces no others.\n";

// One line per file: its digest and its name.
using Manifest = std::set<std::string>;

std::string format_manifest_line(const std::string& name, std::string_view bytes) {
  return fmt::format("{:016x} {}", compute_digest(bytes), name);
}

// Also true for a dangling symbolic link.
bool exists_without_following(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

[[noreturn]] void throw_unmanaged_file_error(const fs::path& file) {
  throw_option_error(
      "out",
      "ftpl did not write {}, or it has been edited since; move it, or choose another directory",
      file.string());
}

Manifest read_manifest(const fs::path& directory) {
  const fs::path path = directory / kManifestName;
  if (!exists_without_following(path)) return {};
  if (!fs::is_regular_file(fs::symlink_status(path))) throw_unmanaged_file_error(path);
  const FileBytes file = read_file(path);
  if (!file.bytes.starts_with(kManifestHeader)) throw_unmanaged_file_error(path);
  Manifest manifest;
  std::istringstream lines(std::string(file.bytes.substr(kManifestHeader.size())));
  for (std::string line; std::getline(lines, line);) manifest.insert(line);
  return manifest;
}

void write_manifest(const fs::path& path, const Manifest& manifest) {
  write_atomically(path, {kManifestHeader, fmt::format("{}\n", fmt::join(manifest, "\n"))});
}

bool is_managed_file(const fs::path& file, const Manifest& manifest) {
  return fs::is_regular_file(fs::symlink_status(file)) &&
         manifest.contains(format_manifest_line(file.filename(), read_file(file).bytes));
}

struct DirectoryCloser {
  void operator()(DIR* directory) const { closedir(directory); }
};

// Serializes concurrent writers with flock, where the file system supports it.
std::unique_ptr<DIR, DirectoryCloser> lock_directory(const fs::path& path) {
  std::unique_ptr<DIR, DirectoryCloser> directory(opendir(path.c_str()));
  if (directory) flock(dirfd(directory.get()), LOCK_EX);
  return directory;
}

}  // namespace

OutputDirectory::OutputDirectory(fs::path path, std::vector<std::string> names,
                                 const std::vector<std::string>& optional_names,
                                 const fs::path& source)
    : path_(std::move(path)), names_(std::move(names)) {
  try {
    fs::path existing_ancestor = fs::absolute(path_);
    while (!exists_without_following(existing_ancestor))
      existing_ancestor = existing_ancestor.parent_path();
    if (!fs::is_directory(existing_ancestor))
      throw_option_error("out", "{} is not a directory", existing_ancestor.string());
    const TemporaryDirectory probe(existing_ancestor);
    const auto lock = lock_directory(path_);
    const Manifest manifest = read_manifest(path_);
    for (const std::string& name : optional_names) {
      const bool is_listed = std::ranges::any_of(
          manifest, [&](const std::string& line) { return line.ends_with(' ' + name); });
      (is_listed || !exists_without_following(path_ / name) ? names_ : foreign_names_)
          .push_back(name);
    }
    for (const std::string& name : names_) {
      const fs::path file = path_ / name;
      if (!exists_without_following(file) || is_managed_file(file, manifest)) continue;
      std::error_code ignored;
      if (!fs::equivalent(file, source, ignored)) throw_unmanaged_file_error(file);
      source_name_ = name;
    }
  } catch (const std::system_error& error) {
    throw_option_error("out", "cannot write in {}: {}", path_.string(), error.code().message());
  }
}

void OutputDirectory::replace(FileContents files) const {
  files.erase(source_name_);
  fs::create_directories(path_);
  const auto lock = lock_directory(path_);
  const TemporaryDirectory staging(path_);
  Manifest written;
  for (const auto& [name, bytes] : files) {
    write_atomically(staging.path() / name, {bytes});
    written.insert(format_manifest_line(name, bytes));
  }
  write_manifest(staging.path() / kManifestName, written);

  Manifest manifest = read_manifest(path_);
  std::vector<fs::path> stale;
  for (const std::string& name : names_) {
    const fs::path file = path_ / name;
    if (!exists_without_following(file)) continue;
    const bool is_managed = is_managed_file(file, manifest);
    if (files.contains(name) && !is_managed) throw_unmanaged_file_error(file);
    if (!files.contains(name) && is_managed) stale.push_back(file);
  }
  // During replacement the manifest lists both versions, so a crash here does not block later runs.
  manifest.merge(written);
  write_manifest(path_ / kManifestName, manifest);
  for (const auto& [name, bytes] : files) replace_file(staging.path() / name, path_ / name);
  for (const fs::path& file : stale) fs::remove(file);
  replace_file(staging.path() / kManifestName, path_ / kManifestName);
  sync_directory(path_);
}

}  // namespace ftpl
