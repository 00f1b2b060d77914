// Atomic file replacement: readers see either the old contents or the new ones.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace ftpl {

// kOnDisk calls fsync on the file and its directory, so that the file survives a system crash.
enum class Durability { kCached, kOnDisk };

// Follows the symlinks of `path`, even if the last one dangles. Throws InputError on a cycle.
std::filesystem::path resolve_symlinks(const std::filesystem::path& path);

// Writes the concatenation of `parts` to resolve_symlinks(path). An existing file keeps its mode,
// and its owner and group as far as the process may set them. A device or a pipe is written in
// place. Throws InputError if the file cannot be created, and std::system_error if a write fails.
void write_atomically(const std::filesystem::path& path,
                      std::initializer_list<std::string_view> parts,
                      Durability durability = Durability::kOnDisk);

// Renames `temporary_path` to `target`, keeping the mode, owner and group of an existing target as
// above.
void replace_file(const std::filesystem::path& temporary_path, const std::filesystem::path& target);

// Makes the renames within `directory` durable. Throws std::system_error on an I/O error.
void sync_directory(const std::filesystem::path& directory);

}  // namespace ftpl
