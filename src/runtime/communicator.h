// Collective communication between the ranks of one job, each of which runs the same deterministic
// command.
//
// Every collective is one all-gather with a status header. A rank that throws or finishes also
// calls it, so the other ranks receive its status at their next collective and none deadlocks.
#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "runtime/transport.h"

namespace ftpl {

class Communicator {
 public:
  explicit Communicator(Transport& transport) : transport_(transport) {}

  std::size_t index() const { return transport_.rank(); }
  std::size_t count() const { return transport_.size(); }

  // Runs `job`, which must contain all calls of exchange(). If it throws on any rank, this throws
  // on all.
  void run_collective(const std::function<void()>& job);

  // Returns every rank's payload, in rank order. Throws unless all ranks pass the same `tag` and
  // have recorded the same input digests.
  std::vector<std::string> exchange(std::string_view tag, std::string_view payload);
  void record_input(std::uint64_t input_digest) { input_digests_.insert(input_digest); }

  // Records this rank's interruption request without blocking. True once any rank is known to have
  // one.
  bool share_interruption(bool requested);
  // Collective: whether any rank has recorded an interruption. The first exchange that reports one
  // is the last, because a cancelled rank skips exchanges. It throws Cancelled unless all ranks
  // passed the same tag, and every later exchange throws Cancelled without communicating.
  bool agree_on_interruption();

  // Collective: exchanges thread counts, to which the ranks' shares of work are proportional.
  void share_thread_count(std::size_t threads);
  std::size_t threads() const { return thread_offsets_.back(); }
  // `rank` owns the tasks [get_first_task(rank, task_count), get_first_task(rank + 1, task_count)).
  std::size_t get_first_task(std::size_t rank, std::size_t task_count) const;

 private:
  enum class Status : std::uint8_t { kRunning, kSucceeded, kBadInput, kFailed };

  std::vector<std::string> all_gather_status(Status status, std::string_view tag,
                                             std::string_view payload);

  Transport& transport_;
  std::set<std::uint64_t> input_digests_;
  std::vector<std::size_t> thread_offsets_;
  bool interrupted_ = false;
  bool interruption_agreed_ = false;
  bool has_failed_ = false;  // all ranks have received a failure; no collective follows
};

}  // namespace ftpl
