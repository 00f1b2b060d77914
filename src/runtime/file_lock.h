// An exclusive lock on a path, between processes and between the threads of one.
#pragma once

#include <filesystem>

#include "base/file_descriptor.h"

namespace ftpl {

// The lock is an flock on the hidden file .NAME.ftpl-lock in the same directory, because the file
// at the path may be absent or get replaced. The kernel releases it when the process terminates, so
// a stale lock file does not block.
class FileLock {
 public:
  // Non-blocking. Throws std::system_error if the lock file cannot be created.
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

  // False if another holder has the lock. True on a file system without locks.
  bool is_acquired() const { return static_cast<bool>(file_); }

 private:
  std::filesystem::path lock_path_;
  FileDescriptor file_;
};

}  // namespace ftpl
