// A key-value store of a command's progress, held in memory and rewritten atomically about once per
// second.
//
// A resumed command restarts from the beginning, and each unit of work looks up its record under a
// key derived from its position in the command. Every rank holds the same records. The file format
// is in docs/long-runs.md.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "ftpl/input_error.h"
#include "montecarlo/runner.h"
#include "runtime/file_lock.h"

namespace ftpl {

class Checkpoint {
 public:
  using Records = std::map<std::string, std::string>;

  static constexpr int kFormat = 1;
  // Key prefix of finished tasks, whose records are valid for one stopping rule and one release.
  static constexpr std::string_view kFinished = "finished ";

  // Locks the file for the object's lifetime, and does not write it yet. Throws InputError if the
  // file is corrupt or locked by another run, or if its directory is not writable.
  Checkpoint(std::filesystem::path path, const ExecutionContext& execution);

  const std::filesystem::path& path() const { return path_; }
  const std::string* find(const std::string& key) const;
  // Stores a record that identifies the command. It does not trigger a save by itself.
  void put_metadata(const std::string& key, std::string value);
  void put(const std::string& key, std::string value);
  void erase_finished_records();
  // Returns the records put since the previous call, to be sent to the other ranks.
  Records take_pending_records();

  // Returns the key of the next unit of work under `prefix`. It is a hash chain over `fingerprint`
  // and all earlier fingerprints under that prefix, so it cannot be reassigned to another unit when
  // a new stopping rule adds or removes one.
  std::string make_next_key(const std::string& prefix, std::uint64_t fingerprint);
  // Resets the hash chain of every prefix that starts with `prefix`.
  void reset_key_chains(const std::string& prefix);

  // A failed write keeps the previous file and warns once; the command continues.
  void save_if_due();
  void save();
  // Whether the file exists and contains every record put so far.
  bool is_saved() const;

  // The stopping rule of this command, and that of the command that created the file.
  StoppingRule target;
  StoppingRule first_target;
  // Work that this rank restored instead of computing.
  std::uint64_t reused_draws = 0;
  std::uint64_t reused_entries = 0;

 private:
  using Clock = std::chrono::steady_clock;

  std::filesystem::path path_;
  std::optional<FileLock> lock_;
  bool is_writer_;
  std::function<void(const Message&)> warn_;
  Records records_;
  std::set<std::string> pending_keys_;
  std::map<std::string, std::uint64_t> chains_;
  bool is_dirty_ = false;
  Clock::time_point next_save_time_;
  bool last_save_failed_ = false;
};

}  // namespace ftpl
