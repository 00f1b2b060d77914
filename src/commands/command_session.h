// Attaches the MPI communicator and the checkpoint to a request for the duration of its command.
#pragma once

#include <optional>
#include <vector>

#include "commands/command.h"
#include "io/files.h"
#include "montecarlo/checkpoint.h"

namespace ftpl {

class CommandSession {
 public:
  // Throws InputError if the checkpoint has a different command or options. Input files are
  // compared later, as the command reads them.
  CommandSession(const Command& command, BoundRequest request);
  CommandSession(const CommandSession&) = delete;
  CommandSession& operator=(const CommandSession&) = delete;

  // The request, whose execution context refers to the communicator and the checkpoint.
  const BoundRequest& request() const { return request_; }

  // Compares the digest of an in-memory problem with the checkpoint's, and throws InputError if
  // they differ. May throw Cancelled.
  void register_in_memory_problem();

  // Saves the checkpoint, and adds the keys `ranks` and `checkpoint` to `run`.
  void finish(Json& run);

 private:
  void open_checkpoint(const std::string& file, const Command& command);
  void require_same_options(const Command& command);
  void configure_stopping_rules();
  void record_input(const std::string& name, std::uint64_t content_digest);

  BoundRequest request_;
  std::optional<Checkpoint> checkpoint_;
  std::vector<std::uint64_t> input_digests_;  // distinct, in order of first read
  std::optional<FileReadObserver> read_observer_;
};

Option declare_checkpoint_option();

}  // namespace ftpl
