#include "commands/command_session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/serialization.h"
#include "commands/options.h"
#include "runtime/communicator.h"
#include "runtime/parallel.h"

namespace ftpl {
namespace {

using OptionTexts = std::map<std::string, std::vector<std::string>>;

// These options do not affect the draws, so they may differ when a command resumes.
constexpr std::array kTargetOptions = {"rel-error", "abs-error", "draws", "max-draws"};
constexpr std::array kNonSamplingOptions = {"threads", "checkpoint", "strict",
                                            "witness", "out",        "leaders"};

OptionTexts get_identifying_options(const Arguments& arguments) {
  OptionTexts options(arguments.values().begin(), arguments.values().end());
  for (const char* name : kTargetOptions) options.erase(name);
  for (const char* name : kNonSamplingOptions) options.erase(name);
  return options;
}

Message format_option(const OptionTexts& options, const std::string& name) {
  const auto match = options.find(name);
  if (match == options.end()) return format_message("no {}", quote_option(name));
  return format_message("{} '{}'", quote_option(name), fmt::join(match->second, "', '"));
}

std::string make_input_key(std::size_t ordinal) { return fmt::format("input {}", ordinal); }

// Encodes an absent draws or max_draws as 0, which is not a valid value of either.
std::string serialize_stopping_rule(const StoppingRule& target) {
  return pack(target.relative_error, target.absolute_error, target.draws.value_or(0),
              target.max_draws.value_or(0));
}

StoppingRule deserialize_stopping_rule(std::string_view bytes) {
  StoppingRule target;
  std::uint64_t draws = 0;
  std::uint64_t max_draws = 0;
  unpack(bytes, target.relative_error, target.absolute_error, draws, max_draws);
  if (draws > 0) target.draws = draws;
  if (max_draws > 0) target.max_draws = max_draws;
  return target;
}

}  // namespace

CommandSession::CommandSession(const Command& command, BoundRequest request)
    : request_(std::move(request)) {
  Communicator* ranks = request_.execution.ranks;
  const std::optional<std::string> file = request_.arguments.get_text("checkpoint");
  if (ranks == nullptr && !file) return;
  if (ranks != nullptr) {
    Arguments::Values shared = request_.arguments.values();
    shared.erase("threads");
    ranks->record_input(
        digest_values(version(), command.name, OptionTexts(shared.begin(), shared.end())));
    ranks->share_thread_count(get_thread_count());
  }
  if (file) open_checkpoint(*file, command);
  read_observer_.emplace(
      [this](const FileBytes& input) { record_input(input.name, digest_contents(input)); });
}

void CommandSession::open_checkpoint(const std::string& file, const Command& command) {
  request_.execution.checkpoint = &checkpoint_.emplace(file, request_.execution);
  require_same_options(command);
  configure_stopping_rules();
}

void CommandSession::require_same_options(const Command& command) {
  const OptionTexts options = get_identifying_options(request_.arguments);
  // `hunt` may have no problem, in which case no input digest would detect the mismatch.
  const std::string name = command.name + (request_.input.empty() ? "" : " PROBLEM");
  const std::string* saved = checkpoint_->find("command");
  if (saved == nullptr) return checkpoint_->put_metadata("command", pack(name, options));

  const auto require_same = [&](const Message& saved_text, const Message& current_text) {
    if (saved_text.text == current_text.text) return;
    throw_option_error("checkpoint",
                       "{} was made with {}, and this run has {}; expected the same, or a new file",
                       checkpoint_->path().string(), saved_text, current_text);
  };
  std::string saved_name;
  OptionTexts saved_options;
  unpack(*saved, saved_name, saved_options);
  require_same(quote_command(saved_name), quote_command(name));
  for (const OptionTexts& option_set : {saved_options, options}) {
    for (const auto& [option, texts] : option_set) {
      require_same(format_option(saved_options, option), format_option(options, option));
    }
  }
}

void CommandSession::configure_stopping_rules() {
  SamplingOptions requested;
  read_options(request_.arguments, requested);
  if (checkpoint_->find("first target") == nullptr) {
    checkpoint_->put_metadata("first target", serialize_stopping_rule(requested.target));
  }
  checkpoint_->target = requested.target;
  checkpoint_->first_target = deserialize_stopping_rule(*checkpoint_->find("first target"));

  // Use the raw option strings, because the defaults differ between commands.
  constexpr std::uint64_t kEntryLayout = 2;  // finished entries of another layout are recomputed
  std::string stopping_signature = pack(version(), kEntryLayout);
  for (const char* name : kTargetOptions)
    stopping_signature += pack(request_.arguments.get_repeated(name));
  const std::string* saved = checkpoint_->find("purpose");
  std::string saved_version(version());
  if (saved != nullptr) unpack(*saved, saved_version);
  if (saved_version != version() && request_.execution.warn) {
    request_.execution.warn(format_message(
        "{} was written by ftpl {}. Its finished entries are computed again, and its draws are "
        "reused only where the sampler is unchanged, so this run may start from its first draw",
        checkpoint_->path().string(), saved_version));
  }
  if (saved != nullptr && *saved != stopping_signature) checkpoint_->erase_finished_records();
  checkpoint_->put_metadata("purpose", stopping_signature);
}

void CommandSession::record_input(const std::string& name, std::uint64_t content_digest) {
  if (std::ranges::contains(input_digests_, content_digest)) return;
  input_digests_.push_back(content_digest);
  if (request_.execution.ranks != nullptr) request_.execution.ranks->record_input(content_digest);
  if (!checkpoint_) return;
  const std::string key = make_input_key(input_digests_.size());
  const std::string* saved = checkpoint_->find(key);
  if (saved != nullptr && *saved != pack(content_digest)) {
    throw_option_error("checkpoint",
                       "{} was made with other contents of {}; expected the same, or a new file",
                       checkpoint_->path().string(), name);
  }
  checkpoint_->put_metadata(key, pack(content_digest));
}

void CommandSession::register_in_memory_problem() {
  if (!checkpoint_) return;
  std::optional<std::uint64_t> content_digest = request_.input.digest_in_memory();
  if (!content_digest) return;
  // The run that made the checkpoint may have listed the points of this structured problem.
  const std::string* saved = checkpoint_->find(make_input_key(input_digests_.size() + 1));
  if (saved != nullptr && *saved != pack(*content_digest))
    content_digest = request_.input.digest_in_memory(Route::kEnumerated);
  record_input("the problem", content_digest.value_or(0));
}

void CommandSession::finish(Json& run) {
  const Communicator* ranks = request_.execution.ranks;
  run["ranks"] = ranks != nullptr ? ranks->count() : 1;
  if (!checkpoint_) return;
  checkpoint_->save();
  run["checkpoint"] = {{"file", checkpoint_->path().string()},
                       {"reused_entries", checkpoint_->reused_entries},
                       {"reused_draws", checkpoint_->reused_draws},
                       {"saved", checkpoint_->is_saved()}};
}

Option declare_checkpoint_option() {
  return {"checkpoint", "FILE", "Save progress in FILE, and resume from it if it exists"};
}

}  // namespace ftpl
