#include "montecarlo/checkpoint.h"

#include <unistd.h>

#include <algorithm>

#include "base/atomic_write.h"
#include "base/error.h"
#include "base/serialization.h"
#include "io/files.h"
#include "runtime/communicator.h"

namespace ftpl {
namespace {

constexpr std::string_view kCheckpointMagic = "ftpl checkpoint ";
// Saves occur between slices of work, so this period gives about one per second.
constexpr std::chrono::milliseconds kSavePeriod(800);
// Minimum ratio of computing time to saving time: a large file on a slow disk takes at most 5%.
constexpr int kWorkPerSave = 19;

std::string make_format_line() {
  return fmt::format("{}{}\n", kCheckpointMagic, Checkpoint::kFormat);
}
std::string make_digest_line(std::string_view body) {
  return fmt::format("{:016x}\n", compute_digest(body));
}

std::string extract_verified_body(const FileBytes& file) {
  const std::string_view bytes = file.bytes;
  if (!bytes.starts_with(kCheckpointMagic)) {
    throw_option_error("checkpoint",
                       "{} is not a checkpoint; expected one that ftpl wrote, or a new name",
                       file.name);
  }
  const std::size_t first_line = bytes.find('\n');
  if (first_line != std::string_view::npos && !bytes.starts_with(make_format_line())) {
    throw_option_error("checkpoint",
                       "{} begins {}; expected format {}, so it is damaged or from a later ftpl",
                       file.name, quote_excerpt(bytes.substr(0, first_line)), Checkpoint::kFormat);
  }
  const std::string_view rest = bytes.substr(std::min(make_format_line().size(), bytes.size()));
  const std::string_view body = rest.substr(std::min(make_digest_line("").size(), rest.size()));
  if (!rest.starts_with(make_digest_line(body))) {
    throw_option_error("checkpoint",
                       "{} is damaged: its checksum is wrong; delete it to start again", file.name);
  }
  return std::string(body);
}

// Calls `write`, and converts any exception to an InputError that names `path`.
void require_writable(const std::filesystem::path& path, const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception& error) {
    throw_option_error("checkpoint", "{} could not be saved: {}", path.string(), error.what());
  }
}

std::string lock_and_read_body(const std::filesystem::path& path, std::optional<FileLock>& lock) {
  require_writable(path, [&] { lock.emplace(resolve_symlinks(path)); });
  if (!lock->is_acquired()) {
    throw_option_error("checkpoint",
                       "{} is in use by another run; wait for it to end, or name another file",
                       path.string());
  }
  std::error_code ignored;
  std::string body =
      exists(path, ignored) ? extract_verified_body(read_file(path)) : pack(Checkpoint::Records());
  // A trial write also detects a full disk, which a permission check would not.
  const std::filesystem::path trial =
      fmt::format("{}.{}.trial", resolve_symlinks(path).string(), getpid());
  require_writable(path, [&] { write_atomically(trial, {body}); });
  remove(trial, ignored);
  return body;
}

template <typename Map>
void erase_by_prefix(Map& map, const std::string& prefix) {
  for (auto at = map.lower_bound(prefix); at != map.end() && at->first.starts_with(prefix);) {
    at = map.erase(at);
  }
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, const ExecutionContext& execution)
    : path_(std::move(path)),
      is_writer_(execution.writes_files),
      warn_(execution.warn),
      next_save_time_(Clock::now() + kSavePeriod) {
  std::string body = is_writer_ ? lock_and_read_body(path_, lock_) : "";
  if (execution.ranks != nullptr) body = execution.ranks->exchange("checkpoint", body).front();
  try {
    unpack(body, records_);
  } catch (const std::out_of_range& error) {
    throw_option_error("checkpoint", "{} is damaged: {}", path_.string(), error.what());
  }
}

const std::string* Checkpoint::find(const std::string& key) const {
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : &found->second;
}

void Checkpoint::put_metadata(const std::string& key, std::string value) {
  records_[key] = std::move(value);
}

void Checkpoint::put(const std::string& key, std::string value) {
  records_[key] = std::move(value);
  pending_keys_.insert(key);
  is_dirty_ = true;
}

void Checkpoint::erase_finished_records() { erase_by_prefix(records_, std::string(kFinished)); }

Checkpoint::Records Checkpoint::take_pending_records() {
  Records pending;
  for (const std::string& key : pending_keys_) pending[key] = records_.at(key);
  pending_keys_.clear();
  return pending;
}

std::string Checkpoint::make_next_key(const std::string& prefix, std::uint64_t fingerprint) {
  std::uint64_t& chain = chains_[prefix];
  chain = digest_values(chain, fingerprint);
  return fmt::format("{}{:016x}", prefix, chain);
}

void Checkpoint::reset_key_chains(const std::string& prefix) { erase_by_prefix(chains_, prefix); }

bool Checkpoint::is_saved() const {
  std::error_code ignored;
  return !is_dirty_ && exists(path_, ignored);
}

void Checkpoint::save_if_due() {
  if (Clock::now() >= next_save_time_) save();
}

void Checkpoint::save() {
  if (!is_writer_ || !is_dirty_) return;
  const Clock::time_point start = Clock::now();
  const std::string body = pack(records_);
  try {
    write_atomically(path_, {make_format_line(), make_digest_line(body), body});
    is_dirty_ = false;
    last_save_failed_ = false;
  } catch (const std::exception& error) {
    if (!last_save_failed_ && warn_)
      warn_(format_message("progress is not being saved: {}", error.what()));
    last_save_failed_ = true;
  }
  next_save_time_ =
      start + std::max<Clock::duration>(kSavePeriod, (kWorkPerSave + 1) * (Clock::now() - start));
}

}  // namespace ftpl
