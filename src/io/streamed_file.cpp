#include "io/streamed_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <vector>

namespace ftpl {
namespace {

std::atomic<std::uint64_t> last_streamed_file_id = 0;

}  // namespace

StreamedFile::StreamedFile(FileDescriptor descriptor, const struct stat& status, std::string name)
    : descriptor_(std::move(descriptor)),
      status_(status),
      name_(std::move(name)),
      id_(++last_streamed_file_id) {}

void StreamedFile::read_bytes(std::size_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0) break;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw std::system_error(errno, std::generic_category(), "cannot read " + name_);
    offset += static_cast<std::size_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  // The kernel updates the modification time before it changes any data.
  struct stat current{};
  if (!bytes.empty() || fstat(descriptor_.get(), &current) != 0 ||
      current.st_size != status_.st_size || current.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
      current.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
    throw std::runtime_error(fmt::format(
        "{} was modified during the run; nothing computed from its new contents was saved", name_));
  }
}

const char* StreamedFile::read_buffered(std::size_t offset, std::size_t count,
                                        std::size_t read_ahead) const {
  struct Buffer {
    std::uint64_t file_id = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
    std::vector<char> bytes;
  };
  thread_local Buffer buffer;
  if (buffer.file_id != id_ || offset < buffer.begin || offset + count > buffer.end) {
    buffer.file_id = 0;  // in case the read throws
    buffer.begin = offset;
    buffer.end = offset + std::max(count, std::min(read_ahead, size() - offset));
    buffer.bytes.resize(std::max(buffer.bytes.size(), buffer.end - offset));
    read_bytes(offset, std::span(buffer.bytes).first(buffer.end - offset));
    buffer.file_id = id_;
  }
  return buffer.bytes.data() + (offset - buffer.begin);
}

}  // namespace ftpl
