#include "io/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/serialization.h"
#include "io/streamed_file.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

thread_local std::function<void(const FileBytes&)> read_observer;
thread_local InputSnapshot* input_snapshot = nullptr;

[[noreturn]] void throw_read_error(const std::string& name) {
  throw_input_error("cannot read {}: {}", name, std::generic_category().message(errno));
}

FileBytes read_until_end(int descriptor, const std::string& name) {
  const auto text = std::make_shared<std::string>();
  std::size_t size = 0;
  for (ssize_t count = -1; count != 0;) {
    if (size == text->size()) {
      const std::size_t capacity = std::max<std::size_t>(2 * size, 1U << 16U);
      require_memory(static_cast<double>(capacity), name);
      text->resize(capacity);
    }
    count = read(descriptor, text->data() + size, text->size() - size);
    if (count < 0 && errno != EINTR) throw_read_error(name);
    if (count > 0) size += static_cast<std::size_t>(count);
  }
  text->resize(size);
  return {name, *text, text};
}

FileBytes copy_prefix(const StreamedFile& file, std::size_t size, const std::string& name) {
  constexpr std::size_t kChunkBytes = 1U << 21U;  // one huge page
  if (size > kStreamedPrefixBytes) require_memory(static_cast<double>(size), name);
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) throw_read_error(name);
  const std::shared_ptr<char> copy(static_cast<char*>(address),
                                   [size](char* mapped) { munmap(mapped, size); });
  // With small pages, most of the time would go to page faults.
  madvise(address, size, MADV_HUGEPAGE);
  parallel_for_chunks(size, kChunkBytes, [&](std::size_t first, std::size_t count) {
    file.read_bytes(first, {copy.get() + first, count});
  });
  return {name, {copy.get(), size}, copy};
}

FileBytes open_file(const std::filesystem::path& path) {
  const std::string name = path.string();
  FileDescriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) throw_read_error(name);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    return read_until_end(descriptor.get(), name);
  }
  auto stream = std::make_shared<const StreamedFile>(std::move(descriptor), status, name);
  if (stream->size() <= kMaxCopiedBytes) return copy_prefix(*stream, stream->size(), name);
  FileBytes file = copy_prefix(*stream, kStreamedPrefixBytes, name);
  file.stream = std::move(stream);
  return file;
}

FileBytes notify_observer(FileBytes file) {
  if (read_observer) read_observer(file);
  return file;
}

}  // namespace

FileBytes read_file(const std::filesystem::path& path) {
  return notify_observer(load_contents(open_file(path)));
}

FileBytes read_input(const std::filesystem::path& path, FileAccessMode access_mode) {
  const FileBytes file =
      input_snapshot != nullptr ? input_snapshot->open_once(path) : open_file(path);
  return notify_observer(access_mode == FileAccessMode::kCopied ? load_contents(file) : file);
}

FileBytes load_contents(const FileBytes& file) {
  return file.stream ? copy_prefix(*file.stream, file.stream->size(), file.name) : file;
}

std::uint64_t digest_contents(const FileBytes& file) {
  if (!file.stream) return compute_digest(file.bytes);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (std::size_t offset = 0; offset < file.stream->size(); offset += kStreamedPrefixBytes) {
    const std::size_t count = std::min(kStreamedPrefixBytes, file.stream->size() - offset);
    XXH3_64bits_update(&state, file.stream->read_buffered(offset, count, 0), count);
  }
  return XXH3_64bits_digest(&state);
}

InputSnapshot::InputSnapshot() : outer_(std::exchange(input_snapshot, this)) {}

InputSnapshot::~InputSnapshot() { input_snapshot = outer_; }

const FileBytes& InputSnapshot::open_once(const std::filesystem::path& path) {
  const auto found = files_.find(path);
  return (found != files_.end() ? found : files_.emplace(path, open_file(path)).first)->second;
}

FileReadObserver::FileReadObserver(std::function<void(const FileBytes&)> callback)
    : outer_(std::exchange(read_observer, std::move(callback))) {}

FileReadObserver::~FileReadObserver() { read_observer = std::move(outer_); }

std::string_view get_file_text(const FileBytes& file) {
  if (file.bytes.substr(0, 1024).contains('\0')) {
    throw_input_error("{} is not UTF-8 text: if it is UTF-16, save it as UTF-8", file.name);
  }
  return file.bytes.substr(file.bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string quote_excerpt(std::string_view text) {
  constexpr std::size_t kMaxExcerptBytes = 60;
  return fmt::format("{:?}{}", text.substr(0, kMaxExcerptBytes),
                     text.size() > kMaxExcerptBytes ? "..." : "");
}

}  // namespace ftpl
