#include "base/atomic_write.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace ftpl {
namespace {

[[noreturn]] void throw_write_error(const std::filesystem::path& name) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + name.string());
}

// Opens `path` with `flags` and `mode`. Messages call it `name`.
void write_parts(const std::filesystem::path& path, int flags, mode_t mode,
                 const std::filesystem::path& name, std::initializer_list<std::string_view> parts,
                 Durability durability) {
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode));
  if (!file)
    throw_input_error("cannot write {}: {}", name.string(), std::generic_category().message(errno));
  for (std::string_view remaining : parts) {
    while (!remaining.empty()) {
      const ssize_t written = write(file.get(), remaining.data(), remaining.size());
      if (written < 0 && errno != EINTR) throw_write_error(name);
      if (written > 0) remaining.remove_prefix(static_cast<std::size_t>(written));
    }
  }
  if (durability == Durability::kOnDisk && fsync(file.get()) != 0) throw_write_error(name);
  if (close(file.release()) != 0) throw_write_error(name);
}

}  // namespace

std::filesystem::path resolve_symlinks(const std::filesystem::path& path) {
  constexpr int kMaxSymlinks = 40;  // as in Linux
  std::filesystem::path target = path;
  std::error_code ignored;
  for (int followed = 0; is_symlink(target, ignored); ++followed) {
    if (followed == kMaxSymlinks) {
      throw_input_error("cannot write {}: {}", path.string(),
                        std::generic_category().message(ELOOP));
    }
    target = target.parent_path() / read_symlink(target);
  }
  return target;
}

void write_atomically(const std::filesystem::path& path,
                      std::initializer_list<std::string_view> parts, Durability durability) {
  struct stat previous{};
  const bool exists = stat(path.c_str(), &previous) == 0;
  // Renaming over a device or a pipe would replace it.
  if (exists && !S_ISREG(previous.st_mode)) {
    return write_parts(path, 0, 0, path, parts, Durability::kCached);
  }
  const std::filesystem::path target = resolve_symlinks(path);
  const std::filesystem::path temporary_path = fmt::format("{}.{}.part", target.string(), gettid());
  std::error_code ignored;
  remove(temporary_path, ignored);  // left by a killed process with the same id
  try {
    // When replacing a file, the temporary file is private until it receives that file's mode.
    write_parts(temporary_path, O_CREAT | O_EXCL, exists ? 0600 : 0666, path, parts, durability);
    replace_file(temporary_path, target);
  } catch (...) {
    remove(temporary_path, ignored);
    throw;
  }
  if (durability == Durability::kOnDisk) sync_directory(absolute(target).parent_path());
}

void replace_file(const std::filesystem::path& temporary_path,
                  const std::filesystem::path& target) {
  if (struct stat previous{}; stat(target.c_str(), &previous) == 0) {
    // Only root may set the owner, and FAT or SMB mounts have neither owners nor modes.
    std::ignore = chown(temporary_path.c_str(), static_cast<uid_t>(-1), previous.st_gid);
    std::ignore = chown(temporary_path.c_str(), previous.st_uid, static_cast<gid_t>(-1));
    chmod(temporary_path.c_str(), previous.st_mode & ACCESSPERMS);
  }
  std::filesystem::rename(temporary_path, target);
}

void sync_directory(const std::filesystem::path& directory) {
  // A directory without read permission cannot be opened, and some file systems give EINVAL.
  const FileDescriptor opened(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened && fsync(opened.get()) != 0 && errno != EINVAL) throw_write_error(directory);
}

}  // namespace ftpl
