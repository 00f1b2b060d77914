// Reads files. Nothing is memory-mapped, so a later write to a file cannot alter what was read.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace ftpl {

class StreamedFile;

struct FileBytes {
  std::string name;  // for messages
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // keeps `bytes` alive
  // Set for a large file that stays on disk. `bytes` is then only its first kStreamedPrefixBytes.
  std::shared_ptr<const StreamedFile> stream = nullptr;
};

inline constexpr std::size_t kMaxCopiedBytes = 1U << 26U;
inline constexpr std::size_t kStreamedPrefixBytes = 1U << 17U;

// kStreamed leaves a regular file of more than kMaxCopiedBytes on disk.
enum class FileAccessMode { kStreamed, kCopied };

// Copies the current contents of a file or a pipe.
FileBytes read_file(const std::filesystem::path& path);

// Reads a problem file or a table, from the thread's InputSnapshot if there is one.
FileBytes read_input(const std::filesystem::path& path,
                     FileAccessMode access_mode = FileAccessMode::kCopied);

// `file` with all of its contents in `bytes`.
FileBytes load_contents(const FileBytes& file);

// compute_digest() of the whole contents, whether the file is copied or streamed.
std::uint64_t digest_contents(const FileBytes& file);

// For this object's lifetime, read_input on this thread opens each path once, so that a command
// that rebuilds its problem, as in a sweep of sizes, never mixes two versions of a file.
class InputSnapshot {
 public:
  InputSnapshot();
  ~InputSnapshot();
  InputSnapshot(const InputSnapshot&) = delete;
  InputSnapshot& operator=(const InputSnapshot&) = delete;

  const FileBytes& open_once(const std::filesystem::path& path);

 private:
  std::map<std::filesystem::path, FileBytes> files_;
  InputSnapshot* outer_;
};

// For this object's lifetime, calls `callback` with each file that this thread reads.
class FileReadObserver {
 public:
  explicit FileReadObserver(std::function<void(const FileBytes&)> callback);
  ~FileReadObserver();
  FileReadObserver(const FileReadObserver&) = delete;
  FileReadObserver& operator=(const FileReadObserver&) = delete;

 private:
  std::function<void(const FileBytes&)> outer_;
};

// The contents without a UTF-8 byte-order mark. Throws InputError if the first 1024 bytes contain a
// null byte.
std::string_view get_file_text(const FileBytes& file);

// Quotes a prefix of `text` for an error message, with unprintable bytes escaped.
std::string quote_excerpt(std::string_view text);

}  // namespace ftpl
