#include "runtime/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace ftpl {
namespace {

bool is_linked_at(const FileDescriptor& file, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat linked{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &linked) == 0 &&
         opened.st_ino == linked.st_ino;
}

}  // namespace

FileLock::FileLock(const std::filesystem::path& path)
    : lock_path_(absolute(path).replace_filename("." + path.filename().string() + ".ftpl-lock")) {
  // The previous holder may unlink the file between this open and this flock.
  while (!file_) {
    FileDescriptor file(open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (!file) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot write in " + lock_path_.parent_path().string());
    }
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return;
    if (is_linked_at(file, lock_path_)) file_ = std::move(file);
  }
}

FileLock::~FileLock() {
  if (file_ && is_linked_at(file_, lock_path_)) unlink(lock_path_.c_str());
}

}  // namespace ftpl
