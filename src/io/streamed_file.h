// A regular file that is read on demand, with detection of concurrent modification.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/file_descriptor.h"

namespace ftpl {

// Safe to read from many threads. Each read checks the file's size and modification time
// afterwards, and throws std::runtime_error if either differs from `status`, so no byte of a
// rewritten file reaches the caller. A rename over the path or an unlink changes nothing.
class StreamedFile {
 public:
  StreamedFile(FileDescriptor descriptor, const struct stat& status, std::string name);

  std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }

  void read_bytes(std::size_t offset, std::span<char> bytes) const;

  // Returns `count` bytes from `offset`, in a thread-local buffer that is valid until the thread's
  // next call. On a buffer miss it reads at least `read_ahead` bytes.
  const char* read_buffered(std::size_t offset, std::size_t count, std::size_t read_ahead) const;

 private:
  FileDescriptor descriptor_;
  struct stat status_;
  std::string name_;
  std::uint64_t id_;  // tags the thread-local buffers; unlike an address it is never reused
};

}  // namespace ftpl
